"""Sequence packing: several sequences share a row, and a block-diagonal attention mask separates them."""

from collections import defaultdict

import numpy as np
import torch

_TARGET_ROW_WIDTH = 64


def pack_sequences(lengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pack sequences with these `lengths` into rows, and return two matrices with -1 for padding.

    The first has each token's index in the concatenated sequences, and the second the index of its sequence.
    """
    token_count, max_length = int(lengths.sum()), int(lengths.max())
    width = max(max_length, min(_TARGET_ROW_WIDTH, token_count))
    offsets = _compute_offsets(lengths, width)
    row_count = int(offsets.max()) // width + 1
    token_indices = np.full((row_count, width), -1)
    token_indices.flat[np.repeat(offsets - (lengths.cumsum() - lengths), lengths) + np.arange(token_count)] = np.arange(
        token_count
    )
    return token_indices, np.append(np.repeat(np.arange(len(lengths)), lengths), -1)[token_indices]


def build_attention_mask(sequence_indices: torch.Tensor) -> torch.Tensor:
    return torch.where(sequence_indices[:, None, :, None] == sequence_indices[:, None, None, :], 0.0, -torch.inf)


def _compute_offsets(lengths: np.ndarray, width: int) -> np.ndarray:
    """Return each sequence's flat offset in rows of `width` tokens, by best-fit decreasing bin packing."""
    offsets, row_count = np.zeros_like(lengths), 0
    rows_by_capacity: dict[int, list[int]] = defaultdict(list)
    for index in np.argsort(-lengths, kind="stable").tolist():
        length = int(lengths[index])
        capacity = next((capacity for capacity in range(length, width) if rows_by_capacity[capacity]), width)
        row = rows_by_capacity[capacity].pop() if capacity < width else row_count
        row_count = max(row_count, row + 1)
        offsets[index] = (row + 1) * width - capacity
        rows_by_capacity[capacity - length].append(row)
    return offsets
