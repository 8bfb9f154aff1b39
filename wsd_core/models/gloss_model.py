"""The base class of context-gloss models: the sense prior, and probabilities over a context's senses."""

from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from wsd_core.errors import InputError
from wsd_core.models.pair_model import PairModel
from wsd_core.models.prior import compute_log_priors
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.tables import map_rows

_FREQUENCIES_FILE = "frequencies.parquet"


class GlossModel(PairModel):
    frequencies: pd.DataFrame | None = None
    """Sense frequencies in the training set, or None if the model has no sense prior."""

    def score(self, pairs: pd.DataFrame, progress: ProgressCallback = ignore_progress) -> pd.Series:
        """Return a score for each of `pairs`, independent of the other rows. Higher means more likely true."""
        starts, ends = pairs["target_start"], pairs["target_end"]
        if len(invalid_pairs := pairs[(starts < 0) | (starts > ends) | (ends > pairs["context"].str.len())]):
            context, start, end = invalid_pairs[["context", "target_start", "target_end"]].iloc[0]
            raise InputError(f"The span target_start={start}, target_end={end} lies outside its context {context!r}.")
        if "lemma" not in pairs:
            spans = pairs[["context", "target_start", "target_end"]]
            pairs = pairs.assign(lemma=map_rows(spans, lambda context, start, end: context[start:end].lower()))
        return self.add_prior(pairs, self.compute_raw_scores(pairs, progress))

    def add_prior(self, pairs: pd.DataFrame, raw_scores: pd.Series) -> pd.Series:
        if self.frequencies is None:
            return raw_scores
        return (raw_scores + self.get_calibration("prior_weight") * compute_log_priors(pairs, self.frequencies)).astype(
            "float32"
        )

    def probabilities(self, pairs: pd.DataFrame, scores: pd.Series) -> pd.Series:
        """Return the softmax of `scores` over the rows of `pairs` that share a `context_id`."""
        logits = self.get_calibration("scale") * scores.astype(float)
        exponentials = pd.Series(np.exp(logits - logits.groupby(pairs["context_id"]).transform("max")))
        return exponentials / exponentials.groupby(pairs["context_id"]).transform("sum")

    def save(self, directory: Path | str) -> None:
        super().save(directory)
        if self.frequencies is not None:
            self.frequencies.to_parquet(Path(directory, _FREQUENCIES_FILE), index=False)

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        model = super().load(folder)
        if model.get_calibration("prior_weight"):
            model.frequencies = pd.read_parquet(Path(folder, _FREQUENCIES_FILE))
        return model
