"""Prediction with a published model. The commands and the sharded flow share it."""

from collections.abc import Callable

import pandas as pd

from storage.files import open_local_copy
from storage.output import DatasetOutput, ModelOutput
from storage.tables import read_table
from wsd_core.errors import InputError
from wsd_core.languages import language_of
from wsd_core.prediction import Predictor
from wsd_core.settings import ParaphraseSettings
from wsd_core.task_types import WIC
from wsd_core.wic.pairs import Pair, build_pair_table
from wsd_core.wic.prediction import Comparison, build_comparisons
lazy from wsd_core.models.architectures import load_model, load_wic_model
lazy from wsd_core.models.gloss_model import GlossModel
lazy from wsd_core.models.pair_model import PairModel
lazy from wsd_core.translate.round_trip import RoundTrips
lazy from wsd_core.wic.lexnames import add_method_columns
lazy from wsd_core.wic.paraphrases import add_paraphrase_columns, collect_texts

ANSWERS_FILE = "answers.jsonl"


def create_predictor(
    model: ModelOutput, lexicon: DatasetOutput | ModelOutput, database: str | None, device: str
) -> Predictor:
    """`lexicon` is the model itself, or a dataset whose senses are ranked in place of the model's own."""
    if WIC in (model.task_type, lexicon.task_type):
        raise InputError("Ranking senses needs glosses, which word-in-context has not. It compares two sentences.")
    if "senses.parquet" not in lexicon.manifest.files:
        raise InputError(f"{model.folder} holds no lexicon. Name the directory of its dataset with --lexicon.")
    lemmatiser = lexicon.details.lemmatiser
    if database or lemmatiser == "camel":
        lemmatiser = "camel" if database else "default"

    def load_gloss_model() -> GlossModel:
        with open_local_copy(model.folder) as directory:
            return load_model(directory, device)

    language = language_of(lexicon.manifest.language, lemmatiser, database)
    return Predictor(read_table(lexicon, "senses"), language, load_gloss_model)


def load_wic_weights(model: ModelOutput, device: str) -> PairModel:
    with open_local_copy(model.folder) as directory:
        return load_wic_model(directory, device)


def compare_pairs(
    model: ModelOutput,
    pairs: list[Pair],
    device: str,
    trips: RoundTrips | None = None,
    settings: ParaphraseSettings | None = None,
    *,
    load_weights: Callable[[ModelOutput, str], PairModel] = load_wic_weights,
) -> list[Comparison]:
    """`trips` and `settings` paraphrase the pairs, for a model whose method reads paraphrases."""

    def compute_probabilities(rows: pd.DataFrame) -> pd.Series:
        if trips and settings:
            rows, _ = add_paraphrase_columns(rows, trips.paraphrase(collect_texts(rows, settings)), settings)
        rows = add_method_columns(rows, str(model.details.method))
        wic_model = load_weights(model, device)
        return wic_model.compute_pair_probabilities(wic_model.compute_raw_scores(rows))

    return build_comparisons(build_pair_table(pairs, "the input"), compute_probabilities)
