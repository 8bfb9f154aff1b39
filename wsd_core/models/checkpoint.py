"""Training state, saved as one safetensors file so that an interrupted run can resume."""

import json
import math
import time
from collections import defaultdict
from typing import NamedTuple, Protocol

import safetensors.torch
import torch

from wsd_core.errors import GlossflowError

SAVE_INTERVAL_SECONDS = 60.0
# Lengthens the save interval for a slow disk or a large model.
_MAX_SAVE_TIME_FRACTION = 0.03
# Reading a loss synchronises with the GPU, so losses are buffered and read together.
_LOSS_FLUSH_INTERVAL_SECONDS = 0.5


class CheckpointStore(Protocol):
    def read(self) -> bytes | None: ...

    def write(self, content: bytes) -> None:
        """Replace the checkpoint with `content` atomically."""


class DevEvaluation(NamedTuple):
    step: int
    score: float
    seconds: float


class TrainingState:
    """The losses, dev evaluations and best weights of a run. Resumes from a valid checkpoint in `store`."""

    def __init__(self, model: torch.nn.Module, optimizer: torch.optim.Optimizer, store: CheckpointStore | None) -> None:
        self.losses: list[float] = []
        self.evaluations: list[DevEvaluation] = []
        self.seconds = 0.0
        self._optimizer, self._store = optimizer, store
        self._weights = {
            name: weight.detach()
            for name, weight in model.named_parameters()
            if weight.requires_grad or name.startswith("calibration.")
        }
        self._best_weights: dict[str, torch.Tensor] = {}
        self._next_save_time = time.monotonic() + SAVE_INTERVAL_SECONDS
        self._pending_losses: list[torch.Tensor] = []
        self._last_flush_time = time.monotonic()
        if content := store and store.read():
            self._load_checkpoint(content)

    @property
    def best_evaluation(self) -> DevEvaluation:
        """The evaluation with the highest score. The latest step wins a tie."""
        return max(self.evaluations, key=lambda evaluation: (evaluation.score, evaluation.step))

    @property
    def evaluations_since_best(self) -> int:
        return len(self.evaluations) - 1 - self.evaluations.index(self.best_evaluation) if self.evaluations else 0

    def add_loss(self, loss: torch.Tensor, *, flush: bool = False) -> None:
        self._pending_losses.append(loss)
        if flush or time.monotonic() - self._last_flush_time >= _LOSS_FLUSH_INTERVAL_SECONDS:
            self._flush_losses()

    def _flush_losses(self) -> None:
        for loss in torch.stack(self._pending_losses).tolist() if self._pending_losses else ():
            self.losses.append(loss)
            if not math.isfinite(loss):
                raise GlossflowError(f"Training diverged at step {len(self.losses)}. Lower train.learning_rate.")
        self._pending_losses, self._last_flush_time = [], time.monotonic()

    def add_evaluation(self, evaluation: DevEvaluation) -> None:
        self.evaluations.append(evaluation)
        if self.best_evaluation == evaluation:
            self._best_weights = {name: weight.to("cpu", copy=True) for name, weight in self._weights.items()}

    def restore_best_weights(self) -> None:
        for name, weight in self._best_weights.items():
            self._weights[name].copy_(weight)

    def save_if_due(self, *, force: bool = False) -> None:
        start_time = time.monotonic()
        if not self._store or not (force or start_time >= self._next_save_time):
            return
        self._flush_losses()
        history = json.dumps({"losses": self.losses, "checks": self.evaluations, "seconds": self.seconds})
        tensors = {"history": torch.frombuffer(bytearray(history.encode()), dtype=torch.uint8)}
        for group, weights in (("now", self._weights), ("best", self._best_weights)):
            tensors |= {f"{group}/{name}": weight for name, weight in weights.items()}
        for index, state in self._optimizer.state_dict()["state"].items():
            tensors |= {f"{index}/{name}": value for name, value in state.items()}
        self._store.write(safetensors.torch.save({name: value.contiguous() for name, value in tensors.items()}))
        self._next_save_time = time.monotonic() + max(
            SAVE_INTERVAL_SECONDS, (time.monotonic() - start_time) / _MAX_SAVE_TIME_FRACTION
        )

    def _load_checkpoint(self, content: bytes) -> None:
        try:
            tensors = safetensors.torch.load(content)
        except safetensors.SafetensorError:
            return
        history = json.loads(tensors.pop("history").numpy().tobytes())
        groups: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
        for key, value in tensors.items():
            group, _, name = key.partition("/")
            groups[group][name] = value
        weights, best_weights = groups.pop("now"), groups.pop("best", {})
        if weights.keys() != self._weights.keys():  # Saved on another device: a GPU also trains the embeddings.
            return
        for name, weight in weights.items():
            self._weights[name].copy_(weight)
        state = {int(index): values for index, values in groups.items()}
        self._optimizer.load_state_dict(self._optimizer.state_dict() | {"state": state})
        self._best_weights, self.losses, self.seconds = best_weights, history["losses"], history["seconds"]
        self.evaluations = [DevEvaluation(*evaluation) for evaluation in history["checks"]]
