"""The training task of word-in-context models: does a word have the same sense in two sentences?"""

import math
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from wsd_core.models.calibration import fit_logistic_regression
from wsd_core.models.device import copy_to_device
from wsd_core.models.pair_model import PairModel
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.settings import TrainSettings

_MAX_PAIRS_PER_GROUP = 4
_MIN_SCALE, _MAX_SCALE = 1.0, 300.0


class WicTask:
    def __init__(
        self,
        model: PairModel,
        train: pd.DataFrame,
        dev: pd.DataFrame,
        settings: TrainSettings,
        create_dev_progress: Callable[[], ProgressCallback] = lambda: ignore_progress,
    ) -> None:
        self._model, self._dev, self._settings, self._create_dev_progress = model, dev, settings, create_dev_progress
        model.prepare_training(train)
        # Use object arrays: chunked Arrow string columns would be concatenated again at every step.
        self._pairs = train.astype(dict.fromkeys(train.select_dtypes("str").columns, object))
        # Group the pairs that share their first sentence, so that a batch encodes it once.
        sentence_ids = np.arange(len(train)) if model.IS_CLASSIFIER else pd.factorize(train["context1"])[0]
        chunk_ids = train.groupby(sentence_ids).cumcount().to_numpy() // _MAX_PAIRS_PER_GROUP
        self._groups: list[Any] = list(train.groupby([sentence_ids, chunk_ids]).indices.values())

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self._pairs) / self._settings.pairs_per_step)

    def iterate_batches(self) -> Iterator[np.ndarray]:
        """Yield the row indices of each batch indefinitely, reshuffled each epoch from `settings.seed`."""
        groups, rng, batch_size = list(self._groups), random.Random(self._settings.seed), self._settings.pairs_per_step
        while True:
            rng.shuffle(groups)
            yield from np.split(np.concatenate(groups), range(batch_size, len(self._pairs), batch_size))

    def compute_losses(self, batch: np.ndarray) -> Iterator[torch.Tensor]:
        pending = [self._pairs.iloc[batch]]
        while pending:
            pairs = pending.pop()
            encoded = self._model.encode_pairs(pairs)
            if encoded.token_count > self._model.network.batch_tokens and len(pairs) > 1:
                pending += [pairs.iloc[: len(pairs) // 2], pairs.iloc[len(pairs) // 2 :]]
                continue
            logits = self._model.compute_log_odds(self._model(encoded))
            labels = copy_to_device(pairs["label"].to_numpy(dtype="float32"), logits.device)
            yield binary_cross_entropy_with_logits(logits, labels, reduction="sum") / len(batch)

    def evaluate_dev(self) -> float:
        return calibrate_wic_model(self._model, self._dev, self._create_dev_progress())[self._settings.stop_by]


def calibrate_wic_model(
    model: PairModel, dev: pd.DataFrame, progress: ProgressCallback = ignore_progress
) -> dict[str, float]:
    """Calibrate `model` on `dev`, and return its "accuracy" and "loss" there, both in percent and higher if better.

    "loss" is the geometric mean of the probabilities of the gold labels. A classifier keeps the threshold 0, as in
    Lotus. A cosine model uses a logistic regression, since the threshold with the best accuracy overfits the dev set.
    """
    raw_scores, labels = model.compute_raw_scores(dev, progress), dev["label"].to_numpy(dtype=bool)
    scores = raw_scores.to_numpy(dtype=float)
    threshold, scale = (0.0, 1.0) if model.IS_CLASSIFIER else fit_threshold_and_scale(scores, labels, model.SCALE)
    model.set_calibration(threshold=threshold, scale=scale)
    loss = np.logaddexp(0, -scale * (scores - threshold) * np.where(labels, 1, -1)).mean()
    return {"accuracy": float(100 * (model.decide(raw_scores) == labels).mean()), "loss": 100 * math.exp(-loss)}


def fit_threshold_and_scale(scores: np.ndarray, labels: np.ndarray, initial_scale: float) -> tuple[float, float]:
    """Fit `sigmoid(scale * (scores - threshold))` to `labels`, with `scale` regularised towards `initial_scale`."""
    centred, targets = (scores - scores.mean())[:, None], torch.tensor(labels, dtype=torch.float64)

    def compute_loss(logits: torch.Tensor) -> torch.Tensor:
        return binary_cross_entropy_with_logits(logits, targets, reduction="sum")

    [weight], intercept = fit_logistic_regression(initial_scale * centred, compute_loss, fit_intercept=True)
    scale = min(max(initial_scale * weight, _MIN_SCALE), _MAX_SCALE)
    if scale in (_MIN_SCALE, _MAX_SCALE):  # Refit only the intercept, for the clipped scale.
        offsets = torch.tensor(scale * centred[:, 0])
        _, intercept = fit_logistic_regression(
            centred[:, :0], lambda logits: compute_loss(logits + offsets), fit_intercept=True
        )
    return float(scores.mean() - intercept / scale), scale
