"""Word-in-context by target vectors: each sentence is encoded alone and once, and a pair's score is a cosine."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import cosine_similarity

from wsd_core.models import backbone
from wsd_core.models.backbone import Backbone
from wsd_core.models.device import copy_to_device, select_rows
from wsd_core.models.pair_model import EncodedPairs, PairModel
from wsd_core.settings import TrainSettings
from wsd_core.wic.uses import SIDES, iterate_uses

_DECISION_BOUNDARY = 0.4
_STANDARDISATION_SAMPLE_SIZE = 256


class CosineModel(PairModel):
    ARCHITECTURE = "wic-cosine"
    IS_CLASSIFIER = False
    SCALE = 10.0
    INFERENCE_BATCH_SIZE = 512

    def __init__(self, transformer: Any, tokenizer: Any, template: dict[str, Any]) -> None:
        super().__init__(transformer, tokenizer, template)
        for name, initial_value in (("centre", 0.0), ("spread", 1.0)):
            self.head[name] = torch.nn.Parameter(
                torch.full([transformer.config.hidden_size], initial_value), requires_grad=False
            )

    def prepare_training(self, pairs: pd.DataFrame) -> None:
        """Estimate the mean and standard deviation of the target vectors from a sample of `pairs`.

        Without standardisation, a few high-magnitude dimensions would make every cosine close to 1.
        """
        self.eval()
        with torch.no_grad():
            vectors = self._compute_target_vectors(
                self.encode_pairs(pairs.sample(min(len(pairs), _STANDARDISATION_SAMPLE_SIZE), random_state=0))
            )
        self.head["centre"].copy_(vectors.mean(dim=0))
        self.head["spread"].copy_(vectors.std(dim=0, correction=0).clamp(min=1e-3))

    @classmethod
    def create_baseline(cls, source: Backbone, template: dict[str, Any]) -> "CosineModel":
        """Return the baseline of a model with that `template`: the backbone `source` without fine-tuning."""
        return cls(*backbone.load_backbone(source, layers=template.get("kept_layers", 0)), template)

    @classmethod
    def create(cls, transformer: Any, tokenizer: Any, settings: TrainSettings, template: dict[str, Any]) -> Self:
        return cls(transformer, tokenizer, template | {"method": "cosine", "target_vector": settings.target_vector})

    def encode_pairs(self, pairs: pd.DataFrame) -> EncodedPairs:
        """Encode one input for each span of a target. Shorter span lists are padded by repetition."""
        uses = [use for side in SIDES for use in iterate_uses(pairs, side)]
        span_count, index_by_span = max(len(spans) for _, spans in uses), dict[tuple[str, int, int], int]()
        input_indices = [
            [
                index_by_span.setdefault((context, *spans[index % len(spans)]), len(index_by_span))
                for index in range(span_count)
            ]
            for context, spans in uses
        ]
        inputs = self.input_tokenizer.tokenize_passages(
            [self.input_tokenizer.create_passage(*use) for use in index_by_span]
        )
        return EncodedPairs(inputs, np.array(input_indices).reshape(len(SIDES), len(pairs), span_count).swapaxes(0, 1))

    def forward(self, encoded: EncodedPairs) -> torch.Tensor:
        vectors = select_rows(self._compute_target_vectors(encoded), encoded.input_indices).amax(dim=2)
        vectors = (vectors - self.head["centre"]) / self.head["spread"]
        return cosine_similarity(vectors[:, 0], vectors[:, 1])

    def _compute_target_vectors(self, encoded: EncodedPairs) -> torch.Tensor:
        """Return one vector for each input: the maximum or the mean over its target's tokens."""
        sequences, offsets = encoded.deduplicate_sequences()
        # If the tokenizer drops the entire target, such as a control character, use the first token.
        targets = [
            (offset, tokenized.target or range(1)) for offset, tokenized in zip(offsets, encoded.inputs, strict=True)
        ]
        max_length = max(len(target) for _, target in targets)
        token_indices = [
            [offset + target[index % len(target)] for index in range(max_length)] for offset, target in targets
        ]
        states = self.network.compute_states(sequences, np.array(token_indices))
        if self.template.get("target_vector") != "mean":
            return states.amax(dim=1)
        lengths = np.array([[len(target)] for _, target in targets])
        weights = ((np.arange(max_length) < lengths) / lengths).astype(np.float32)
        return (states * copy_to_device(weights, states.device)[..., None]).sum(dim=1)

    def compute_log_odds(self, raw_scores: torch.Tensor) -> torch.Tensor:
        return self.SCALE * (raw_scores - _DECISION_BOUNDARY)
