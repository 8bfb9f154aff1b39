"""Turn a dictionary into a word-sense dataset and a fine-tuned, scored model.

    import glossflow

    result = glossflow.run("words.csv", language="en")
    glossflow.load_dataset(result.dataset).train
    glossflow.load_model(result.model).predict("We sat on the bank.", lemma="bank")

Each name is imported on first use, so importing this package loads no other library.
"""

lazy from flows.align import align, align_file
lazy from flows.api import build, estimate, paraphrase, predict_on_workers, run, score, train
lazy from flows.compare_uses import compare_file, compare_uses
lazy from flows.datasets import diff, export
lazy from flows.loaded_outputs import Dataset, Model, load_dataset, load_model
lazy from flows.paraphrase import ParaphraseResult, paraphrase_file, paraphrase_texts
lazy from flows.predict import open_predictor, predict, predict_file
lazy from flows.result import Result, Trial, UnfinishedError
lazy from flows.review import export_sheet, import_sheet
lazy from flows.scores import ModelComparison, compare, score_answers
lazy from glossflow._version import __version__
lazy from wsd_core.align.combine import Alignment
lazy from wsd_core.errors import (
    AuditError,
    BudgetError,
    DownloadError,
    GlossflowError,
    InputError,
    TranslatorError,
)
lazy from wsd_core.prediction import Prediction, RankedSense, Use
lazy from wsd_core.wic.prediction import Comparison

__all__ = [
    "Alignment",
    "AuditError",
    "BudgetError",
    "Comparison",
    "Dataset",
    "DownloadError",
    "GlossflowError",
    "InputError",
    "Model",
    "ModelComparison",
    "ParaphraseResult",
    "Prediction",
    "RankedSense",
    "Result",
    "TranslatorError",
    "Trial",
    "UnfinishedError",
    "Use",
    "__version__",
    "align",
    "align_file",
    "build",
    "compare",
    "compare_file",
    "compare_uses",
    "diff",
    "estimate",
    "export",
    "export_sheet",
    "import_sheet",
    "load_dataset",
    "load_model",
    "open_predictor",
    "paraphrase",
    "paraphrase_file",
    "paraphrase_texts",
    "predict",
    "predict_file",
    "predict_on_workers",
    "run",
    "score",
    "score_answers",
    "train",
]
