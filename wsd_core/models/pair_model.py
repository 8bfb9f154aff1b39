"""The base class of all architectures: scoring, calibration, saving and loading."""

import json
from abc import ABC, abstractmethod
from itertools import accumulate
from pathlib import Path
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import torch
from safetensors.torch import load_file, save_file

from wsd_core.errors import InputError
from wsd_core.models import backbone
from wsd_core.models.backbone import Backbone
from wsd_core.models.encoders import TokenSequence
from wsd_core.models.hub import silence_transformers
from wsd_core.models.inputs import InputTokenizer, TokenizedInput
from wsd_core.models.network import Network
from wsd_core.models.packed_bert import BERT_TYPES
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.settings import TrainSettings

CONFIG_FILE = "glossflow.json"
_HEAD_FILE = "head.safetensors"
_CALIBRATION_KEYS = ("threshold", "scale", "prior_weight")


class EncodedPairs(NamedTuple):
    """The distinct inputs of a table of pairs."""

    inputs: list[TokenizedInput]
    input_indices: np.ndarray
    """For each pair, its indices into `inputs`."""

    @property
    def token_count(self) -> int:
        return sum(len(tokenized.sequence.ids) for tokenized in self.inputs)

    def deduplicate_sequences(self) -> tuple[list[TokenSequence], list[int]]:
        """Return the unique sequences, and each input's token offset in their concatenation."""
        sequences = list(dict.fromkeys(tokenized.sequence for tokenized in self.inputs))
        lengths = (len(sequence.ids) for sequence in sequences)
        offsets = dict(zip(sequences, accumulate(lengths, initial=0), strict=False))
        return sequences, [offsets[tokenized.sequence] for tokenized in self.inputs]


class PairModel(torch.nn.Module, ABC):
    ARCHITECTURE: ClassVar[str]
    IS_CLASSIFIER: ClassVar[bool]
    SCALE: ClassVar[float]
    """The factor that converts a score difference into log-odds during training."""
    INFERENCE_BATCH_SIZE: ClassVar[int]
    MAX_TEXTS_PER_INPUT: ClassVar[int] = 1
    """Each text has up to `max_tokens` tokens."""

    def __init__(self, transformer: Any, tokenizer: Any, template: dict[str, Any]) -> None:
        super().__init__()
        self.network, self.template = Network(transformer, bf16=template.get("bf16", False)), template
        self.input_tokenizer = InputTokenizer(tokenizer, template["max_tokens"], template.get("normalisation", "none"))
        self.head = torch.nn.ParameterDict()
        # Fitted on the dev set, not trained. They are parameters so that checkpoints include them.
        initial_values = {"threshold": 0.0, "scale": self.SCALE, "prior_weight": 0.0}
        self.calibration = torch.nn.ParameterDict()
        for name, value in initial_values.items():
            self.calibration[name] = torch.nn.Parameter(torch.tensor(value), requires_grad=False)

    @classmethod
    @abstractmethod
    def create(cls, transformer: Any, tokenizer: Any, settings: TrainSettings, template: dict[str, Any]) -> Self:
        """Return a model to train. `template` has the entries that every architecture shares."""

    @abstractmethod
    def encode_pairs(self, pairs: pd.DataFrame) -> EncodedPairs: ...

    @abstractmethod
    def forward(self, encoded: EncodedPairs) -> torch.Tensor:
        """Return the raw score of each pair in `encoded`."""

    def prepare_training(self, pairs: pd.DataFrame) -> None:
        """Estimate from the training `pairs` any parameter that is fixed before the first step."""

    def compute_log_odds(self, raw_scores: torch.Tensor) -> torch.Tensor:
        """Convert `raw_scores` to the log-odds that each pair is true, for the training loss."""
        return raw_scores

    def compute_raw_scores(self, pairs: pd.DataFrame, progress: ProgressCallback = ignore_progress) -> pd.Series:
        """Return the score of each of `pairs`, without any sense prior."""
        self.eval()
        batch_scores = [np.zeros(0, np.float32)]
        for start in range(0, len(pairs), self.INFERENCE_BATCH_SIZE):
            batch = pairs.iloc[start : start + self.INFERENCE_BATCH_SIZE]
            with torch.no_grad():
                batch_scores.append(self(self.encode_pairs(batch)).cpu().numpy())
            progress(start + len(batch), len(pairs))
        return pd.Series(np.concatenate(batch_scores), index=pairs.index)

    def decide(self, scores: pd.Series) -> pd.Series:
        """Return whether each of `scores` is above the calibrated threshold."""
        return scores.astype(float) > self.get_calibration("threshold")

    def compute_pair_probabilities(self, scores: pd.Series) -> pd.Series:
        """Return the calibrated probability that each pair is true, independently of the other `scores`."""
        margins = self.get_calibration("scale") * (scores.astype(float) - self.get_calibration("threshold"))
        return pd.Series((1 + np.tanh(margins / 2)) / 2)

    def get_calibration(self, name: str) -> float:
        return float(self.calibration[name])

    def set_calibration(self, **values: float) -> None:
        for name, value in values.items():
            self.calibration[name].fill_(value)

    def save(self, directory: Path | str) -> None:
        with silence_transformers():
            self.network.model.save_pretrained(directory)
        self.input_tokenizer.tokenizer.save_pretrained(directory)
        if len(self.head):
            save_file(self.head.state_dict(), Path(directory, _HEAD_FILE))
        config: dict[str, Any] = {"architecture": self.ARCHITECTURE, "template": self.template}
        config |= {name: self.get_calibration(name) for name in _CALIBRATION_KEYS}
        Path(directory, CONFIG_FILE).write_text(json.dumps(config, indent=2), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path | str) -> Self:
        config = read_config(folder)
        if config["architecture"] != cls.ARCHITECTURE:
            raise InputError(f"{folder} has architecture={config['architecture']!r}. Load it with load_model.")
        transformer, tokenizer = backbone.load_backbone(Backbone(str(folder)), classifier=cls.IS_CLASSIFIER)
        if "normalisation" not in config["template"] and transformer.config.model_type in BERT_TYPES:
            transformer.config.is_decoder = False  # Models of 0.5.0 and earlier were trained without the causal mask.
        model = cls(transformer, tokenizer, config["template"])
        model.set_calibration(**{name: config[name] for name in _CALIBRATION_KEYS if name in config})
        if len(model.head):
            model.head.load_state_dict(load_file(Path(folder, _HEAD_FILE)))
        return model


def read_config(directory: Path | str) -> dict[str, Any]:
    try:
        config: dict[str, Any] = json.loads(Path(directory, CONFIG_FILE).read_text(encoding="utf-8"))
    except (OSError, ValueError) as error:
        raise InputError(f"{directory} is not a model directory: its {CONFIG_FILE} is missing or damaged.") from error
    return config
