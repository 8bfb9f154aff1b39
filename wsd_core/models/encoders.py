"""The `Encoder` protocol, and its standard implementation through the model's forward pass."""

from collections.abc import Iterator, Sequence
from itertools import batched, groupby
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from wsd_core.models.device import copy_to_device, select_rows

# The tests show that these ignore padding. Others, such as ConvBERT, FNet and XLNet, mix it into their output.
PADDING_SAFE_TYPES = ("albert", "deberta", "deberta-v2", "distilbert", "electra", "modernbert", "mpnet")


class TokenSequence(NamedTuple):
    ids: tuple[int, ...]
    types: tuple[int, ...]
    added: "TokenSequence | None" = None
    """A sequence of the same length, whose embeddings are added to this one's."""


class Encoder(Protocol):
    """Gives each sequence the output that it has unbatched. A forward pass has about `batch_tokens` tokens."""

    def compute_states(
        self, sequences: Sequence[TokenSequence], token_indices: np.ndarray | None, batch_tokens: int
    ) -> torch.Tensor:
        """Return the final hidden states of the concatenated `sequences`, or only those at `token_indices`."""

    def compute_logits(self, sequences: Sequence[TokenSequence], batch_tokens: int) -> torch.Tensor:
        """Return a sequence classifier's logits for each of `sequences`."""


class StandardEncoder:
    """Batches sequences of similar length if the model ignores padding, and otherwise of equal length."""

    def __init__(self, model: Any) -> None:
        self._model = model
        self._allows_padding = model.config.model_type in PADDING_SAFE_TYPES

    def compute_states(
        self, sequences: Sequence[TokenSequence], token_indices: np.ndarray | None, batch_tokens: int
    ) -> torch.Tensor:
        outputs = self._compute_outputs(sequences, "last_hidden_state", batch_tokens)
        states = torch.cat([output[: len(sequence.ids)] for output, sequence in zip(outputs, sequences, strict=True)])
        return states if token_indices is None else select_rows(states, token_indices)

    def compute_logits(self, sequences: Sequence[TokenSequence], batch_tokens: int) -> torch.Tensor:
        return torch.stack(self._compute_outputs(sequences, "logits", batch_tokens))

    def _compute_outputs(
        self, sequences: Sequence[TokenSequence], output_name: str, batch_tokens: int
    ) -> list[torch.Tensor]:
        outputs: dict[int, torch.Tensor] = {}
        for indices in self._make_batches([len(sequence.ids) for sequence in sequences], batch_tokens):
            batch = [sequences[index] for index in indices]
            inputs = {
                "input_ids": self._pad_rows([sequence.ids for sequence in batch]),
                "attention_mask": self._pad_rows([(1,) * len(sequence.ids) for sequence in batch]),
            }
            if any(any(sequence.types) for sequence in batch):
                inputs["token_type_ids"] = self._pad_rows([sequence.types for sequence in batch])
            outputs.update(zip(indices, self._model(**inputs)[output_name], strict=True))
        return [outputs[index] for index in range(len(sequences))]

    def _make_batches(self, lengths: list[int], batch_tokens: int) -> Iterator[Sequence[int]]:
        """Yield the indices into `lengths` of each batch, longest sequences first."""
        order = sorted(range(len(lengths)), key=lambda index: -lengths[index])
        if not self._allows_padding:
            for length, indices in groupby(order, key=lengths.__getitem__):
                yield from batched(indices, max(1, batch_tokens // length))
            return
        start = 0
        while start < len(order):
            end = start + max(1, batch_tokens // lengths[order[start]])
            yield order[start:end]
            start = end

    def _pad_rows(self, rows: list[tuple[int, ...]]) -> torch.Tensor:
        """Pad `rows` with zeros to the length of the first, which must be the longest."""
        return copy_to_device([row + (0,) * (len(rows[0]) - len(row)) for row in rows], self._model.device)
