"""Dataset statistics: those of ArabGlossBERT's two dataset tables, and the gloss overlap between splits."""

from typing import TypedDict

import pandas as pd

from wsd_core.datasets.dictionary_encoding import convert_to_codes, get_codes
from wsd_core.settings import SPLITS


class SplitStatistics(TypedDict):
    true_pairs: int
    false_pairs: int
    share: float
    """The fraction of all true pairs, since contexts are split before pairing."""
    gloss_in_training: int
    """True pairs whose gloss is also in the training split, through a synonym or a seen sense."""
    gloss_in_training_share: float
    """`gloss_in_training` divided by `true_pairs`."""


class Statistics(TypedDict):
    lemmas: int
    glosses_per_lemma: float
    glosses: int
    contexts: int
    contexts_per_gloss: float
    true_pairs: int
    false_pairs: int
    pairs: int
    splits: dict[str, SplitStatistics]


def compute_statistics(pairs: pd.DataFrame) -> Statistics:
    """Return the statistics of `pairs`. As in the paper, averages are ratios of distinct counts."""
    lemma_count, gloss_count, context_count = convert_to_codes(pairs[["lemma", "gloss", "context"]]).nunique().tolist()
    true_pairs, gloss_codes = pairs.loc[pairs["label"], ["split"]], get_codes(pairs["gloss_key"])
    is_in_training = gloss_codes[pairs["label"]].isin(gloss_codes[pairs["split"] == "train"])

    def describe_split(name: str) -> SplitStatistics:
        is_in_split = true_pairs["split"] == name
        return SplitStatistics(
            true_pairs=int(is_in_split.sum()),
            false_pairs=int((pairs["split"] == name).sum() - is_in_split.sum()),
            share=float(is_in_split.mean()),
            gloss_in_training=int(is_in_training[is_in_split].sum()),
            gloss_in_training_share=float(is_in_training[is_in_split].mean()) if is_in_split.any() else 0.0,
        )

    return Statistics(
        lemmas=lemma_count,
        glosses_per_lemma=gloss_count / lemma_count,
        glosses=gloss_count,
        contexts=context_count,
        contexts_per_gloss=context_count / gloss_count,
        true_pairs=len(true_pairs),
        false_pairs=len(pairs) - len(true_pairs),
        pairs=len(pairs),
        splits={name: describe_split(name) for name in SPLITS},
    )
