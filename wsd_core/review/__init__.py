"""Human review: decisions on doubtful targets, and error rates from a sample of pairs."""
