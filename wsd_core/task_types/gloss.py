"""The gloss task: is this gloss the sense of the target word in this context?"""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from wsd_core.datasets.pairs import DISPLAY_COLUMNS
from wsd_core.errors import InputError
from wsd_core.languages import get_language_without_lemmatiser
from wsd_core.models.backbone import Backbone
from wsd_core.settings import ParaphraseSettings, TrainSettings
from wsd_core.task_types import base
lazy from wsd_core.datasets.paraphrases import collect_texts
lazy from wsd_core.models.architectures import create_gloss_model, load_model
lazy from wsd_core.models.bi_encoder import BiEncoder
lazy from wsd_core.models.calibration import calibrate_gloss_model
lazy from wsd_core.models.compatibility import require_known_text
lazy from wsd_core.models.gloss_task import TRAINING_COLUMNS, GlossTask
lazy from wsd_core.prediction import Use
lazy from wsd_core.scoring import all_words, report
lazy from wsd_core.scoring.baselines import SystemPredictions
lazy from wsd_core.scoring.evaluate import evaluate_gloss_predictions, hash_training_texts
lazy from wsd_core.scoring.language_check import find_language_mismatch
lazy from wsd_core.scoring.metrics import is_ambiguous
lazy from wsd_core.scoring.outcomes import compute_outcomes
lazy from wsd_core.sheets.reading import read_sheet
lazy from wsd_core.sources.raganato import format_key_file
lazy from wsd_core.sources.uses_table import USES_LAYOUT
lazy from wsd_core.translate.round_trip import TextsByDirection, list_directions

_SPAN_COLUMNS = {"target_start": "target_start", "target_end": "target_end"}


class GlossTaskType:
    def __init__(self) -> None:
        self.name = "gloss"
        self.title = "Context-gloss pairs"
        self.label_meaning = (
            "`gloss` is the sense of the word `context[target_start:target_end]`. The rows of one `context_id` are "
            "that word's candidate senses, and a row's `methods` says how its target was found."
        )
        self.source_heading = "Lexicon"
        self.display_columns = DISPLAY_COLUMNS
        self.context_columns = ["context_id"]
        self.reject_columns = ["entry_id", "source_ref", "source_lemma", "source_gloss", "source_context"]
        self.exclusive_settings: tuple[str, ...] = (
            *("architecture", "pooling", "loss"),
            *("sense_prior", "examples_per_sense", "lemmas_per_step"),
        )

    def format_pair(self, pair: Any) -> tuple[str, str]:
        context = base.format_context(pair.context, pair.target_start, pair.target_end)
        return f"{base.format_lemma(pair)}: {context}", base.truncate_text(pair.gloss)

    def read_prediction_rows(
        self, path: Path, language: str, columns: Mapping[str, str] | None, sheet: str | None
    ) -> list[Use]:
        layout = replace(USES_LAYOUT, names={**USES_LAYOUT.names, **_SPAN_COLUMNS}).override_columns(columns or {})
        _, rows = read_sheet(path, layout, code_page=get_language_without_lemmatiser(language).code_page, sheet=sheet)
        return [
            Use(
                row.get_text("lemma"),
                row.get_text("context"),
                row.get_text("pos"),
                row.parse_span(*_SPAN_COLUMNS),
                row.number,
            )
            for row in rows
        ]

    def select_paraphrase_texts(self, read_table: base.TableReader, settings: ParaphraseSettings) -> TextsByDirection:
        texts = collect_texts(read_table("train", ["context", "gloss"]), settings)
        if not texts:
            raise InputError("The dataset's training split is empty, and only that split is paraphrased.")
        return dict.fromkeys(list_directions(str(settings.language), settings), texts)

    def prepare_training(
        self,
        read_table: base.TableReader,
        language: str,
        backbone: Backbone,
        settings: TrainSettings,
        create_progress: base.ProgressFactory,
    ) -> base.PreparedTraining:
        train, dev = read_table("train", TRAINING_COLUMNS), read_table("dev", TRAINING_COLUMNS)
        if not is_ambiguous(train).any():
            raise InputError("No word of the training set has two senses with examples, so there is nothing to learn.")
        if dev.empty:
            raise InputError(base.EMPTY_DEV_MESSAGE)
        model = create_gloss_model(backbone, settings, language)
        for column in ("context", "gloss"):
            require_known_text(model, train[column], backbone.name)
        baseline = BiEncoder.create_baseline(backbone, model.template).to(model.network.device)
        baseline_score = calibrate_gloss_model(baseline, dev, create_progress("dev pairs before training"))
        # Without an ambiguous word, the dev score is a pair accuracy and not a sense accuracy.
        has_choices = is_ambiguous(dev).any()

        def get_details(best_score: float) -> dict[str, Any]:
            before, after = (baseline_score, best_score) if has_choices else (None, None)
            return {"dev_sense_accuracy": {"before": before, "after": after}}

        return base.PreparedTraining(
            model=model,
            task=GlossTask(model, train, dev, settings, partial(create_progress, "dev pairs")),
            training_texts=hash_training_texts(train, get_language_without_lemmatiser(language)),
            baseline_threshold=baseline.get_calibration("threshold"),
            get_details=get_details,
        )

    def evaluate_model(self, inputs: base.ScoringInputs) -> base.Evaluation:
        test, language = inputs.test, get_language_without_lemmatiser(inputs.language)
        model = load_model(inputs.model_directory, inputs.device)
        baseline = BiEncoder.create_baseline(inputs.backbone, model.template).to(model.network.device)
        baseline.set_calibration(threshold=inputs.baseline_threshold)
        systems = {}
        for name, system, description in (("model", model, "model"), ("untrained", baseline, "untrained backbone")):
            scores = system.score(test, inputs.create_progress(f"pairs for the {description}"))
            systems[name] = SystemPredictions(scores, system.decide(scores))
        answers, train = systems["model"], inputs.read_table("train", ["sense_id", "label"])
        metrics = evaluate_gloss_predictions(
            test, systems, train=train, training_hashes=inputs.training_texts, language=language
        )
        metrics["language_mismatch"] = find_language_mismatch(inputs.model_language, [inputs.language], test["lemma"])
        text_files = {}
        if inputs.is_corpus:
            rankings = {name: system.scores for name, system in systems.items()} | {"first_sense": -test["sense_rank"]}
            keys = {name: all_words.select_top_keys(test, ranking) for name, ranking in rankings.items()}
            metrics["all_words"] = all_words.score_keys(all_words.get_sense_keys(test[test["label"]]), keys)
            text_files["answers.key.txt"] = format_key_file(keys["model"])
        text_files["report.html"] = report.render_gloss_report(
            metrics,
            inputs.facts | {"Model": _describe_model(inputs.model_settings)},
            inputs.notes,
            curves=inputs.learning_curves,
            errors=report.find_worst_errors(test, model.probabilities(test, answers.scores)),
            right_to_left=language.right_to_left,
        )
        predictions = test.assign(score=answers.scores, prediction=answers.decisions)
        return base.Evaluation(
            metrics=metrics, predictions=predictions, outcomes=compute_outcomes(test, *answers), text_files=text_files
        )


def _describe_model(settings: Mapping[str, Any]) -> str:
    architecture, loss = settings.get("architecture", "bi-encoder"), settings.get("loss", "senses")
    signal = f", signal {settings['signal']}" if settings.get("signal") else ""
    return f"{architecture}, trained on {loss}{signal}, seed {settings['seed']}"
