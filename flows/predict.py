"""Rank a word's senses with a gloss model. These calls need no Prefect and no workspace."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from flows.locations import Location, OutputLocation, resolve_output_location
from flows.recipes.plan import validate_device
from storage.files import open_local_copy, resolve_location
from storage.output import open_dataset, open_model
from tasks.prediction import create_predictor
from wsd_core.prediction import Prediction, Predictor, Use
from wsd_core.task_types import GLOSS


def open_predictor(
    model: OutputLocation,
    *,
    lexicon: OutputLocation | None = None,
    database: Location | None = None,
    device: str = "auto",
) -> Predictor:
    """Open `model` for repeated prediction.

    Args:
        model: A model, its directory, or the path of its stable name.
        lexicon: A dataset, whose senses are ranked in place of the model's own.
        database: A database file, with which the lemmatiser camel finds the target word.
        device: "auto", "cpu" or "cuda".
    """
    validate_device(device)
    model_output = open_model(resolve_output_location(model))
    lexicon_output = open_dataset(resolve_output_location(lexicon)) if lexicon else model_output
    return create_predictor(model_output, lexicon_output, resolve_location(database) if database else None, device)


def predict(
    model: OutputLocation,
    sentence: str,
    *,
    lemma: str,
    pos: str = "",
    span: tuple[int, int] | None = None,
    lexicon: OutputLocation | None = None,
    database: Location | None = None,
    device: str = "auto",
) -> Prediction:
    """Return the senses of `lemma` in `sentence`, the likeliest first. If there are none, `message` says why.

    `pos` restricts the senses, and `span` gives the target's offsets. The rest is as in `open_predictor`.
    """
    predictor = open_predictor(model, lexicon=lexicon, database=database, device=device)
    return predict_sentence(predictor, sentence, lemma, pos, span)


def predict_file(
    model: OutputLocation,
    file: Location,
    *,
    columns: Mapping[str, str] | None = None,
    sheet: str | None = None,
    lexicon: OutputLocation | None = None,
    database: Location | None = None,
    device: str = "auto",
) -> Iterator[Prediction]:
    """Yield a prediction for each row of the table `file`, in order. A bad row raises before the first result."""
    predictor = open_predictor(model, lexicon=lexicon, database=database, device=device)
    return predict_table(predictor, file, columns, sheet)


def predict_sentence(
    predictor: Predictor, sentence: str, lemma: str, pos: str, span: tuple[int, int] | None
) -> Prediction:
    """Return one prediction. For an unknown `lemma`, its message suggests similar ones."""
    [prediction] = predictor.predict([Use(lemma, sentence, pos, span)])
    similar = predictor.find_similar_lemmas(prediction.lemma) if prediction.verdict == "unknown_lemma" else []
    if similar and not pos:
        return replace(prediction, message=f"{prediction.message} Did you mean {' or '.join(map(repr, similar))}?")
    return prediction


def predict_table(
    predictor: Predictor, file: Location, columns: Mapping[str, str] | None, sheet: str | None
) -> Iterator[Prediction]:
    with open_local_copy(resolve_location(file)) as path:
        uses = GLOSS.read_prediction_rows(path, predictor.language.code, columns, sheet)
    return predictor.predict(uses)
