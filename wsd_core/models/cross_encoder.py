"""ArabGlossBERT's cross-encoder: a classifier reads a context, with its target signalled, and a gloss together."""

from typing import Any, Self

import numpy as np
import pandas as pd
import torch

from wsd_core.models.gloss_model import GlossModel
from wsd_core.models.inputs import add_markers
from wsd_core.models.pair_model import EncodedPairs
from wsd_core.settings import TrainSettings
from wsd_core.tables import iterate_rows

_MARKER_COUNT_BY_SIGNAL = {"none": 0, "quotes": 0, "marker": 1, "markers": 2}


class CrossEncoder(GlossModel):
    ARCHITECTURE = "cross-encoder"
    IS_CLASSIFIER = True
    SCALE = 1.0
    INFERENCE_BATCH_SIZE = 1024

    @classmethod
    def create(cls, transformer: Any, tokenizer: Any, settings: TrainSettings, template: dict[str, Any]) -> Self:
        signal = settings.target_signal
        markers = add_markers(transformer, tokenizer, _MARKER_COUNT_BY_SIGNAL[signal])
        quote = "'" if signal == "quotes" else ""
        before, after = (f"{markers[0]} ", f" {markers[-1]}") if markers else (quote, quote)
        options = {"signal": signal, "before_target": before, "after_target": after}
        return cls(transformer, tokenizer, template | options)

    def encode_pairs(self, pairs: pd.DataFrame) -> EncodedPairs:
        delimiters, passages, glosses = (self.template["before_target"], self.template["after_target"]), [], []
        for context, start, end, gloss in iterate_rows(pairs[["context", "target_start", "target_end", "gloss"]]):
            passages.append(self.input_tokenizer.create_passage(context, start, end, *delimiters))
            has_target_prefix = self.template["signal"] != "none" and start < end
            glosses.append(
                self.input_tokenizer.sanitise_text(f"{context[start:end]}: {gloss}" if has_target_prefix else gloss)
            )
        return EncodedPairs(self.input_tokenizer.tokenize_passages(passages, glosses), np.arange(len(pairs))[:, None])

    def forward(self, encoded: EncodedPairs) -> torch.Tensor:
        logits = self.network.compute_logits([tokenized.sequence for tokenized in encoded.inputs])
        return logits[:, 1] - logits[:, 0]
