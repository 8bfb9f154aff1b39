"""Word-in-context data: pairs of sentences in which one word has the same sense or not."""
