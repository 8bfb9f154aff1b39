"""Compare training, resuming and prediction on a GPU with the CPU, and training speed with transformers' Trainer.

    python -m benchmarks.gpu agree GLOSS_DATASET WIC_DATASET [--backbone NAME]
    python -m benchmarks.gpu speed GLOSS_DATASET WIC_DATASET [--backbone NAME] [--steps N]

The second dataset needs paraphrases, as that of the recipe lotus has. `agree` exits with 1 if a tolerance is exceeded.
`speed` takes only the backbone's tokenizer, for a BERT base with random weights. Neither needs Prefect.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import torch
import transformers

from wsd_core.models import architectures, backbone
from wsd_core.models.gloss_task import GlossTask
from wsd_core.models.training import train
from wsd_core.models.wic_task import WicTask
from wsd_core.settings import TrainSettings

PAPER_SETTINGS = {"architecture": "cross-encoder", "loss": "pairs"}
LOTUS_METHODS = ("plain", "lexnames", "paraphrase-sum", "paraphrase-words", "paraphrase-concat")
MODELS = {
    "bi-encoder": {},
    "bi-encoder, in several passes": {"batch_tokens": 512},
    "cross-encoder": PAPER_SETTINGS,
    "cosine": {"method": "cosine"},
    "cosine, 2 trained layers": {"method": "cosine", "trained_layers": 2},
    **{method: {"method": method} for method in LOTUS_METHODS},
}
TIMED_MODELS = {"cross-encoder": PAPER_SETTINGS, "plain": {"method": "plain", "pairs_per_step": 32, "max_tokens": 64}}
# Maximum relative errors: the norm of the difference, divided by the norm of the reference.
TOLERANCES = {"losses": 0.02, "update": 0.25, "scores": 0.05, "resumed": 0.05}
STEP_COUNT, DEV_PAIR_COUNT, WARMUP_STEPS = 20, 256, 50


class SimulatedInterruptError(Exception):
    pass


class InMemoryCheckpointStore:
    content = None

    def read(self):
        return self.content

    def write(self, content):
        self.content = content


def read_train_and_dev(options, settings):
    directory = options.wic if settings.method else options.gloss
    pairs, dev = (pd.read_parquet(f"{directory}/{name}.parquet") for name in ("train", "dev"))
    if settings.method == "lexnames" and "lexnames1" not in pairs:
        from wsd_core.wic.lexnames import add_lexname_columns

        return add_lexname_columns(pairs), add_lexname_columns(dev.head(DEV_PAIR_COUNT))
    return pairs, dev.head(DEV_PAIR_COUNT)


def create_model_and_task(settings, pairs, dev):
    create_model, task_class = (
        (architectures.create_wic_model, WicTask) if settings.method else (architectures.create_gloss_model, GlossTask)
    )
    model = create_model(backbone.resolve_backbone(settings.backbone), settings)
    return model, task_class(model, pairs, dev, settings)


def compute_relative_error(actual, expected):
    return float(np.linalg.norm(np.subtract(actual, expected)) / np.linalg.norm(expected))


def compute_device_errors(options, overrides):
    """Return the relative errors of `options.device` against the CPU in float32, and of a resumed run."""
    torch.set_num_threads(1)
    settings = TrainSettings(backbone=options.backbone, steps=STEP_COUNT, device=options.device, **overrides)
    pairs, dev = read_train_and_dev(options, settings)

    def train_model(settings, *, freeze_embeddings=False, **train_options):
        def flatten_weights():
            return torch.cat([parameter.detach().cpu().flatten() for parameter in model.network.parameters()]).numpy()

        model, task = create_model_and_task(settings, pairs, dev)
        if freeze_embeddings:
            model.network.freeze_parameters(settings.trained_layers)
        initial_weights, evaluate_dev = flatten_weights(), task.evaluate_dev
        task.evaluate_dev = lambda: 0 * evaluate_dev()  # Equal scores select the last weights.
        return model, train(model, task, settings, **train_options).losses, flatten_weights() - initial_weights

    def interrupt_training(step, step_count):
        if step == STEP_COUNT - 3:
            raise SimulatedInterruptError

    _, cpu_losses, cpu_update = train_model(replace(settings, device="cpu"))
    model, losses, update = train_model(settings, freeze_embeddings=True)
    with tempfile.TemporaryDirectory() as directory:
        model.save(directory)
        load_model = architectures.load_wic_model if settings.method else architectures.load_model
        scores, cpu_scores = (
            load_model(directory, device).compute_raw_scores(dev) for device in (options.device, "cpu")
        )
    dropout_settings, store, resumed_steps = replace(settings, dropout=True), InMemoryCheckpointStore(), []
    try:
        train_model(dropout_settings, progress=interrupt_training, checkpoints=store)
    except SimulatedInterruptError:
        resumed = train_model(
            dropout_settings, progress=lambda step, step_count: resumed_steps.append(step), checkpoints=store
        )[2]
    resumed_error = compute_relative_error(resumed, train_model(dropout_settings)[2])
    return {
        "losses": compute_relative_error(losses, cpu_losses),
        "update": compute_relative_error(update, cpu_update),
        "scores": compute_relative_error(scores, cpu_scores),
        "resumed": resumed_error if len(resumed_steps) < STEP_COUNT else np.nan,
    }


def check_agreement(options):
    with ProcessPoolExecutor(min(len(MODELS), os.cpu_count()), multiprocessing.get_context("spawn")) as pool:
        errors = pd.DataFrame(
            pool.map(compute_device_errors, [options] * len(MODELS), MODELS.values()), index=list(MODELS)
        )
    print(pd.concat([errors, pd.DataFrame(TOLERANCES, index=["limit"])]).round(4).to_string())
    return (errors <= pd.Series(TOLERANCES)).all(axis=None)


class Stopwatch(transformers.TrainerCallback):
    def __init__(self, steps):
        self.steps, self.times = steps, [time.perf_counter()]

    def record_step(self, step, step_count=None):
        if step in (WARMUP_STEPS, WARMUP_STEPS + self.steps):
            if torch.cuda.is_available():
                torch.cuda.synchronize()
            self.times.append(time.perf_counter())

    def on_step_end(self, args, state, control, **_):
        self.record_step(state.global_step)


def train_with_glossflow(settings, pairs, dev, stopwatch):
    """Train with glossflow. The time includes tokenization."""
    model, task = create_model_and_task(settings, pairs, dev)
    train(model, task, settings, stopwatch.record_step)


def train_with_trainer(settings, pairs, dev, stopwatch):
    """Train with transformers' Trainer on the same batches, tokenized in advance."""
    model, task = create_model_and_task(settings, pairs, dev)
    rows = pairs.iloc[np.concatenate(list(islice(task.iterate_batches(), settings.steps)))]
    examples = [
        {"input_ids": list(sequence.ids), "token_type_ids": list(sequence.types), "labels": int(label)}
        for (sequence, _), label in zip(model.encode_pairs(rows).inputs, rows["label"], strict=True)
    ]
    with tempfile.TemporaryDirectory() as directory:
        arguments = transformers.TrainingArguments(
            directory,
            max_steps=settings.steps,
            per_device_train_batch_size=settings.pairs_per_step,
            train_sampling_strategy="sequential",
            bf16=model.network.uses_bf16,
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer_options = {
            "train_dataset": examples,
            "processing_class": model.input_tokenizer.tokenizer,
            "callbacks": [stopwatch],
        }
        trainer = transformers.Trainer(model.network.model, arguments, **trainer_options)
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()


def train_with_trainer_without_cudnn(*arguments):
    """cuDNN's attention builds a plan for each input shape, and dynamic padding produces many shapes."""
    torch.backends.cuda.enable_cudnn_sdp(False)
    train_with_trainer(*arguments)
    torch.backends.cuda.enable_cudnn_sdp(True)


def measure_speed(options):
    implementations = [train_with_trainer, train_with_trainer_without_cudnn, train_with_glossflow]
    with tempfile.TemporaryDirectory() as directory:
        tokenizer = transformers.AutoTokenizer.from_pretrained(options.backbone)
        tokenizer.save_pretrained(directory)
        transformers.BertModel(transformers.BertConfig(vocab_size=len(tokenizer))).save_pretrained(directory)
        for name, overrides in TIMED_MODELS.items():
            overrides = overrides | {"checks": 1, "dropout": True, "learning_rate": 2e-5}
            step_count = WARMUP_STEPS + options.steps
            settings = TrainSettings(backbone=directory, device=options.device, steps=step_count, **overrides)
            pairs, dev = read_train_and_dev(options, settings)
            for implementation in implementations * options.repeats:
                implementation(settings, pairs, dev, stopwatch := Stopwatch(options.steps))
                startup_seconds, timed_seconds = np.diff(stopwatch.times)
                rate = options.steps * settings.pairs_per_step / timed_seconds
                title = f"{name}, {implementation.__name__}"
                print(f"{title}: {rate:,.0f} pairs a second, after {startup_seconds:.1f} s to start", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["agree", "speed"])
    parser.add_argument("gloss")
    parser.add_argument("wic")
    parser.add_argument("--backbone", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--steps", type=int, default=200, help=f"timed steps, after {WARMUP_STEPS} warmup steps")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    sys.exit(0 if (check_agreement if options.check == "agree" else measure_speed)(options) else 1)


if __name__ == "__main__":
    main()
