"""Scores that load no model: a paired test of scored models, and the F1 of a file of answers."""

from pathlib import Path
from string import ascii_uppercase

from flows.locations import Location, OutputLocation, resolve_output_location
from flows.scoring_inputs import resolve_gloss_data
from storage.files import open_local_copy, resolve_location
from storage.output import open_scores
from storage.scores import read_scored
from wsd_core.errors import InputError
from wsd_core.notebook_html import join_fragments
from wsd_core.scoring import comparison
from wsd_core.scoring.all_words import AllWordsMetrics, score_keys
from wsd_core.settings import SourceSettings
from wsd_core.sources import raganato, wordnet
lazy from flows.summary_html import render_comparison, render_directories


class ModelComparison(list[comparison.SystemComparison]):
    """A list with one dictionary for each model: its `figures`, and its `gain` over the first model."""

    @property
    def directories(self) -> dict[str, str]:
        """The scores directory of each model, by its letter."""
        return {system["setting"]["name"]: system["setting"]["folder"] for system in self}

    def label_by_name(self) -> list[comparison.SystemComparison]:
        """Return copies whose `setting` has only the letter, since summary tables label a model by all settings."""
        return [{**system, "setting": {"name": system["setting"]["name"]}} for system in self]

    def __repr__(self) -> str:
        return f"<ModelComparison of {', '.join(self.directories)}>"

    def _repr_html_(self) -> str:
        return join_fragments(render_directories(self.directories), render_comparison(self.label_by_name()))


def compare(*folders: OutputLocation) -> ModelComparison:
    """Test whether models differ, given their scores on one test set. They are named A, B, and so on."""
    if not 2 <= len(folders) <= len(ascii_uppercase):
        raise InputError(f"Give from 2 to {len(ascii_uppercase)} scores directories to compare; got {len(folders)}.")
    outputs = [open_scores(resolve_output_location(location)) for location in folders]
    runs = [read_scored(output, {"name": letter}) for output, letter in zip(outputs, ascii_uppercase, strict=False)]
    systems = ModelComparison(comparison.compare_runs(runs))
    for system, output in zip(systems, outputs, strict=True):
        system["setting"]["folder"] = output.folder
    return systems


def score_answers(answers: Location, data: Location, *, gold: Location | None = None) -> dict[str, AllWordsMetrics]:
    """Return the precision, recall and F1 of `answers`, a file of sense keys, for each part of the benchmark.

    `data` is an all-words XML file, which is checked against its `gold` keys, or the file of gold keys alone.
    """
    with open_local_copy(resolve_location(answers)) as path:
        answer_keys = raganato.read_keys(path)
    gold_keys = _read_gold_keys(resolve_location(data), resolve_location(gold) if gold else None)
    if unknown_ids := answer_keys.keys() - gold_keys.keys():
        raise InputError(
            f"{len(unknown_ids):,} of the {len(answer_keys):,} answers, such as {min(unknown_ids)!r}, are for no "
            f"instance of {Path(data).name}, whose ids are like {min(gold_keys)!r}. "
            "Check that the files belong together."
        )
    parts = score_keys(gold_keys, {"answers": answer_keys})
    parts["all"]["unknown_keys"] = wordnet.find_unknown_keys(
        set().union(*answer_keys.values()) - set().union(*gold_keys.values())
    )
    return parts


def _read_gold_keys(data: str, gold: str | None) -> raganato.KeysByInstance:
    if not gold and data.lower().endswith(raganato.KEY_SUFFIXES):
        with open_local_copy(data) as keys_path:
            return raganato.read_keys(keys_path)
    source = resolve_gloss_data(data, gold)
    if not isinstance(source, SourceSettings):
        raise InputError(f"Answers are scored on an all-words XML file or its gold keys, and {data} is a dataset.")
    with open_local_copy(data) as text_path, open_local_copy(str(source.gold)) as keys_path:
        return {use.tag.instance: use.tag.keys for use in raganato.read_corpus(text_path, keys_path).uses}
