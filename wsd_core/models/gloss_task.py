"""The training task of gloss models: binary pair classification, optionally with a softmax over senses."""

import math
import random
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from wsd_core.hashing import hash_to_unit_interval
from wsd_core.models import prior
from wsd_core.models.calibration import calibrate_gloss_model, compute_choice_losses
from wsd_core.models.device import copy_to_device
from wsd_core.models.gloss_model import GlossModel
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.scoring.metrics import is_ambiguous
from wsd_core.settings import TrainSettings
from wsd_core.tables import compute_membership_mask

TRAINING_COLUMNS = [
    *("lemma", "pos", "context_id", "context", "target_start", "target_end"),
    *("sense_id", "sense_rank", "gloss", "label"),
]
# These limit a step's memory: a lemma's contexts are divided into groups, and false senses are sampled.
_MAX_CONTEXTS_PER_GROUP = 32
_MAX_FALSE_SENSES = 64


class GlossTask:
    def __init__(
        self,
        model: GlossModel,
        train: pd.DataFrame,
        dev: pd.DataFrame,
        settings: TrainSettings,
        create_dev_progress: Callable[[], ProgressCallback] = lambda: ignore_progress,
    ) -> None:
        self._model, self._dev, self._settings, self._create_dev_progress = model, dev, settings, create_dev_progress
        self._uses_choice_loss = settings.loss == "senses"
        pairs = _limit_examples_per_sense(train[TRAINING_COLUMNS], settings)
        offsets: pd.Series | float = 0.0
        if settings.sense_prior:
            model.frequencies = prior.count_sense_frequencies(train)
            # Add the log prior to the logits, so that the encoder need not learn sense frequencies.
            offsets = prior.compute_log_priors(pairs, prior.count_sense_frequencies(pairs), leave_one_out=True)
        pairs = pairs.assign(offset=offsets)
        self._pairs = (
            _limit_false_senses(pairs[is_ambiguous(pairs)], settings.seed) if self._uses_choice_loss else pairs
        )
        # Use object arrays: chunked Arrow string columns would be concatenated again at every step.
        self._pairs = self._pairs.astype(dict.fromkeys(("lemma", "context_id", "context", "gloss"), object))
        self._pairs = self._pairs.drop(columns=["pos", "sense_id"]).assign(
            group_id=_assign_group_ids(self._pairs, self._uses_choice_loss)
        )
        self._groups = list(self._pairs.groupby("group_id").indices.values())
        self._groups_per_step = settings.lemmas_per_step if self._uses_choice_loss else settings.pairs_per_step

    @property
    def steps_per_epoch(self) -> int:
        return math.ceil(len(self._groups) / self._groups_per_step)

    def iterate_batches(self) -> Iterator[np.ndarray]:
        """Yield the row indices of each batch indefinitely, reshuffled each epoch from `settings.seed`."""
        groups, rng = list(self._groups), random.Random(self._settings.seed)
        while True:
            rng.shuffle(groups)
            for start in range(0, len(groups), self._groups_per_step):
                yield np.concatenate(groups[start : start + self._groups_per_step])

    def compute_losses(self, batch: np.ndarray) -> Iterator[torch.Tensor]:
        batch_pairs = self._pairs.iloc[batch]
        context_count, pending = batch_pairs["context_id"].nunique(), [batch_pairs]
        while pending:
            pairs = pending.pop()
            encoded, (context_indices, context_ids) = self._model.encode_pairs(pairs), pd.factorize(pairs["context_id"])
            if encoded.token_count > self._model.network.batch_tokens and len(context_ids) > 1:
                pending += [
                    pairs[context_indices < len(context_ids) // 2],
                    pairs[context_indices >= len(context_ids) // 2],
                ]
                continue
            labels, device = pairs["label"].to_numpy(dtype=bool), self._model.network.device
            offsets = copy_to_device(pairs["offset"].to_numpy(dtype="float32"), device)
            logits = self._model.compute_log_odds(self._model(encoded)) + offsets
            loss = binary_cross_entropy_with_logits(
                logits, copy_to_device(labels, device).float(), reduction="sum"
            ) / len(batch_pairs)
            yield (
                loss + compute_choice_losses(logits, labels, context_indices).sum() / context_count
                if self._uses_choice_loss
                else loss
            )

    def evaluate_dev(self) -> float:
        return calibrate_gloss_model(self._model, self._dev, self._create_dev_progress())


def _limit_examples_per_sense(pairs: pd.DataFrame, settings: TrainSettings) -> pd.DataFrame:
    if not settings.examples_per_sense:
        return pairs
    true_pairs = pairs.loc[pairs["label"], ["sense_id", "context_id"]]
    shuffled = true_pairs.loc[
        hash_to_unit_interval(true_pairs["context_id"], settings.seed).sort_values(kind="stable").index
    ]
    return pairs[
        compute_membership_mask(
            pairs["context_id"], shuffled.groupby("sense_id").head(settings.examples_per_sense).context_id
        )
    ]


def _limit_false_senses(pairs: pd.DataFrame, seed: int) -> pd.DataFrame:
    ranks = (
        hash_to_unit_interval(pairs["sense_id"], seed)
        .mask(pairs["label"])
        .groupby(pairs["context_id"])
        .rank(method="first")
    )
    return pairs[pairs["label"] | (ranks <= _MAX_FALSE_SENSES)]


def _assign_group_ids(pairs: pd.DataFrame, by_lemma: bool) -> np.ndarray:
    """Return the id of each pair's batching group. Grouping `by_lemma` lets a batch encode each gloss once."""
    if not by_lemma:
        return np.arange(len(pairs))
    lemma_key = [pairs["lemma"], pairs["pos"]]
    context_ranks = (
        pd.Series(pd.factorize(pairs["context_id"])[0], index=pairs.index).groupby(lemma_key).rank(method="dense")
    )
    return pairs.groupby([*lemma_key, (context_ranks - 1) // _MAX_CONTEXTS_PER_GROUP]).ngroup().to_numpy()
