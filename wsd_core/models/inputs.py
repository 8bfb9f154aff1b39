"""Tokenization: target markers, and truncation that preserves the target."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from tokenizers import AddedToken

from wsd_core.models.encoders import TokenSequence
from wsd_core.models.normalisation import NORMALISERS

_UNUSED_TOKEN_PATTERN = re.compile(r"\[unused_?\d+\]", re.IGNORECASE)
_MAX_TARGET_TOKENS = 128


class Passage(NamedTuple):
    """A text, and the character span that truncation must preserve."""

    text: str
    start: int = 0
    end: int = 0


class TokenizedInput(NamedTuple):
    sequence: TokenSequence
    target: range
    """The token indices of the passage's span."""


def add_markers(model: Any, tokenizer: Any, count: int, initial_symbols: str = "[]") -> list[str]:
    """Register `count` special tokens as markers and return them: unused vocabulary entries, or else new tokens.

    Each marker's embedding is initialised from the corresponding character of `initial_symbols`.
    """
    vocabulary: dict[str, int] = tokenizer.get_vocab() if count else {}
    unused_tokens = sorted(filter(_UNUSED_TOKEN_PATTERN.fullmatch, vocabulary), key=lambda token: vocabulary[token])
    markers = unused_tokens[:count] if len(unused_tokens) >= count else [f"[UNUSED{index}]" for index in range(count)]
    tokenizer.add_tokens([AddedToken(marker, lstrip=True, special=True) for marker in markers], special_tokens=True)
    if markers and len(tokenizer) > model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    embeddings = model.get_input_embeddings().weight
    for marker, symbol in zip(markers, initial_symbols, strict=False):
        # These embeddings are untrained, and stay frozen on a CPU, so initialise them from a trained symbol.
        with torch.no_grad():
            symbol_ids = tokenizer(symbol, add_special_tokens=False)["input_ids"][-1:]
            if symbol_ids not in ([], [tokenizer.unk_token_id]):
                embeddings[tokenizer.convert_tokens_to_ids(marker)] = (
                    embeddings[symbol_ids[0]] + embeddings.mean(dim=0)
                ) / 2
    return markers


class InputTokenizer:
    """Normalises and tokenizes text, and truncates the result to `max_tokens`."""

    def __init__(self, tokenizer: Any, max_tokens: int, normalisation: str) -> None:
        self.tokenizer, self.max_tokens, self._normalise = tokenizer, max_tokens, NORMALISERS[normalisation]
        special_tokens = [token.content for token in tokenizer.added_tokens_decoder.values() if token.special]
        self._special_token_pattern = re.compile("|".join(map(re.escape, special_tokens)) or "(?!)")
        self._has_token_types = "token_type_ids" in tokenizer.model_input_names

    def sanitise_text(self, text: str) -> str:
        """Normalise `text`, and insert a space into any special token in it, such as "[SEP]"."""
        return self._special_token_pattern.sub(lambda match: f"{match[0][0]} {match[0][1:]}", self._normalise(text))

    def create_passage(self, context: str, start: int, end: int, before: str = "", after: str = "") -> Passage:
        """Return the sanitised `context`, with `before` and `after` around the span from `start` to `end`."""
        if start == end:
            return Passage(self.sanitise_text(context))
        left, target = self.sanitise_text(context[:start]), before + self.sanitise_text(context[start:end]) + after
        return Passage(left + target + self.sanitise_text(context[end:]), len(left), len(left) + len(target))

    def tokenize_passages(
        self, passages: Sequence[Passage], second_texts: Sequence[str] | None = None
    ) -> list[TokenizedInput]:
        """Tokenize each passage, paired with its entry of `second_texts` if given. Those are truncated at the end."""
        first_texts = [passage.text for passage in passages]
        batch = self.tokenizer(first_texts, second_texts and list(second_texts), truncation=False, verbose=False)
        return [
            self._truncate_encoding(encoding, passage)
            for encoding, passage in zip(batch.encodings, passages, strict=True)
        ]

    def _truncate_encoding(self, encoding: Any, passage: Passage) -> TokenizedInput:
        ids, sequence_ids, offsets = encoding.ids, encoding.sequence_ids, encoding.offsets
        types = encoding.type_ids if self._has_token_types else [0] * len(ids)
        first_indices = [index for index, sequence_id in enumerate(sequence_ids) if sequence_id == 0]
        target_indices = [
            index for index in first_indices if offsets[index][0] < passage.end and offsets[index][1] > passage.start
        ]
        target_indices, skipped_count = target_indices[:_MAX_TARGET_TOKENS], 0
        if len(ids) > self.max_tokens:
            second_indices = [index for index, sequence_id in enumerate(sequence_ids) if sequence_id == 1]
            budget = self.max_tokens - (len(ids) - len(first_indices) - len(second_indices))
            second_length = min(len(second_indices), max(budget // 2, budget - len(first_indices)))
            budget = max(budget - second_length, len(target_indices))
            if target_indices:
                skipped_count = max(
                    0,
                    min(
                        target_indices[0] - first_indices[0] - (budget - len(target_indices)) // 2,
                        len(first_indices) - budget,
                    ),
                )
            dropped_indices = {
                *first_indices[:skipped_count],
                *first_indices[skipped_count + budget :],
                *second_indices[second_length:],
            }
            ids, types = (
                [value for index, value in enumerate(row) if index not in dropped_indices] for row in (ids, types)
            )
        target_range = (
            range(target_indices[0] - skipped_count, target_indices[-1] + 1 - skipped_count)
            if target_indices
            else range(0)
        )
        return TokenizedInput(TokenSequence(tuple(ids), tuple(types)), target_range)
