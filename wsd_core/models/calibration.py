"""Parameters that are fitted on the dev set: the threshold, the probability scale and the prior's weight."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import torch

from wsd_core.models.device import copy_to_device, select_rows
from wsd_core.models.gloss_model import GlossModel
from wsd_core.models.prior import compute_log_priors
from wsd_core.progress import ProgressCallback, ignore_progress
from wsd_core.scoring.metrics import compute_pair_metrics, compute_sense_accuracy, find_best_threshold, is_ambiguous

# L2 penalty on the log weights of a fit. Without it, a small separable dev set would drive them to infinity.
_L2_PENALTY = 2.0


def calibrate_gloss_model(model: GlossModel, dev: pd.DataFrame, progress: ProgressCallback = ignore_progress) -> float:
    """Calibrate `model` on `dev`. Return the sense accuracy on ambiguous words, or without any the pair accuracy."""
    raw_scores, ambiguous_mask = model.compute_raw_scores(dev, progress), is_ambiguous(dev)
    if ambiguous_mask.any():
        _fit_scale_and_prior_weight(model, dev[ambiguous_mask], raw_scores[ambiguous_mask])
    scores = model.add_prior(dev, raw_scores)
    model.set_calibration(threshold=find_best_threshold(dev["label"], scores))
    if not ambiguous_mask.any():
        return compute_pair_metrics(dev["label"], model.decide(scores))["pair_accuracy"]
    return compute_sense_accuracy(dev[ambiguous_mask], scores[ambiguous_mask])


def compute_choice_losses(logits: torch.Tensor, labels: np.ndarray, context_indices: np.ndarray) -> torch.Tensor:
    """Return each context's negative log-likelihood of its true senses, under a softmax over its `logits`."""

    def compute_logsumexp(rows: np.ndarray) -> torch.Tensor:
        values, groups = select_rows(logits, rows), copy_to_device(context_indices[rows], logits.device)
        zeros = logits.new_zeros(int(context_indices.max()) + 1)
        maxima = zeros.scatter_reduce(0, groups, values.detach(), "amax", include_self=False)
        return maxima + zeros.index_add(0, groups, (values - maxima[groups]).exp()).clamp(min=1e-30).log()

    # In a published dataset, a context may have no true sense.
    labelled_contexts = np.unique(context_indices[labels])
    return select_rows(
        compute_logsumexp(np.arange(len(labels))) - compute_logsumexp(np.flatnonzero(labels)), labelled_contexts
    )


def fit_logistic_regression(
    features: np.ndarray, compute_losses: Callable[[torch.Tensor], torch.Tensor], *, fit_intercept: bool = False
) -> tuple[list[float], float]:
    """Return a positive weight for each column of `features`, and the intercept, which is 0 unless `fit_intercept`.

    L-BFGS minimises the sum of `compute_losses(logits)` plus a penalty that pulls each weight towards 1.
    """
    inputs, (row_count, column_count) = torch.tensor(features, dtype=torch.float64), features.shape
    parameters = torch.zeros(column_count + fit_intercept, dtype=torch.float64, requires_grad=True)
    optimizer = torch.optim.LBFGS([parameters], max_iter=50, line_search_fn="strong_wolfe")

    def compute_objective() -> torch.Tensor:
        optimizer.zero_grad()
        log_weights, intercept = parameters[:column_count], parameters[column_count:].sum()
        losses = compute_losses(inputs @ log_weights.exp() + intercept)
        objective: torch.Tensor = (losses.sum() + _L2_PENALTY * log_weights.square().sum()) / row_count
        objective.backward()
        return objective

    optimizer.step(compute_objective)
    solution = parameters.detach()
    return solution[:column_count].exp().tolist(), float(solution[column_count:].sum())


def _fit_scale_and_prior_weight(model: GlossModel, dev: pd.DataFrame, raw_scores: pd.Series) -> None:
    log_priors = np.zeros(len(dev)) if model.frequencies is None else compute_log_priors(dev, model.frequencies)
    labels, context_indices = dev["label"].to_numpy(dtype=bool), pd.factorize(dev["context_id"])[0]
    (score_weight, prior_weight), _ = fit_logistic_regression(
        np.column_stack([model.SCALE * raw_scores, log_priors]),
        lambda logits: compute_choice_losses(logits, labels, context_indices),
    )
    scale = model.SCALE * score_weight
    model.set_calibration(scale=scale, prior_weight=0.0 if model.frequencies is None else prior_weight / scale)
