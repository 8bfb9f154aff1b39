"""Lotus's word-in-context models: a classifier reads both sentences at once, with a marker around each target."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from wsd_core.errors import InputError
from wsd_core.models.changed_words import WordVectors, match_changed_words
from wsd_core.models.encoders import TokenSequence
from wsd_core.models.inputs import Passage, TokenizedInput, add_markers
from wsd_core.models.pair_model import EncodedPairs, PairModel
from wsd_core.settings import TrainSettings
from wsd_core.wic.uses import SIDES, Spans, iterate_uses

_METHODS_WITH_JOINER = ("lexnames", "paraphrase-words")
_MAX_LEXNAME_TOKENS = 64


class LotusModel(PairModel):
    ARCHITECTURE = "wic-classifier"
    IS_CLASSIFIER = True
    SCALE = 1.0
    INFERENCE_BATCH_SIZE = 256
    MAX_TEXTS_PER_INPUT = 4
    vectors: WordVectors | None = None
    """If None, word vectors come from the encoder's input embeddings."""

    def __init__(self, transformer: Any, tokenizer: Any, template: dict[str, Any]) -> None:
        super().__init__(transformer, tokenizer, template)
        self.method: str = template["method"]
        if self.method == "paraphrase-sum":
            self.network.require_bert("summed inputs", "Choose another train.method.")
        if self.method == "paraphrase-words":
            # Changed words are matched by their input embeddings, so training must not update them.
            self.network.freeze_parameters(0)
            self._word_embeddings = transformer.get_input_embeddings().weight.detach()  # This copy stays on the CPU.
        # The tokenizer's layout of a pair: (token id, token type, index of the text or None for a special token).
        encoding = tokenizer("a", "a").encodings[0]
        types = encoding.type_ids if "token_type_ids" in tokenizer.model_input_names else [0] * len(encoding.ids)
        tokens = zip(encoding.ids, types, encoding.sequence_ids, strict=True)
        self._pair_layout = [
            (token, token_type, side)
            for index, (token, token_type, side) in enumerate(tokens)
            if side is None or encoding.sequence_ids.index(side) == index
        ]
        self._is_special_token = [side is None for side in tokenizer("a").encodings[0].sequence_ids]

    @classmethod
    def create(cls, transformer: Any, tokenizer: Any, settings: TrainSettings, template: dict[str, Any]) -> Self:
        marker_count = 2 if settings.method in _METHODS_WITH_JOINER else 1
        target_marker, *joiner = add_markers(transformer, tokenizer, marker_count, initial_symbols='"/')
        template = template | {"method": settings.method, "target_marker": target_marker, "joiner": "".join(joiner)}
        vectors_path = settings.word_vectors if settings.method == "paraphrase-words" else None
        template["word_vectors"] = Path(vectors_path).name if vectors_path else None
        model = cls(transformer, tokenizer, template)
        model.vectors = WordVectors.read_fasttext(Path(vectors_path)) if vectors_path else None
        return model

    def encode_pairs(self, pairs: pd.DataFrame) -> EncodedPairs:
        sequences = list(map(self._build_pair_sequence, *(self._encode_side(pairs, side) for side in SIDES)))
        if self.method == "paraphrase-sum":
            paraphrases = map(self._build_pair_sequence, *(self._encode_paraphrases(pairs, side) for side in SIDES))
            sequences = list(map(self._attach_paraphrase, sequences, paraphrases))
        inputs = [TokenizedInput(sequence, range(0)) for sequence in sequences]
        return EncodedPairs(inputs, np.arange(len(pairs))[:, None])

    def forward(self, encoded: EncodedPairs) -> torch.Tensor:
        logits = self.network.compute_logits([tokenized.sequence for tokenized in encoded.inputs])
        return logits[:, 1] - logits[:, 0]

    def _encode_side(self, pairs: pd.DataFrame, side: int) -> list[tuple[int, ...]]:
        """Return the token ids of each marked context on `side`, with what the method inserts or appends."""
        uses = list(iterate_uses(pairs, side))
        if self.method == "paraphrase-words":
            passages = [
                self._create_marked_passage(*use, match_changed_words(use[0], paraphrase, self._get_word_vectors))
                for use, paraphrase in zip(uses, self._get_text_column(pairs, "paraphrase", side), strict=True)
            ]
        else:
            passages = [self._create_marked_passage(*use, {}) for use in uses]
        suffixes: list[tuple[int, ...]] = [()] * len(pairs)
        if self.method == "lexnames":
            suffixes = self._encode_lexnames(pairs, side)
        elif self.method == "paraphrase-concat":
            separator_id = self.input_tokenizer.tokenizer.sep_token_id
            suffixes = [(separator_id, *ids) for ids in self._encode_paraphrases(pairs, side)]
        return [ids + suffix for ids, suffix in zip(self._tokenize_passages(passages), suffixes, strict=True)]

    def _create_marked_passage(self, context: str, spans: Spans, new_words: dict[int, list[str]]) -> Passage:
        """Return `context` with markers around `spans`, and `new_words` inserted at their character offsets."""
        marker, joiner = self.template["target_marker"], self.template["joiner"]
        sanitise_text = self.input_tokenizer.sanitise_text
        # At one offset, the order is: closing marker (0), new words (1), opening marker (2).
        insertions = [(end, 0, f" {marker}") for _, end in spans] + [(start, 2, f"{marker} ") for start, _ in spans]
        insertions += [
            (offset, 1, "".join(f" {joiner} {sanitise_text(word)}" for word in words))
            for offset, words in new_words.items()
        ]
        text, previous_offset, marker_offsets = "", 0, []
        for offset, order, insertion in sorted(insertions):
            text += sanitise_text(context[previous_offset:offset])
            marker_offsets += [len(text), len(text) + len(insertion)] if order != 1 else []
            text, previous_offset = text + insertion, offset
        return Passage(text + sanitise_text(context[previous_offset:]), marker_offsets[0], marker_offsets[-1])

    def _encode_lexnames(self, pairs: pd.DataFrame, side: int) -> list[tuple[int, ...]]:
        joiner, lexnames = self.template["joiner"], self._get_text_column(pairs, "lexnames", side)
        texts = ["".join(f"{joiner} {name} " for name in names.split()) for names in lexnames]
        rows = self.input_tokenizer.tokenizer(texts, add_special_tokens=False)["input_ids"]
        return [tuple(row[:_MAX_LEXNAME_TOKENS]) for row in rows]

    def _encode_paraphrases(self, pairs: pd.DataFrame, side: int) -> list[tuple[int, ...]]:
        texts = map(self.input_tokenizer.sanitise_text, self._get_text_column(pairs, "paraphrase", side))
        return self._tokenize_passages(list(map(Passage, texts)))

    def _get_text_column(self, pairs: pd.DataFrame, name: str, side: int) -> list[str]:
        """Return the column `name` of `side`. A missing value, as after a failed translation, becomes the context."""
        if f"{name}{side}" not in pairs:
            raise InputError(f"train.method={self.method!r} requires the columns {name}1 and {name}2.")
        return list(pairs[f"{name}{side}"].fillna(pairs[f"context{side}"]))

    def _tokenize_passages(self, passages: list[Passage]) -> list[tuple[int, ...]]:
        """Return the token ids of each of `passages`, truncated around its target, without special tokens."""
        prefix_length, suffix_length = self._is_special_token.index(False), self._is_special_token[::-1].index(False)
        return [
            sequence.ids[prefix_length : len(sequence.ids) - suffix_length]
            for sequence, _ in self.input_tokenizer.tokenize_passages(passages)
        ]

    def _build_pair_sequence(self, *sides: tuple[int, ...]) -> TokenSequence:
        segments = [
            ((token,) if side is None else sides[side], token_type) for token, token_type, side in self._pair_layout
        ]
        return TokenSequence(
            sum((ids for ids, _ in segments), ()), tuple(token_type for ids, token_type in segments for _ in ids)
        )

    def _attach_paraphrase(self, original: TokenSequence, paraphrase: TokenSequence) -> TokenSequence:
        length, pad_id = max(len(original.ids), len(paraphrase.ids)), self.input_tokenizer.tokenizer.pad_token_id

        def pad_sequence(sequence: TokenSequence) -> TokenSequence:
            pad_count = length - len(sequence.ids)
            return TokenSequence(sequence.ids + (pad_id,) * pad_count, sequence.types + (0,) * pad_count)

        return pad_sequence(original)._replace(added=pad_sequence(paraphrase))

    def _get_word_vectors(self, words: list[str]) -> np.ndarray:
        if self.vectors:
            return self.vectors.get_vectors(words)
        texts = list(map(self.input_tokenizer.sanitise_text, words))
        subword_ids = self.input_tokenizer.tokenizer(texts, add_special_tokens=False)["input_ids"]
        ids = torch.tensor([token_id for row in subword_ids for token_id in row], dtype=torch.long)
        offsets = torch.tensor([0, *map(len, subword_ids[:-1])]).cumsum(dim=0)
        return torch.nn.functional.embedding_bag(ids, self._word_embeddings, offsets).numpy()

    def save(self, directory: Path | str) -> None:
        super().save(directory)
        if self.vectors:
            self.vectors.save(Path(directory))

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        model = super().load(folder)
        model.vectors = WordVectors.load(Path(folder)) if model.template["word_vectors"] else None
        return model
