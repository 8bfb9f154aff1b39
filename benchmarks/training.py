"""The model baseline, a cross-encoder in plain transformers, and a comparison of the time to its best dev score."""

import tempfile
import time
from functools import partial

import pandas as pd
import torch
import transformers

from wsd_core.scoring.metrics import compute_sense_accuracy, is_ambiguous
from wsd_core.settings import TrainSettings
lazy from wsd_core.models.architectures import create_gloss_model
lazy from wsd_core.models.backbone import resolve_backbone
lazy from wsd_core.models.gloss_task import GlossTask
lazy from wsd_core.models.training import train


class Stopwatch:
    def __init__(self, name):
        self.name, self.curve = name, []
        self.restart()

    def restart(self):
        self.start_time = time.perf_counter()

    def record_score(self, compute_score):
        pause_time = time.perf_counter()
        self.curve.append((pause_time - self.start_time, compute_score()))
        self.start_time += time.perf_counter() - pause_time
        print(f"{self.name}: {self.curve[-1][1]:.1f} after {self.curve[-1][0]:.0f} s", flush=True)
        return self.curve[-1][1]


def load_classifier(backbone):
    transformers.set_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(backbone, num_labels=2)
    return model, transformers.AutoTokenizer.from_pretrained(backbone)


def tokenize_pairs(rows, tokenizer):
    """Tokenize `rows` with the target in quotes, the paper's signal 2."""
    uses = list(zip(rows["context"], rows["target_start"], rows["target_end"], rows["gloss"], strict=True))
    contexts = [f"{text[:start]}'{text[start:end]}'{text[end:]}" for text, start, end, _ in uses]
    glosses = [f"{text[start:end]}: {gloss}" for text, start, end, gloss in uses]
    inputs = tokenizer(contexts, glosses, truncation=True, max_length=96)
    return [dict(zip(inputs, row, strict=True)) for row in zip(*inputs.values(), strict=True)]


@torch.inference_mode()
def score_pairs(rows, model, tokenizer):
    """Score `rows` in batches sorted by length, as sentence-transformers' CrossEncoder does."""
    rows = rows.loc[(rows["context"] + rows["gloss"]).str.len().sort_values().index]
    inputs, was_training = tokenize_pairs(rows, tokenizer), model.training
    batches = (tokenizer.pad(inputs[start : start + 32], return_tensors="pt") for start in range(0, len(inputs), 32))
    logits = torch.cat([model.eval()(**batch.to(model.device)).logits for batch in batches]).float().cpu()
    model.train(was_training)
    return pd.Series(logits[:, 1] - logits[:, 0], index=rows.index).sort_index()


def read_train_and_dev(dataset):
    pairs, dev = (pd.read_parquet(f"{dataset}/{name}.parquet") for name in ("train", "dev"))
    return pairs, dev[is_ambiguous(dev)]


def train_with_trainer(pairs, backbone, step_count, callbacks):
    """`callbacks` maps a step to a function of (model, tokenizer) to call after it. Step 0 is before training."""
    model, tokenizer = load_classifier(backbone)
    examples = [
        row | {"labels": int(label)}
        for row, label in zip(tokenize_pairs(pairs, tokenizer), pairs["label"], strict=True)
    ]

    class StepCallbacks(transformers.TrainerCallback):
        def on_step_end(self, args, state, control, **_):
            if callback := callbacks.get(state.global_step):
                callback(model, tokenizer)

        on_train_begin = on_step_end

    with tempfile.TemporaryDirectory() as directory:
        arguments = transformers.TrainingArguments(
            directory,
            max_steps=step_count,
            warmup_steps=step_count // 12,
            per_device_train_batch_size=16,
            bf16=torch.cuda.is_available(),
            save_strategy="no",
            disable_tqdm=True,
        )
        trainer = transformers.Trainer(
            model, arguments, train_dataset=examples, processing_class=tokenizer, callbacks=[StepCallbacks()]
        )
        trainer.train()
    return trainer


def train_baseline(dataset, backbone, step_count):
    pairs, dev = read_train_and_dev(dataset)
    callbacks = {step_count: partial(score_pairs, dev)}
    train_with_trainer(pairs, backbone, step_count, callbacks).save_model("model")


def score_baseline(backbone, dataset):
    test = pd.read_parquet(f"{dataset}/test.parquet")
    print(((score_pairs(test, *load_classifier(backbone)) > 0) == test["label"]).mean())


def predict_baseline(backbone, file, dataset):
    """Print the best gloss for each row of `file`. The target is the first occurrence of the lemma as a substring."""
    uses = pd.read_csv(file, keep_default_na=False).reset_index(names="use")
    uses["target_start"] = uses.apply(lambda row: max(0, row["context"].find(row["lemma"])), axis="columns")
    uses["target_end"] = uses["target_start"] + uses["lemma"].str.len()
    pairs = uses.merge(pd.read_parquet(f"{dataset}/senses.parquet"), on="lemma")
    best_indices = score_pairs(pairs, *load_classifier(backbone)).groupby(pairs["use"]).idxmax()
    print(pairs.loc[best_indices, ["lemma", "context", "gloss"]].to_json(orient="records", lines=True))


class TargetScoreReachedError(Exception):
    pass


def train_with_glossflow(pairs, dev, target_score):
    settings = TrainSettings(checks=10, patience=10)
    model = create_gloss_model(resolve_backbone(settings.backbone), settings)
    stopwatch = Stopwatch("glossflow")
    task = GlossTask(model, pairs, dev, settings)
    compute_score = task.evaluate_dev

    def evaluate_dev():
        if (dev_score := stopwatch.record_score(compute_score)) >= target_score:
            raise TargetScoreReachedError
        return dev_score

    task.evaluate_dev = evaluate_dev
    try:
        train(model, task, settings)
    except TargetScoreReachedError:
        return stopwatch.curve[-1][0]
    return None


def compare_time_to_score(dataset, step_count):
    """Print how long glossflow takes to reach the best dev score of a Trainer that runs `step_count` steps.

    Both use the default backbone and all training pairs. Dev evaluation is excluded from both times.
    """
    (pairs, dev), stopwatch = read_train_and_dev(dataset), Stopwatch("Trainer")

    def evaluate_dev(*model_and_tokenizer):
        stopwatch.record_score(lambda: compute_sense_accuracy(dev, score_pairs(dev, *model_and_tokenizer)))

    callbacks = {step_count // 2: evaluate_dev, step_count: evaluate_dev, 0: lambda *_: stopwatch.restart()}
    train_with_trainer(pairs, TrainSettings().backbone, step_count, callbacks)
    trainer_seconds, best_score = max(stopwatch.curve, key=lambda point: point[1])
    glossflow_seconds = train_with_glossflow(pairs, dev, best_score)
    outcome = (
        f"after {glossflow_seconds:.0f} s, {trainer_seconds / glossflow_seconds:.1f} times sooner"
        if glossflow_seconds
        else "never"
    )
    print(f"Trainer's best is {best_score:.1f}, after {trainer_seconds:.0f} s. glossflow reaches it {outcome}.")
