"""A bi-encoder: each context and gloss is encoded separately and once. A pair's score is their similarity."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch
from torch.nn.functional import normalize

from wsd_core.models import backbone
from wsd_core.models.backbone import Backbone
from wsd_core.models.device import copy_to_device, select_rows
from wsd_core.models.gloss_model import GlossModel
from wsd_core.models.inputs import Passage, TokenizedInput
from wsd_core.models.pair_model import EncodedPairs
from wsd_core.settings import TrainSettings
from wsd_core.tables import iterate_rows

_SIMILARITY_BATCH_SIZES = {"cpu": 64, "cuda": 512}
_DECISION_BOUNDARY = 0.55


class BiEncoder(GlossModel):
    ARCHITECTURE = "bi-encoder"
    IS_CLASSIFIER = False
    SCALE = 20.0
    INFERENCE_BATCH_SIZE = 16_384

    def __init__(self, transformer: Any, tokenizer: Any, template: dict[str, Any]) -> None:
        super().__init__(transformer, tokenizer, template)
        if template.get("token_matching"):
            self.head["salience"] = torch.nn.Parameter(torch.zeros(transformer.config.hidden_size))
            self.head["bias"] = torch.nn.Parameter(torch.zeros(()))

    @classmethod
    def create_baseline(cls, source: Backbone, template: dict[str, Any]) -> Self:
        """Return the baseline of a model with that `template`: the cosine of the backbone's mean vectors."""
        shared_template = {name: template[name] for name in ("max_tokens", "normalisation") if name in template}
        return cls(
            *backbone.load_backbone(source, layers=template.get("kept_layers", 0)),
            shared_template | {"pooling": "mean"},
        )

    @classmethod
    def create(cls, transformer: Any, tokenizer: Any, settings: TrainSettings, template: dict[str, Any]) -> Self:
        options = {"pooling": settings.pooling, "lemma_before_gloss": True, "token_matching": True}
        return cls(transformer, tokenizer, template | options)

    def encode_pairs(self, pairs: pd.DataFrame) -> EncodedPairs:
        glosses = pairs["lemma"] + ": " + pairs["gloss"] if self.template.get("lemma_before_gloss") else pairs["gloss"]
        gloss_indices, unique_glosses = pd.factorize(glosses)
        index_by_use: dict[tuple[Any, ...], int] = {}
        uses = iterate_rows(pairs[["context", "target_start", "target_end"]])
        context_indices = [index_by_use.setdefault(use, len(index_by_use)) for use in uses]
        passages = [
            *(self.input_tokenizer.create_passage(*use) for use in index_by_use),
            *map(Passage, map(self.input_tokenizer.sanitise_text, unique_glosses)),
        ]
        return EncodedPairs(
            self.input_tokenizer.tokenize_passages(passages),
            np.column_stack([context_indices, gloss_indices + len(index_by_use)]),
        )

    def forward(self, encoded: EncodedPairs) -> torch.Tensor:
        # The targets of one sentence share its encoding.
        sequences, offsets = encoded.deduplicate_sequences()
        states = self.network.compute_states(sequences)

        def gather_states(input_indices: np.ndarray) -> tuple["_PaddedStates", np.ndarray]:
            unique_indices, inverse_indices = np.unique(input_indices, return_inverse=True)
            inputs = [encoded.inputs[index] for index in unique_indices]
            return _PaddedStates(states, inputs, [offsets[index] for index in unique_indices]), inverse_indices

        scores, batch_size = [], _SIMILARITY_BATCH_SIZES.get(states.device.type, _SIMILARITY_BATCH_SIZES["cpu"])
        for start in range(0, len(encoded.input_indices), batch_size):
            (contexts, rows), (glosses, columns) = map(
                gather_states, encoded.input_indices[start : start + batch_size].T
            )
            similarities = self._compute_similarities(contexts, glosses)
            scores.append(select_rows(similarities.flatten(), rows * similarities.shape[1] + columns))
        return torch.cat(scores)

    def _compute_similarities(self, contexts: "_PaddedStates", glosses: "_PaddedStates") -> torch.Tensor:
        """Return the similarity matrix, with a row for each context and a column for each gloss."""
        pooling_mask = contexts.is_target if self.template["pooling"] == "target" else contexts.is_token
        cosines = contexts.pool_mean(pooling_mask) @ glosses.pool_mean(glosses.is_token).T
        if not self.template.get("token_matching"):
            return cosines
        # Mean pooling dilutes a single informative word, so also match each context token to its nearest gloss token.
        token_cosines = torch.einsum(
            "cth,gsh->cgts", normalize(contexts.states, dim=2), normalize(glosses.states, dim=2)
        )
        max_cosines = token_cosines.masked_fill(~glosses.is_token[None, :, None], -1).max(dim=3).values
        salience = contexts.states @ self.head["salience"] - 1e4 * ~contexts.is_token - 1e2 * contexts.is_target
        return (cosines + torch.einsum("cgt,ct->cg", max_cosines, salience.softmax(dim=1))) / 2

    def compute_log_odds(self, raw_scores: torch.Tensor) -> torch.Tensor:
        log_odds: torch.Tensor = self.SCALE * (raw_scores - _DECISION_BOUNDARY) + 5 * self.head["bias"]
        return log_odds


class _PaddedStates:
    """The hidden states of `inputs`, padded to one length. `offsets` has each input's first row in `states`."""

    def __init__(self, states: torch.Tensor, inputs: list[TokenizedInput], offsets: list[int]) -> None:
        bounds = [
            (offset, len(sequence.ids), target.start, target.stop or len(sequence.ids))
            for offset, (sequence, target) in zip(offsets, inputs, strict=True)
        ]
        offset, length, target_start, target_end = copy_to_device(bounds, states.device).T[..., None]
        positions = torch.arange(max(len(tokenized.sequence.ids) for tokenized in inputs), device=states.device)
        self.is_token = positions < length
        self.is_target = (positions >= target_start) & (positions < target_end)
        """Covers every token of an input that has no target."""
        self.states = torch.nn.functional.embedding(offset + positions * self.is_token, states)

    def pool_mean(self, mask: torch.Tensor) -> torch.Tensor:
        return normalize(torch.einsum("bt,bth->bh", mask.float(), self.states), dim=1)
