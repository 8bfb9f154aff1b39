"""A transformer with its device, precision and batch size, run by the fastest `Encoder` that supports it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from wsd_core.errors import InputError
from wsd_core.models.device import has_bf16
from wsd_core.models.encoders import Encoder, StandardEncoder, TokenSequence
from wsd_core.models.packed_bert import PackedBertEncoder, can_pack

_DEFAULT_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768}
# Excludes cuDNN's attention, which builds a new execution plan for every input shape.
_ATTENTION_BACKENDS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class Network(torch.nn.Module):
    def __init__(self, model: Any, *, bf16: bool = False) -> None:
        """`bf16` enables bf16 on a CPU that supports it. A GPU that supports bf16 always uses it."""
        super().__init__()
        self.model, self._bf16 = model, bf16
        self.batch_tokens_override: int | None = None
        self._encoder: Encoder = PackedBertEncoder(model) if can_pack(model.config) else StandardEncoder(model)
        if can_pack(model.config) and self.uses_bf16 and not torch.cuda.is_available():
            model.set_attn_implementation("eager")  # Torch's fused attention is several times slower in a CPU's bf16.

    @property
    def device(self) -> torch.device:
        device: torch.device = self.model.device
        return device

    @property
    def batch_tokens(self) -> int:
        return self.batch_tokens_override or _DEFAULT_BATCH_TOKENS.get(self.device.type, _DEFAULT_BATCH_TOKENS["cpu"])

    @property
    def uses_bf16(self) -> bool:
        return (self._bf16 or self.device.type == "cuda") and has_bf16(self.device)

    def require_bert(self, feature: str, remedy: str) -> PackedBertEncoder:
        if not isinstance(self._encoder, PackedBertEncoder):
            model_type = self.model.config.model_type + (" decoder" if self._is_decoder else "")
            raise InputError(f"Only encoders of BERT's family can have {feature}, not {model_type}. {remedy}")
        return self._encoder

    @property
    def _is_decoder(self) -> bool:
        return getattr(self.model.config, "is_decoder", False)

    def freeze_parameters(self, trained_layers: int | None) -> None:
        """Freeze the word embeddings and, if `trained_layers` is set, everything below that many top layers."""
        self.model.get_input_embeddings().requires_grad_(False)
        if trained_layers and trained_layers < (layer_count := self.model.config.num_hidden_layers):
            encoder = self.require_bert("frozen layers", "Set train.trained_layers to 0.")
            encoder.freeze_layers(layer_count - trained_layers)

    def compute_states(
        self, sequences: Sequence[TokenSequence], token_indices: np.ndarray | None = None
    ) -> torch.Tensor:
        """Return the final hidden states of the concatenated `sequences`, or only those at `token_indices`."""
        with self._use_precision():
            return self._encoder.compute_states(sequences, token_indices, self.batch_tokens).float()

    def compute_logits(self, sequences: Sequence[TokenSequence]) -> torch.Tensor:
        """Return a sequence classifier's logits for each of `sequences`."""
        with self._use_precision():
            return self._encoder.compute_logits(sequences, self.batch_tokens).float()

    @contextmanager
    def _use_precision(self) -> Iterator[None]:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self.uses_bf16), sdpa_kernel(_ATTENTION_BACKENDS):
            yield
