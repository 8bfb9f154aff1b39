"""Checks that a backbone and its tokenizer can be trained on. Each raises InputError with the cause."""

import itertools
from typing import Any

import pandas as pd
import torch

from wsd_core.errors import InputError
from wsd_core.models.hub import describe_error
from wsd_core.models.inputs import Passage
from wsd_core.models.pair_model import PairModel

_REMEDY = "Set train.backbone to a BERT-style encoder, such as google-bert/bert-base-multilingual-cased."
_SAMPLE_SIZE = 2_000
_SAMPLE_TEXT_LENGTH = 1_000


def require_usable_backbone(transformer: Any, tokenizer: Any, name: str, *, classifier: bool) -> None:
    """Check what can be read from the configuration and the vocabulary of the backbone `name`."""
    config, vocabulary = transformer.config, tokenizer.get_vocab()
    if not getattr(tokenizer, "is_fast", False):
        raise InputError(f"The tokenizer of {name} gives no character offsets, which locate the target. {_REMEDY}")
    if not any(map(str.isalpha, "".join(vocabulary.keys() - tokenizer.get_added_vocab().keys()))):
        raise InputError(
            f"{name} has no tokenizer files, such as tokenizer.json or vocab.txt, so every word would be unknown. "
            "Save the model's tokenizer beside its weights, with tokenizer.save_pretrained."
        )
    if (id_count := tokenizer.vocab_size) > (row_count := getattr(config, "vocab_size", id_count)):
        raise InputError(
            f"The tokenizer of {name} has {id_count:,} tokens, but its weights have embeddings for {row_count:,}. "
            "Save the model's own tokenizer beside its weights."
        )
    if classifier and config.pad_token_id is None:
        raise InputError(f"{name} has no padding token, which a classifier of sentence pairs needs. {_REMEDY}")
    # transformers 5 ignores this option, and would use position embeddings that the backbone never trained.
    if (positions := getattr(config, "position_embedding_type", None) or "").startswith("relative_key"):
        raise InputError(
            f"{name} has position_embedding_type={positions!r}, which transformers 5 cannot run. {_REMEDY}"
        )


def require_forward_pass(model: PairModel, name: str) -> None:
    """Run two short texts, so that an architecture that needs other inputs fails before training starts."""
    network, config = model.network, model.network.model.config
    second_texts = ["a a"] * 2 if model.IS_CLASSIFIER else None
    sequences = [
        tokenized.sequence
        for tokenized in model.input_tokenizer.tokenize_passages([Passage("a a a a")] * 2, second_texts)
    ]
    try:
        with torch.no_grad():
            output = network.compute_logits(sequences) if model.IS_CLASSIFIER else network.compute_states(sequences)
        expected_shape = (
            (2, 2) if model.IS_CLASSIFIER else (sum(len(sequence.ids) for sequence in sequences), config.hidden_size)
        )
        if output.shape != expected_shape:
            raise ValueError(f"its output has the shape {tuple(output.shape)}, not {expected_shape}")
    except torch.OutOfMemoryError:
        raise
    except Exception as error:  # Each architecture fails in its own way.
        cause = "it is an encoder-decoder model" if config.is_encoder_decoder else describe_error(error).rstrip(".")
        raise InputError(f"{name} ({config.model_type}) cannot be a backbone: {cause}. {_REMEDY}") from error


def require_known_text(model: PairModel, texts: pd.Series, name: str) -> None:
    """Check that the tokenizer knows at least half of the letters in a sample of the training `texts`."""
    unique_texts = texts.drop_duplicates()
    sample = unique_texts.sample(min(len(unique_texts), _SAMPLE_SIZE), random_state=0)
    inputs = [model.input_tokenizer.sanitise_text(text[:_SAMPLE_TEXT_LENGTH]) for text in sample]
    tokenizer = model.input_tokenizer.tokenizer
    encodings = tokenizer(inputs, add_special_tokens=False, verbose=False).encodings
    known_count = sum(map(_count_known_letters, inputs, encodings, itertools.repeat(tokenizer.unk_token_id)))
    if 2 * known_count < (letter_count := sum(map(str.isalpha, "".join(inputs)))):
        raise InputError(
            f"The tokenizer of {name} reads {1 - known_count / letter_count:.0%} of the training text as unknown, so "
            "the model could not learn from it. Set train.backbone to a model that covers the dataset's language."
        )


def _count_known_letters(text: str, encoding: Any, unknown_id: int | None) -> int:
    """Count letters, not tokens: one unknown token can cover a whole word, and some tokenizers drop what they lack."""
    known_offsets: set[int] = set()
    unknown_offsets: set[int] = set()
    for token_id, span in zip(encoding.ids, encoding.offsets, strict=True):
        (unknown_offsets if token_id == unknown_id else known_offsets).update(range(*span))
    return sum(text[index].isalpha() for index in known_offsets - unknown_offsets)
