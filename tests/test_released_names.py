"""Every Python name, parameter and attribute that the manual of 0.5.0 shows is still defined in its own module."""

import importlib
import inspect

import pytest

RUN_OPTIONS = "language workspace overrides columns sheet refresh deployed"
MODEL_OPTIONS = "lexicon database device"
SETTINGS = ("Clean", "Align", "Pair", "Wic", "Train")
# For each module, its names, each with the parameters of a function or the attributes of a class.
RELEASED_NAMES = {
    "flows.api": {
        **dict.fromkeys(("build", "train", "run", "paraphrase", "estimate"), RUN_OPTIONS),
        "score": "model dataset gold workspace overrides refresh deployed",
        "predict_on_workers": "model file",
    },
    "flows.result": {"Result": "dataset model scores comparison trials counts", "UnfinishedError": "cause finished"},
    "flows.operations.deployments": {"deploy": "recipes workspace"},
    "flows.align": {"align_file": "file language method"},
    "flows.datasets": {"diff": "", "export": ""},
    "flows.review": {"export_sheet": "workspace limit sample seed", "import_sheet": "sheet workspace"},
    "flows.scores": {"compare": "", "score_answers": "answers data gold"},
    "flows.predict": {
        "predict": f"lemma pos span {MODEL_OPTIONS}",
        "predict_file": f"columns sheet {MODEL_OPTIONS}",
        "open_predictor": MODEL_OPTIONS,
    },
    "flows.paraphrase": dict.fromkeys(("paraphrase_texts", "paraphrase_file"), "overrides workspace dry_run"),
    "flows.compare_uses": {"compare_uses": "lemma", "compare_file": ""},
    "wsd_core.errors": {"GlossflowError": "", "InputError": ""},
    "wsd_core.settings": {
        "SplitSettings": "dev test",
        "SourceSettings": "format",
        "ParaphraseSettings": "translator secret",
        **{f"{section}Settings": "" for section in SETTINGS},
    },
    "wsd_core.align.combine": {"align": "pos method forms"},
    "wsd_core.datasets.audit": {"audit": ""},
    "wsd_core.datasets.pairs": {"make_pairs": ""},
    "wsd_core.datasets.clean": {"clean": ""},
    "wsd_core.datasets.targets": {"find_targets": ""},
    "wsd_core.datasets.split": {"split": ""},
    "wsd_core.sources": {"extract": "", "FORMATS": "", "Format": "read language"},
    "wsd_core.sources.entries": {
        "Credit": "name",
        "Entry": "source_ref source_lemma pos source_gloss source_context",
        "Lexicon": "entries credit language",
    },
    "wsd_core.sheets.reading": {"read_lines": "path code_page"},
    "wsd_core.languages": {"language_of": "lemmatiser database", "_WITH_RULES": ""},
    "wsd_core.languages.other": {"other": "code lemmatiser"},
    "wsd_core.languages.language": {"Language": "code_page fold grammar", "Grammar": "fit", "Fit": "SURE"},
    "wsd_core.prediction": {"Use": "lemma context pos span"},
    "wsd_core.models.architectures": {"load_model": "folder"},
    "wsd_core.models.bi_encoder": {"BiEncoder": "load score decide probabilities"},
    "wsd_core.models.training": {"train": "", "Task": ""},
    "wsd_core.shards": {"for_each_row": ""},
    "wsd_core.translate": {"TRANSLATORS": ""},
    "wsd_core.translate.service": {"Service": "ENDPOINT LIMITS KEY_VARIABLE request translations complaint"},
    "wsd_core.translate.translator": {"Translator": "", "Direction": "source target", "Limits": "texts size at_once"},
}


def list_members(value):
    if not callable(value):
        return set()
    if inspect.isfunction(value):
        return set(inspect.signature(value).parameters)
    annotations = (name for base in value.__mro__ for name in getattr(base, "__annotations__", ()))
    return {*dir(value), *annotations, *inspect.signature(value.__init__).parameters}


@pytest.mark.parametrize("module_name", RELEASED_NAMES)
def test_a_released_name_keeps_its_module_and_its_members(module_name):
    module = importlib.import_module(module_name)
    for name, members in RELEASED_NAMES[module_name].items():
        value = getattr(module, name)
        assert not callable(value) or value.__module__ == module_name, name
        assert set(members.split()) <= list_members(value), name
