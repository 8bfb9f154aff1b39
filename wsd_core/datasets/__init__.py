"""From entries to an audited dataset of context-gloss pairs."""
