import itertools
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
import torch

from wsd_core.errors import GlossflowError
from wsd_core.models import checkpoint
from wsd_core.models.architectures import load_model
from wsd_core.models.calibration import calibrate_gloss_model, compute_choice_losses
from wsd_core.models.gloss_task import GlossTask
from wsd_core.models.prior import compute_log_priors, count_sense_frequencies
from wsd_core.models.training import train
from wsd_core.settings import TrainSettings

CROSS_ENCODER_SETTINGS = {"architecture": "cross-encoder"}


@dataclass
class InMemoryCheckpointStore:
    content: bytes | None = None

    def read(self):
        return self.content

    def write(self, content):
        self.content = content


@pytest.fixture
def train_tiny_model(create_tiny_model, pairs):
    def run_training(*, evaluate_dev=None, progress=lambda step, step_count: None, store=None, rows=pairs, **options):
        options = {"steps": 6, "lemmas_per_step": 2, "learning_rate": 0.005} | options
        model, settings = create_tiny_model(**options), TrainSettings(**options)
        task = GlossTask(model, rows["train"], rows["dev"], settings)
        if evaluate_dev:
            task.evaluate_dev = lambda: evaluate_dev(model)
        return model, train(model, task, settings, progress, store)

    return run_training


@pytest.mark.parametrize(
    "options",
    [
        {"steps": 60},
        {"steps": 80, "trained_layers": 1, "sense_prior": True},
        {"steps": 30, **CROSS_ENCODER_SETTINGS},
        {"steps": 40, "loss": "pairs", **CROSS_ENCODER_SETTINGS},
    ],
    ids=["bi", "bi-frozen", "cross", "paper"],
)
def test_training_generalises_to_unseen_lemmas_and_the_saved_model_matches(train_tiny_model, pairs, tmp_path, options):
    if "architecture" in options:
        # A random cross-encoder takes thousands of steps to learn to compare. Here one topic is always the answer.
        pairs = {name: rows.assign(label=rows["gloss"].str.endswith("money")) for name, rows in pairs.items()}
    model, state = train_tiny_model(rows=pairs, **options)
    assert state.best_evaluation.score > 90
    model.save(tmp_path)
    loaded, test = load_model(tmp_path), pairs["test"]
    scores = loaded.score(test)
    assert list(scores) == pytest.approx(list(model.score(test)), abs=1e-4)
    assert (loaded.decide(scores) == test["label"]).mean() > 0.9
    assert list(loaded.probabilities(test, scores)) == pytest.approx(list(model.probabilities(test, scores)))
    assert loaded.probabilities(test, scores).sum() == pytest.approx(test["context_id"].nunique())


def test_seed_determines_the_losses(train_tiny_model):
    losses = [train_tiny_model(seed=seed, dropout=True, **CROSS_ENCODER_SETTINGS)[1].losses for seed in (0, 0, 1)]
    assert losses[0] == losses[1] != losses[2]


@pytest.mark.parametrize(
    "options", [{"trained_layers": 1}, {"dropout": True, "loss": "pairs", **CROSS_ENCODER_SETTINGS}]
)
@pytest.mark.parametrize("interrupted_step", [2, 5])
def test_interrupted_run_resumes_to_the_same_model(train_tiny_model, pairs, monkeypatch, options, interrupted_step):
    def interrupt_training(step, step_count):
        if step == interrupted_step:
            raise KeyboardInterrupt

    monkeypatch.setattr(checkpoint, "SAVE_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(checkpoint, "_MAX_SAVE_TIME_FRACTION", float("inf"))
    store, steps = InMemoryCheckpointStore(), []
    with pytest.raises(KeyboardInterrupt):
        train_tiny_model(progress=interrupt_training, store=store, **options)
    (uninterrupted, expected_state), (resumed, resumed_state) = (
        train_tiny_model(**options),
        train_tiny_model(progress=lambda step, _: steps.append(step), store=store, **options),
    )
    assert len(steps) == 6 - (interrupted_step - 1)
    assert resumed_state.losses == pytest.approx(expected_state.losses, abs=1e-4)
    assert [evaluation[:2] for evaluation in resumed_state.evaluations] == [
        evaluation[:2] for evaluation in expected_state.evaluations
    ]
    assert list(resumed.score(pairs["test"])) == pytest.approx(list(uninterrupted.score(pairs["test"])), abs=1e-4)


def test_corrupt_checkpoint_is_ignored(train_tiny_model):
    assert train_tiny_model(store=InMemoryCheckpointStore(b"truncated"))[1].losses == train_tiny_model()[1].losses


def test_early_stopping_restores_the_best_weights(train_tiny_model, pairs):
    dev_scores, snapshots = iter([50, 70, 60, 65, 99]), []

    def evaluate_dev(model):
        calibrate_gloss_model(model, pairs["dev"])
        snapshots.append((model.score(pairs["test"]).tolist(), model.get_calibration("threshold")))
        return next(dev_scores)

    model, state = train_tiny_model(steps=10, checks=5, patience=2, evaluate_dev=evaluate_dev)
    assert (len(state.losses), state.best_evaluation.step) == (8, 4)
    assert (model.score(pairs["test"]).tolist(), model.get_calibration("threshold")) == snapshots[1] != snapshots[-1]


@pytest.mark.parametrize("options", [{}, CROSS_ENCODER_SETTINGS, {"loss": "pairs", **CROSS_ENCODER_SETTINGS}])
def test_batch_tokens_does_not_change_the_losses(train_tiny_model, options):
    assert train_tiny_model(batch_tokens=100, **options)[1].losses == pytest.approx(
        train_tiny_model(**options)[1].losses, abs=1e-3
    )


def test_frozen_layers_are_unchanged_and_encode_each_sequence_once(create_tiny_model, pairs):
    settings = TrainSettings(trained_layers=1, epochs=3, checks=3, patience=3)
    model, token_counts = create_tiny_model(trained_layers=1), []
    initial_weights = {name: weight.clone() for name, weight in model.network.model.named_parameters()}
    model.network.model.embeddings.register_forward_hook(
        lambda module, inputs, output: token_counts.append(output.shape[1])
    )
    train(model, GlossTask(model, pairs["train"], pairs["dev"], settings), settings)
    changed = {
        name for name, weight in model.network.model.named_parameters() if not weight.equal(initial_weights[name])
    }
    assert {name[:15] for name in changed} == {"encoder.layer.1"}
    sequences = {
        tokenized.sequence for tokenized in model.encode_pairs(pd.concat([pairs["train"], pairs["dev"]])).inputs
    }
    assert sum(token_counts) == sum(len(sequence.ids) for sequence in sequences)


def test_divergence_raises_an_error(create_tiny_model, pairs):
    model, settings = create_tiny_model(), TrainSettings()
    model.head["bias"].data.fill_(torch.nan)
    with pytest.raises(GlossflowError, match="diverged at step 1"):
        train(model, GlossTask(model, pairs["train"], pairs["dev"], settings), settings)


def test_examples_per_sense_limits_contexts_but_not_prior_counts(create_tiny_model, pairs):
    model, settings = create_tiny_model(), TrainSettings(examples_per_sense=2, sense_prior=True, lemmas_per_step=1)
    task = GlossTask(model, pairs["train"], pairs["dev"], settings)
    assert {len(batch) for batch in itertools.islice(task.iterate_batches(), task.steps_per_epoch)} == {3 * 2 * 3}
    assert set(model.frequencies["examples"]) == {3}


def test_prior_is_relative_frequency_smoothed_by_sense_rank():
    train = pd.DataFrame({"lemma": "bank", "gloss": ["lender"] * 3 + ["shore"], "label": [True] * 3 + [False]})
    rows = pd.DataFrame({"lemma": ["bank", "bank", "new", "new"], "gloss": ["shore", "lender"] * 2})
    log_priors = compute_log_priors(rows.assign(sense_rank=[1, 2, 1, 2]), count_sense_frequencies(train))
    assert torch.tensor(log_priors.to_numpy()).exp().tolist() == pytest.approx([1 / 4, 3.5 / 4, 1, 1 / 2])


def test_choice_loss_sums_true_senses_and_skips_contexts_without_one():
    logits = torch.tensor([1.0, 2, 3, 500, -500, 4], requires_grad=True)
    labels, context_indices = np.array([1, 1, 0, 0, 1, 0], bool), np.array([0, 0, 0, 1, 1, 2])
    losses = compute_choice_losses(logits, labels, context_indices)
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([-logits[:3].softmax(0)[:2].sum().log().item(), 1000])
    assert logits.grad.tolist()[3:] == pytest.approx([1, -1, 0])
