"""A fast path for BERT's family: no padding outside attention, and frozen layers run once for each text.

This module alone calls the internals of transformers' BERT layers. The tests compare it with the model's own output.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from wsd_core.models.device import copy_to_device, select_rows
from wsd_core.models.encoders import TokenSequence
from wsd_core.models.sequence_packing import build_attention_mask, pack_sequences

BERT_TYPES = ("bert", "roberta", "xlm-roberta", "camembert")
_MAX_CACHE_BYTES = 4 * 2**30


def can_pack(config: Any) -> bool:
    """A decoder attends only to earlier tokens, and the packed mask lets a token attend to its whole text."""
    return config.model_type in BERT_TYPES and not config.is_decoder


class PackedBertEncoder:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._frozen_count = 0
        self._cache: dict[TokenSequence, torch.Tensor] = {}
        self._cache_bytes = 0

    def freeze_layers(self, layer_count: int) -> None:
        """Freeze the embeddings and the lowest `layer_count` layers, whose output is then cached."""
        self._frozen_count, base = layer_count, self._model.base_model
        for module in (base.embeddings, base.encoder.layer[:layer_count]):
            module.requires_grad_(False)

    def compute_states(
        self, sequences: Sequence[TokenSequence], token_indices: np.ndarray | None, batch_tokens: int
    ) -> torch.Tensor:
        states = (
            self._get_frozen_states(sequences, batch_tokens) if self._frozen_count else self._embed_sequences(sequences)
        )
        layers = self._model.base_model.encoder.layer[self._frozen_count :]
        return _run_layers(layers, states, sequences, token_indices, batch_tokens)

    def compute_logits(self, sequences: Sequence[TokenSequence], batch_tokens: int) -> torch.Tensor:
        first_indices = np.cumsum([0, *(len(sequence.ids) for sequence in sequences[:-1])])
        states = self.compute_states(sequences, first_indices, batch_tokens)[:, None]
        if pooler := self._model.base_model.pooler:
            states = self._model.dropout(pooler(states))
        logits: torch.Tensor = self._model.classifier(states)
        return logits

    def _embed_sequences(self, sequences: Sequence[TokenSequence]) -> torch.Tensor:
        embeddings, device = self._model.base_model.embeddings, self._model.device
        # RoBERTa counts positions from after its padding token's.
        first_position = getattr(embeddings, "padding_idx", -1) + 1
        columns = {
            "input_ids": [token for sequence in sequences for token in sequence.ids],
            "token_type_ids": [token_type for sequence in sequences for token_type in sequence.types],
            "position_ids": [first_position + index for sequence in sequences for index in range(len(sequence.ids))],
        }
        inputs = {name: copy_to_device([values], device) for name, values in columns.items()}
        if added := [sequence.added for sequence in sequences if sequence.added]:
            ids = copy_to_device([token for sequence in added for token in sequence.ids], device)
            types = copy_to_device([token_type for sequence in added for token_type in sequence.types], device)
            added_vectors = embeddings.word_embeddings(ids) + embeddings.token_type_embeddings(types)
            inputs["inputs_embeds"] = embeddings.word_embeddings(inputs.pop("input_ids")) + added_vectors
        vectors: torch.Tensor = embeddings(**inputs)[0]
        return vectors

    def _get_frozen_states(self, sequences: Sequence[TokenSequence], batch_tokens: int) -> torch.Tensor:
        uncached = [sequence for sequence in dict.fromkeys(sequences) if sequence not in self._cache]
        computed: dict[TokenSequence, torch.Tensor] = {}
        if uncached:
            base = self._model.base_model
            base.embeddings.eval()
            layers = base.encoder.layer[: self._frozen_count].eval()
            with torch.no_grad():
                states = _run_layers(layers, self._embed_sequences(uncached), uncached, None, batch_tokens)
            computed = dict(zip(uncached, states.split([len(sequence.ids) for sequence in uncached]), strict=True))
            if self._cache_bytes + states.nbytes <= _MAX_CACHE_BYTES:
                self._cache |= computed
                self._cache_bytes += states.nbytes
        return torch.cat(
            [computed[sequence] if sequence in computed else self._cache[sequence] for sequence in sequences]
        )


def _run_layers(
    layers: Any,
    states: torch.Tensor,
    sequences: Sequence[TokenSequence],
    token_indices: np.ndarray | None,
    batch_tokens: int,
) -> torch.Tensor:
    """Apply `layers` to `states`. Only attention uses packed rows; the other sublayers get unpadded tokens."""
    packed_tokens, sequence_indices = pack_sequences(np.array([len(sequence.ids) for sequence in sequences]))
    token_indices = np.arange(len(states)) if token_indices is None else token_indices
    row_count, outputs, output_tokens = max(1, batch_tokens // packed_tokens.shape[1]), [], []
    for start in range(0, len(packed_tokens), row_count):
        rows = packed_tokens[start : start + row_count]
        is_token = rows.ravel() >= 0
        batch_indices = rows.ravel()[is_token]
        selected = np.flatnonzero(np.isin(batch_indices, token_indices))
        indices = (batch_indices, np.flatnonzero(is_token), (is_token.cumsum() - 1).clip(0), selected)
        batch_index, unpack_index, pack_index, selection_index = (
            copy_to_device(values, states.device) for values in indices
        )
        mask = build_attention_mask(copy_to_device(sequence_indices[start : start + row_count], states.device))
        flat_states = states.index_select(0, batch_index)
        for layer in layers:
            attended = layer.attention.self(flat_states.index_select(0, pack_index).unflatten(0, rows.shape), mask)[0]
            if layer is layers[-1]:  # Most of a layer's work follows attention, and unselected tokens skip it.
                flat_states, unpack_index = flat_states.index_select(0, selection_index), unpack_index[selection_index]
            flat_states = layer.attention.output(attended.flatten(0, 1).index_select(0, unpack_index), flat_states)
            flat_states = layer.feed_forward_chunk(flat_states)
        outputs.append(flat_states)
        output_tokens.append(batch_indices[selected])
    output_index = np.empty(len(states), dtype=np.int64)
    output_index[np.concatenate(output_tokens)] = np.arange(sum(map(len, output_tokens)))
    return select_rows(torch.cat(outputs), output_index[token_indices])
