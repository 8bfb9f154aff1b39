"""Build a sample of each bundled lexicon: python -m tests.flows.sample_build WORKSPACE RECIPE..."""

import sys
from dataclasses import replace
from functools import partial

import pandas as pd

from tests.flows.steps import run_build_steps
from wsd_core.sources import FORMATS

# Consecutive entries, so that the senses of a lemma stay together.
_BLOCK_SIZE, _BLOCK_INTERVAL = 100, 3_000


def read_sample(read_lexicon, *arguments):
    lexicon = read_lexicon(*arguments)
    if isinstance(entries := lexicon.entries, pd.DataFrame):
        return lexicon._replace(entries=entries[pd.RangeIndex(len(entries)) % _BLOCK_INTERVAL < _BLOCK_SIZE])
    sample = [entry for index, entry in enumerate(entries) if index % _BLOCK_INTERVAL < _BLOCK_SIZE]
    return lexicon._replace(entries=sample)


if __name__ == "__main__":
    for name in ("arramooz", "wordnet"):
        FORMATS[name] = replace(FORMATS[name], read=partial(read_sample, FORMATS[name].read))
    for recipe in sys.argv[2:]:
        print(run_build_steps(recipe, sys.argv[1]).folder)
