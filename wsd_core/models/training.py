"""The training loop. A `Task` supplies the batches, their losses and the dev score."""

import math
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Protocol

import torch
from accelerate import Accelerator

from wsd_core.models.checkpoint import CheckpointStore, DevEvaluation, TrainingState
from wsd_core.models.pair_model import PairModel
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.settings import TrainSettings

_WARMUP_FRACTION = 0.08
# A model's `head` is small and not pretrained.
_HEAD_LEARNING_RATE_FACTOR = 30


class Task[Batch](Protocol):
    @property
    def steps_per_epoch(self) -> int: ...

    def iterate_batches(self) -> Iterator[Batch]:
        """Yield batches indefinitely, in the same order on every call."""

    def compute_losses(self, batch: Batch) -> Iterator[torch.Tensor]:
        """Yield partial losses that sum to the loss of `batch`. Each is backpropagated before the next."""

    def evaluate_dev(self) -> float:
        """Return the score on the dev set. Higher is better."""


def train[Batch](
    model: PairModel,
    task: Task[Batch],
    settings: TrainSettings,
    progress: ProgressCallback = ignore_progress,
    checkpoints: CheckpointStore | None = None,
    log_callback: Callable[[str], None] = lambda message: None,
) -> TrainingState:
    """Train `model` in place, restore the weights of its best dev evaluation, and return the final state."""
    step_count = settings.get_total_steps(task.steps_per_epoch)
    evaluation_steps = {math.ceil(step_count * index / settings.checks) for index in range(1, settings.checks + 1)}
    accelerator = Accelerator(device_placement=False)
    optimizer = _create_optimizer(model)
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    state = TrainingState(model, optimizer, checkpoints)
    if resumed_step := len(state.losses):
        log_callback(f"resuming after step {resumed_step:,} of {step_count:,}")
    start_time = time.monotonic() - state.seconds

    model.train(settings.dropout)
    for step, batch in enumerate(islice(task.iterate_batches(), resumed_step, step_count), start=resumed_step + 1):
        if state.evaluations_since_best >= settings.patience:
            log_callback(f"stopping early, since dev has not improved after step {state.best_evaluation.step:,}")
            break
        # Dropout and the learning rate depend only on `step`, so a resumed run equals an uninterrupted one.
        torch.manual_seed(settings.seed * 1_000_003 + step)
        for group in optimizer.param_groups:
            group["lr"] = settings.learning_rate * group["lr_factor"] * _compute_learning_rate_factor(step, step_count)
        partial_losses = []
        for loss in task.compute_losses(batch):
            accelerator.backward(loss)
            partial_losses.append(loss.detach())
        accelerator.clip_grad_norm_(weights, 1.0)
        optimizer.step()
        optimizer.zero_grad()
        state.add_loss(torch.stack(partial_losses).sum(), flush=step in evaluation_steps)
        progress(step - resumed_step, step_count - resumed_step)
        if step in evaluation_steps:
            score = task.evaluate_dev()
            state.add_evaluation(DevEvaluation(step, score, time.monotonic() - start_time))
            log_callback(f"dev score {score:.1f} after step {step:,} of {step_count:,}")
            model.train(settings.dropout)
        state.seconds = time.monotonic() - start_time
        if step < step_count:
            state.save_if_due(force=step in evaluation_steps)
    state.restore_best_weights()
    return state


def _create_optimizer(model: torch.nn.Module) -> torch.optim.AdamW:
    trainable = {name: weight for name, weight in model.named_parameters() if weight.requires_grad}
    head_weights = [weight for name, weight in trainable.items() if name.startswith("head.")]
    encoder_weights = [weight for name, weight in trainable.items() if not name.startswith("head.")]
    head_group = {"params": head_weights, "lr_factor": _HEAD_LEARNING_RATE_FACTOR}
    return torch.optim.AdamW([{"params": encoder_weights, "lr_factor": 1}, head_group], fused=True)


def _compute_learning_rate_factor(step: int, step_count: int) -> float:
    """Return the factor for the 1-based `step`: linear warmup, then linear decay."""
    warmup_steps = int(step_count * _WARMUP_FRACTION)
    return min(step / (warmup_steps + 1), (step_count - step + 1) / (step_count - warmup_steps))
