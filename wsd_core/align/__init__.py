"""Alignment: locating a lemma's target word in its context."""
