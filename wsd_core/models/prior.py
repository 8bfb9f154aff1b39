"""The sense prior: each sense's relative frequency in the training set."""

import numpy as np
import pandas as pd

_SENSE_KEY = ["lemma", "gloss"]


def count_sense_frequencies(train: pd.DataFrame) -> pd.DataFrame:
    return train[train["label"]].groupby(_SENSE_KEY).size().reset_index(name="examples")


def compute_log_priors(pairs: pd.DataFrame, counts: pd.DataFrame, *, leave_one_out: bool = False) -> pd.Series:
    """Return the log of each sense's relative frequency in `counts`, smoothed with the pseudocount 1 / sense_rank.

    `leave_one_out` excludes a training pair's example from the counts, to match the conditions of inference.
    """
    sense_counts = (
        pairs[_SENSE_KEY].merge(counts, on=_SENSE_KEY, how="left")["examples"].fillna(0).set_axis(pairs.index)
    )
    lemma_counts = pairs["lemma"].map(counts.groupby("lemma")["examples"].sum()).fillna(0)
    if leave_one_out:
        sense_counts, lemma_counts = sense_counts - pairs["label"], (lemma_counts - 1).clip(lower=0)
    pseudocounts = 1 / pairs["sense_rank"] if "sense_rank" in pairs else 1
    return pd.Series(np.log((sense_counts + pseudocounts) / (lemma_counts + 1)))
