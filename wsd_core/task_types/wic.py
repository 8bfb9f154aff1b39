"""The word-in-context task: has the target word one sense in these two contexts?"""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from wsd_core.datasets.rejects import Reason
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.models.backbone import Backbone
from wsd_core.settings import SPLITS, ParaphraseSettings, SourceSettings, TrainSettings
from wsd_core.task_types import base
from wsd_core.wic.pairs import DISPLAY_COLUMNS, Pair, build_pair_table, find_misplaced_targets
from wsd_core.wic.uses import concat_contexts
lazy from wsd_core.models.architectures import create_wic_model, load_wic_model
lazy from wsd_core.models.compatibility import require_known_text
lazy from wsd_core.models.cosine import CosineModel
lazy from wsd_core.models.wic_task import WicTask, calibrate_wic_model
lazy from wsd_core.scoring import report, wic
lazy from wsd_core.scoring.language_check import find_language_mismatch
lazy from wsd_core.sources import mcl_wic, wic_table
lazy from wsd_core.translate.round_trip import TextsByDirection
lazy from wsd_core.wic.lexnames import add_method_columns
lazy from wsd_core.wic.paraphrases import collect_texts


class WicTaskType:
    def __init__(self) -> None:
        self.name = "wic"
        self.title = "Word-in-context pairs"
        self.label_meaning = "lemma has one sense in `context1[start1:end1]` and `context2[start2:end2]`."
        self.source_heading = "Data"
        self.display_columns = DISPLAY_COLUMNS
        self.context_columns = ["lemma", "context1"]
        self.reject_columns = ["pair_id", "pair_id", "lemma", "context1", "context2"]
        self.exclusive_settings: tuple[str, ...] = ("method", "word_vectors", "target_vector", "stop_by")

    def format_pair(self, pair: Any) -> tuple[str, str]:
        first = base.format_context(pair.context1, pair.start1, pair.end1)
        return f"{base.format_lemma(pair)}: {first}", base.format_context(pair.context2, pair.start2, pair.end2)

    def read_prediction_rows(
        self, path: Path, language: str, columns: Mapping[str, str] | None, sheet: str | None
    ) -> list[Pair]:
        if path.suffix.lower() == ".data":
            pairs = list(mcl_wic.read_test_file([path], language))
            misplaced = find_misplaced_targets(build_pair_table(pairs, path.name))
            return [
                pair._replace(reason=Reason.SPAN_OFF_LEMMA) if is_misplaced else pair
                for pair, is_misplaced in zip(pairs, misplaced, strict=True)
            ]
        source = SourceSettings(path=str(path), columns={"label": "", "split": "", **(columns or {})}, sheet=sheet)
        return list(wic_table.read_pairs(path, source, language_of(language), keeps_markup=True))

    def select_paraphrase_texts(self, read_table: base.TableReader, settings: ParaphraseSettings) -> TextsByDirection:
        columns = ["context1", "context2", "language1", "language2"]
        pairs = pd.concat((read_table(split, columns) for split in SPLITS), ignore_index=True)
        return collect_texts(pairs, settings)

    def prepare_training(
        self,
        read_table: base.TableReader,
        language: str,
        backbone: Backbone,
        settings: TrainSettings,
        create_progress: base.ProgressFactory,
    ) -> base.PreparedTraining:
        method = settings.method or "cosine"
        train, dev = (add_method_columns(read_table(split, None), method) for split in ("train", "dev"))
        if train["label"].nunique() < 2:
            raise InputError("The training set needs both true and false pairs, so there is nothing to learn.")
        if dev.empty:
            raise InputError(base.EMPTY_DEV_MESSAGE)
        model = create_wic_model(backbone, settings, language)
        require_known_text(model, concat_contexts(train), backbone.name)
        # A cosine model starts as its untrained backbone, and keeps the frozen layers' output for later evaluations.
        is_cosine = method == "cosine"
        baseline = (
            model if is_cosine else CosineModel.create_baseline(backbone, model.template).to(model.network.device)
        )
        baseline_score = calibrate_wic_model(baseline, dev, create_progress("dev pairs before training"))[
            settings.stop_by
        ]
        return base.PreparedTraining(
            baseline_threshold=baseline.get_calibration("threshold"),
            model=model,
            task=WicTask(model, train, dev, settings, partial(create_progress, "dev pairs")),
            training_texts=wic.hash_training_texts(train),
            get_details=lambda _: {"method": method, "dev_score_before": baseline_score},
        )

    def evaluate_model(self, inputs: base.ScoringInputs) -> base.Evaluation:
        test, method = inputs.test.astype({"label": "boolean"}), inputs.model_settings["method"]
        model = load_wic_model(inputs.model_directory, inputs.device)
        scores = model.compute_raw_scores(
            add_method_columns(test, method), inputs.create_progress("pairs for the model")
        )
        decisions, has_label = {"model": model.decide(scores)}, test["label"].notna()
        if has_label.any():
            baseline = CosineModel.create_baseline(inputs.backbone, model.template).to(model.network.device)
            baseline.set_calibration(threshold=inputs.baseline_threshold)
            baseline_scores = baseline.compute_raw_scores(test, inputs.create_progress("pairs for the backbone"))
            decisions["untrained"] = baseline.decide(baseline_scores)
        metrics = wic.evaluate_wic_predictions(test, decisions, inputs.training_texts)
        languages = {*test["language1"], *test["language2"]}
        metrics["language_mismatch"] = find_language_mismatch(inputs.model_language, languages, test["lemma"])
        if inputs.counts["test"] == inputs.counts["pairs"]:  # Then every reject was meant for the test set.
            metrics["rejected"] = inputs.counts["rejected"]
        predictions = test.assign(score=scores, prediction=decisions["model"])
        text_files = {
            str(name): mcl_wic.format_submission(rows["pair_id"], rows["prediction"])
            for name, rows in predictions.groupby(predictions["pair_id"].map(mcl_wic.get_submission_filename))
        }
        text_files["report.html"] = report.render_wic_report(
            metrics,
            inputs.facts | {"Model": f"{method}, seed {inputs.model_settings['seed']}"},
            inputs.notes,
            curves=inputs.learning_curves,
            errors=wic.find_worst_errors(test, model.compute_pair_probabilities(scores)),
        )
        labelled = predictions[has_label]
        outcomes = wic.compute_outcomes(labelled, labelled["prediction"]) if has_label.any() else None
        return base.Evaluation(metrics=metrics, predictions=predictions, outcomes=outcomes, text_files=text_files)
