"""The clean step: normalises the texts, builds the sense inventory, and gives each rejected entry a reason."""

import operator
from collections.abc import Callable
from typing import NamedTuple

import pandas as pd

from wsd_core.datasets import debris, lemmas
from wsd_core.datasets.rejects import Reason, find_conflicting_examples, match_any_rule, partition_rejects
from wsd_core.errors import InputError
from wsd_core.hashing import compute_content_ids
from wsd_core.languages.language import Language
from wsd_core.settings import SPLITS, CleanSettings
from wsd_core.shards import map_unique_texts_in_workers
from wsd_core.sources.cells import MAX_PLACEHOLDER_LENGTH, extract_headword, is_placeholder, is_spreadsheet_error
from wsd_core.sources.entries import Defect
from wsd_core.tables import compute_membership_mask, compute_row_membership_mask, map_rows, map_unique_texts

_SENSE_COLUMNS = [
    *("sense_id", "lemma", "pos", "gloss", "gloss_key", "forms"),
    *("source", "source_ref", "source_lemma", "source_gloss"),
]


class CleanResult(NamedTuple):
    entries: pd.DataFrame
    """The kept entries. `context` is empty for a sense that has no example in the source."""
    senses: pd.DataFrame
    """Every sense with a valid gloss, even if all its examples are rejected."""
    rejects: pd.DataFrame


def clean(entries: pd.DataFrame, language: Language, settings: CleanSettings | None = None) -> CleanResult:
    """Normalise and filter `entries`. If they have several sources, those must be in order of preference."""
    settings = settings or CleanSettings()
    rows = _add_normalised_texts(entries.reset_index(drop=True), language, settings)
    for source in sorted(rows["source"].unique()):
        _require_script(rows["lemma"][rows["source"] == source], source, language)
    if settings.debris:
        rows = lemmas.strip_citation_markers(lemmas.strip_homograph_numbers(rows, language), language)
    rows = lemmas.merge_spellings(rows, language)
    rows["split_key"] = lemmas.get_split_keys(rows["lemma"], language)
    rows["pos"], has_ambiguous_pos = lemmas.fill_blank_pos(rows)
    rows["sense_id"] = compute_content_ids(rows[["lemma", "pos", "gloss_key"]])
    is_false = rows["defect"] == Defect.LABELLED_FALSE.value
    sense_rules = _evaluate_gloss_rules(rows, language, settings) | {
        Reason.AMBIGUOUS_POS: has_ambiguous_pos,
        Reason.GLOSS_OF_OTHER_LEMMA: _is_gloss_of_other_lemma(rows, is_false),
    }
    rows = _convert_false_only_senses(rows, is_false & ~match_any_rule(sense_rules))
    context_rules = _evaluate_context_rules(rows, language, settings)
    is_example = ~match_any_rule(sense_rules | context_rules) & (rows["context_key"] != "")
    sense_rules[Reason.LEMMA_IN_OTHER_SOURCE] = _find_secondary_source_rows(
        rows, ~match_any_rule(sense_rules), is_example
    )
    is_sense = ~match_any_rule(sense_rules)
    # False rows come last, so that the true rows alone decide the order of their senses.
    sense_ids = pd.concat([rows["sense_id"][is_sense & ~is_false], rows["sense_id"][is_sense & is_false]])
    senses = rows.loc[sense_ids.drop_duplicates().index, _SENSE_COLUMNS]
    senses["sense_rank"] = senses.groupby(["lemma", "pos"]).cumcount() + 1
    rules = sense_rules | context_rules
    is_rejected, keys = match_any_rule(rules), rows[["lemma", "pos", "context_key", "sense_id"]]
    is_conflicting = find_conflicting_examples(keys[~is_rejected], keys[is_rejected & is_sense & ~is_false])
    if is_false.any():
        # Two wordings that cleaning makes one sense may have opposite labels without a contradiction.
        pairs = rows[["lemma", "pos", "context_key", "source_gloss"]]
        is_conflicting |= compute_row_membership_mask(
            pairs[~is_rejected], pairs[is_false & (rows["context_key"] != "")], list(pairs.columns)
        )
    rules[Reason.CONFLICTING_LABEL] = is_conflicting.reindex(rows.index, fill_value=False)
    kept_rows, rejects = partition_rejects(rows, rules | {Reason.DUPLICATE: _find_duplicates(rows, is_rejected)})
    return CleanResult(kept_rows, senses, rejects)


def _add_normalised_texts(entries: pd.DataFrame, language: Language, settings: CleanSettings) -> pd.DataFrame:
    """Return `entries` with the normalised `lemma`, `gloss` and `context`, and their key columns."""

    def attach_key(text: str) -> tuple[str, str]:
        return text, language.compute_key(text)

    def normalise_lemma(text: str) -> tuple[str, str, str]:
        text = extract_headword(text) if settings.debris else text
        return text, *attach_key(language.normalise_lemma(text))

    def normalise_context(text: str) -> tuple[str, str]:
        text = language.normalise(text)
        return attach_key(debris.strip_marks(text) if settings.debris else text)

    def normalise_gloss(text: str) -> tuple[str, str]:
        text = language.normalise(text)
        return attach_key(debris.strip_marks(language.trailing_note.sub("", text)) if settings.debris else text)

    def map_to_columns(
        texts: pd.Series, transform: Callable[[str], tuple[str, ...]], *column_names: str
    ) -> pd.DataFrame:
        return map_unique_texts_in_workers(texts, transform, dict.fromkeys(column_names, "str"))

    rows = entries.join(map_to_columns(entries["source_lemma"], normalise_lemma, "headword", "lemma", "lemma_key"))
    glosses = rows["source_gloss"]
    if settings.debris and language.extract_definition:
        glosses = map_rows(rows[["source_gloss", "lemma"]], language.extract_definition)
    rows = rows.join(map_to_columns(glosses, normalise_gloss, "gloss", "gloss_key"))
    rows = rows.join(map_to_columns(rows["source_context"], normalise_context, "context", "context_key"))
    if settings.cut_off:
        rows = _replace_glosses(
            rows, rows["gloss"][_has_truncated_gloss(rows)].map(debris.drop_truncated_clause), language
        )
    rows["template_key"] = map_unique_texts(rows["template"], language.compute_source_key)
    return _remove_examples_from_glosses(rows, language) if settings.context_in_gloss else rows


def _replace_glosses(rows: pd.DataFrame, new_glosses: pd.Series, language: Language) -> pd.DataFrame:
    """Set `gloss` and `gloss_key` in place at the index of `new_glosses`, and return `rows`."""
    if not new_glosses.empty:
        rows.loc[new_glosses.index, "gloss"], rows.loc[new_glosses.index, "gloss_key"] = (
            new_glosses,
            new_glosses.map(language.compute_key),
        )
    return rows


def _require_script(source_lemmas: pd.Series, source: str, language: Language) -> None:
    """Raise InputError if most of `source_lemmas` have no letter in the script of `language`."""
    nonempty_lemmas = source_lemmas[source_lemmas != ""]
    foreign_lemmas = nonempty_lemmas[
        map_unique_texts(nonempty_lemmas, lambda lemma: not language.letter.search(lemma), "bool")
    ]
    if 2 * len(foreign_lemmas) > len(nonempty_lemmas):
        raise InputError(
            f"The language is set to {language.code}, but most lemmas of {source}, such as "
            f"{foreign_lemmas.iloc[0]!r}, are not in its script. Check the language and the lemma column."
        )


def _is_gloss_of_other_lemma(rows: pd.DataFrame, is_false: pd.Series) -> pd.Series:
    """Mark the false rows whose gloss is true only for other lemmas, as with randomly drawn negatives."""
    if not is_false.any():
        return is_false
    true_rows = rows.loc[~is_false, ["lemma", "pos", "gloss_key"]]
    is_gloss_of_lemma = compute_row_membership_mask(rows, true_rows, list(true_rows.columns))
    return is_false & compute_membership_mask(rows["gloss_key"], true_rows["gloss_key"]) & ~is_gloss_of_lemma


def _convert_false_only_senses(rows: pd.DataFrame, is_false: pd.Series) -> pd.DataFrame:
    """Turn the first row of each sense that has only false rows into an entry without an example."""
    if is_false.any():
        is_false_only = is_false & ~compute_membership_mask(rows["sense_id"], rows["sense_id"][~is_false])
        first_rows = rows["sense_id"][is_false_only].drop_duplicates().index
        rows.loc[first_rows, ["source_context", "context", "context_key", "template", "template_key", "defect"]] = ""
    return rows


def _find_secondary_source_rows(rows: pd.DataFrame, is_sense: pd.Series, is_example: pd.Series) -> pd.Series:
    """Return a mask of the rows that are not from their lemma's best source: the one with most exemplified senses.

    With two sources for one lemma, two wordings of one sense would form a false pair.
    """
    if rows["source"].nunique() == 1:
        return pd.Series(False, index=rows.index)
    columns = ["lemma", "source"]
    sense_rows = rows.loc[is_sense, columns].assign(sense=rows["sense_id"].where(is_example))
    sense_counts = (
        sense_rows.groupby(columns, sort=False)["sense"].nunique().sort_values(ascending=False, kind="stable")
    )
    return ~compute_row_membership_mask(rows, sense_counts.reset_index().drop_duplicates("lemma"), columns)


def _find_duplicates(rows: pd.DataFrame, is_rejected: pd.Series) -> pd.Series:
    """Return a mask of the redundant entries. It is independent of row order, so review decisions stay valid."""
    text_columns = ["source_context", "source_gloss", "source_lemma"]
    has_duplicate = rows[["sense_id", "context_key"]].duplicated(keep=False) & ~is_rejected
    duplicates = rows.loc[has_duplicate, ["sense_id", "context_key", *text_columns]]
    # Prefer the copy that the source assigns to test or dev.
    priority = {name: -index for index, name in enumerate(("", *SPLITS))}
    duplicates["priority"] = rows["given_split"][has_duplicate].map(priority)
    is_redundant = duplicates.sort_values(["priority", *text_columns], kind="stable").duplicated(
        ["sense_id", "context_key"]
    )
    return is_redundant.reindex(rows.index, fill_value=False)


def _has_truncated_gloss(rows: pd.DataFrame) -> pd.Series:
    return rows["defect"] == Defect.GLOSS_CUT_OFF.value


def _has_context_in_gloss(rows: pd.DataFrame) -> pd.Series:
    examples = rows.loc[rows["context_key"] != "", ["gloss_key", "context_key"]]
    return map_rows(examples, operator.contains, "bool").reindex(rows.index, fill_value=False)


def _remove_examples_from_glosses(rows: pd.DataFrame, language: Language) -> pd.DataFrame:
    examples_by_gloss = (
        rows.loc[_has_context_in_gloss(rows), ["gloss", "context_key"]].groupby("gloss")["context_key"].agg(set)
    )
    new_glosses = {
        gloss: debris.remove_example_clauses(str(gloss), examples, language)
        for gloss, examples in examples_by_gloss.items()
    }
    return _replace_glosses(
        rows,
        rows["gloss"][compute_membership_mask(rows["gloss"], examples_by_gloss.index.to_series())].map(new_glosses),
        language,
    )


def _evaluate_gloss_rules(rows: pd.DataFrame, language: Language, settings: CleanSettings) -> dict[Reason, pd.Series]:
    """Return the mask of each reason for rejecting a sense, in order of precedence."""
    has_empty_gloss = rows["gloss_key"] == ""
    is_cross_reference = map_unique_texts(
        rows["gloss"], lambda gloss: bool(language.cross_reference.fullmatch(gloss)), "bool"
    )
    candidates = rows.loc[rows["gloss_key"].str[:1] == rows["lemma_key"].str[:1], ["gloss_key", "lemma_key"]]
    repeats_lemma = map_rows(candidates, _is_lemma_repetition, "bool").reindex(rows.index, fill_value=False)
    return {
        Reason.UNREADABLE: rows["defect"] == Defect.UNREADABLE.value,
        Reason.NOT_LEXICALIZED: rows["defect"] == Defect.NOT_LEXICALIZED.value,
        Reason.EMPTY_LEMMA: rows["lemma_key"] == "",
        Reason.GLOSS_CUT_OFF: has_empty_gloss & _has_truncated_gloss(rows),
        Reason.CONTEXT_CUT_OFF: (rows["defect"] == Defect.CONTEXT_CUT_OFF.value) & settings.cut_off,
        Reason.PLACEHOLDER: _test_short_texts(rows["source_gloss"], is_placeholder)
        | _test_short_texts(rows["source_lemma"], is_spreadsheet_error),
        Reason.EMPTY_GLOSS: has_empty_gloss,
        Reason.SEVERAL_SENSES: rows["defect"] == Defect.SEVERAL_SENSES.value,
        Reason.GLOSS_REPEATS_LEMMA: repeats_lemma & settings.gloss_repeats_lemma,
        Reason.CROSS_REFERENCE: is_cross_reference & settings.cross_reference,
    }


def _test_short_texts(texts: pd.Series, predicate: Callable[[str], bool]) -> pd.Series:
    """Return `predicate` of each text that starts with "=" or is within MAX_PLACEHOLDER_LENGTH, and else False."""
    short_texts = texts[(texts.str.len() <= MAX_PLACEHOLDER_LENGTH) | texts.str.startswith("=")]
    return map_unique_texts(short_texts, predicate, "bool").reindex(texts.index, fill_value=False)


def _is_lemma_repetition(gloss: str, lemma: str) -> bool:
    """Return True if `gloss` consists only of repetitions of `lemma` and homograph numbers."""
    return gloss.startswith(lemma) and not gloss.replace(lemma, "").strip(" 123")


def _evaluate_context_rules(rows: pd.DataFrame, language: Language, settings: CleanSettings) -> dict[Reason, pd.Series]:
    """Return the mask of each reason for rejecting an example but not its sense, in order of precedence."""
    context_keys = rows["context_key"]
    is_one_word = (context_keys != "") & (~context_keys.str.contains(" ") | (context_keys == rows["lemma_key"]))
    is_note = pd.Series(False, index=rows.index)
    if settings.not_an_example and language.is_invalid_example:
        is_note = map_rows(rows[["source_gloss", "source_context"]], language.is_invalid_example, "bool")
    return {
        Reason.LABELLED_FALSE: rows["defect"] == Defect.LABELLED_FALSE.value,
        Reason.AMBIGUOUS_SLOT: rows["defect"] == Defect.AMBIGUOUS_SLOT.value,
        Reason.EMPTY_CONTEXT: (context_keys == "") & (rows["source_context"] != ""),
        Reason.NOT_AN_EXAMPLE: is_note | _test_short_texts(rows["source_context"], is_placeholder),
        Reason.ONE_WORD_CONTEXT: is_one_word & settings.one_word_context,
        Reason.CONTEXT_IN_GLOSS: _has_context_in_gloss(rows) & settings.context_in_gloss,
    }
