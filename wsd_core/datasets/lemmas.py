"""Lemma identity: which headwords of a lexicon are one lemma, and which lemmas must share a split."""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from functools import cache

import pandas as pd

from wsd_core.languages.arabic import spelling
from wsd_core.languages.arabic.lemmatisers import get_arramooz_database_path
from wsd_core.languages.language import Language
from wsd_core.sources.citation import parse_citation_form
from wsd_core.tables import compute_membership_mask, compute_row_membership_mask, iterate_rows, map_unique_texts

# Repeated, because folding turns the first letters of ألوان into an article: الألوان must get the same key.
_ARABIC_ARTICLES = re.compile(r"(?<!\S)(?:ال(?=\S\S))+")
_ENGLISH_ARTICLE = re.compile("^(?:the|an?) ", re.IGNORECASE)
_INITIAL_HAMZA = re.compile(r"(?<!\S)(ال)?[أإآ]")
_MIN_UNMARKED_WORD_LENGTH = 5
_NUMBERED_HEADWORD = re.compile(r"(?P<word>[^\W\d_]{2,}) (?P<number>[1-9]|I{1,3}|IV|VI{0,3}|IX)")


def get_split_key(lemma: str, language: Language) -> str:
    """Return a key that is equal for the lemmas that must share a split, such as رأس and الرأس.

    It depends on `lemma` alone, so that an edit to the lexicon moves no other lemma.
    """
    lemma = language.normalise(lemma)
    if citation_form := parse_citation_form(lemma, "", language.code):
        lemma = citation_form.word
    key = language.compute_key(_ENGLISH_ARTICLE.sub("", lemma) if language.code == "en" else lemma)
    if language.code == "ar":
        key = _ARABIC_ARTICLES.sub("", key).replace("ئو", "ؤو")
    return key.replace(" ", "")


def get_split_keys(lemmas: pd.Series, language: Language) -> pd.Series:
    """Return `get_split_key` of each lemma."""
    # A fast path: most English lemmas equal their key.
    equals_key = lemmas.str.fullmatch("[a-z]+") & (language.code == "en")
    return lemmas.mask(~equals_key, map_unique_texts(lemmas[~equals_key], lambda lemma: get_split_key(lemma, language)))


def strip_homograph_numbers(rows: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Return `rows` with "seal 2" and "seal II" as "seal" in `headword`, `lemma` and `lemma_key`.

    An example must have the word, none may have the number after it, and the lexicon must have the word bare or with
    another number. A capitalised word is a name, as in "Henry II", except in German.
    """
    candidates = rows.loc[rows["headword"].str.contains(r" [1-9IVX]{1,4}$"), ["headword", "context_key"]]
    word_by_headword = {}
    headwords_by_word = defaultdict(set)
    for headword, context_keys in candidates.groupby("headword")["context_key"]:
        match = _NUMBERED_HEADWORD.fullmatch(str(headword))
        if not match or (match["word"] != match["word"].lower() and language.code != "de"):
            continue
        headwords_by_word[match["word"]].add(headword)
        word_pattern = rf"\b{re.escape(language.compute_key(match['word']))}\w{{0,3}}"
        number_pattern = rf"{word_pattern} ?(?:\d|(?:ii|iii|iv|v|vi|vii|viii|ix|{match['number'].lower()})\b)"
        has_word = any(re.search(rf"{word_pattern}\b", key) for key in context_keys)
        if has_word and not any(re.search(number_pattern, key) for key in context_keys):
            word_by_headword[headword] = match["word"]
    if not word_by_headword:
        return rows
    words = rows["headword"].map(word_by_headword).dropna()
    has_other_number = words.map(lambda word: len(headwords_by_word[word]) > 1)
    words = words[has_other_number | compute_membership_mask(words, rows["headword"])]
    rows = rows.copy()
    rows.loc[words.index, "headword"] = words
    rows.loc[words.index, "lemma"] = map_unique_texts(words, language.normalise_lemma)
    rows.loc[words.index, "lemma_key"] = map_unique_texts(rows.loc[words.index, "lemma"], language.compute_key)
    return rows


def strip_citation_markers(rows: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Return `rows` with "to paint" as "paint" in `headword`, `lemma` and `lemma_key`.

    Without a part of speech, the lexicon must have the bare word too, or an example that lacks the marker.
    """
    candidates = rows[rows["headword"].str.match(r"\(?[^ ]{1,4}[ )'’]")]
    forms = {
        index: form
        for index, headword, pos in iterate_rows(candidates[["headword", "pos"]].reset_index())
        if (form := parse_citation_form(headword, pos, language.code))
    }
    if not forms:
        return rows
    marked = rows.loc[list(forms)].join(pd.DataFrame(forms.values(), list(forms), ["word", "implied_pos", "is_idiom"]))
    marked["bare_lemma"] = map_unique_texts(marked["word"], language.normalise_lemma)
    lacks_marker = pd.Series(
        [bool(context) and key not in context for key, context in iterate_rows(marked[["lemma_key", "context_key"]])],
        index=marked.index,
    )
    has_bare_lemma = compute_membership_mask(marked["bare_lemma"], rows["lemma"])
    is_certain = ~marked["is_idiom"] & ((marked["pos"] != "") | has_bare_lemma | marked["headword"].str.startswith("("))
    marked = marked[is_certain | lacks_marker.groupby([marked["lemma"], marked["pos"]]).transform("any")]
    has_tagged_lemma = compute_membership_mask(marked["bare_lemma"], rows["lemma"][rows["pos"] != ""])
    rows = rows.copy()
    rows.loc[marked.index, "pos"] = marked["pos"].mask(has_tagged_lemma, marked["implied_pos"])
    rows.loc[marked.index, "headword"] = marked["word"]
    rows.loc[marked.index, "lemma"] = marked["bare_lemma"]
    rows.loc[marked.index, "lemma_key"] = map_unique_texts(marked["bare_lemma"], language.compute_key)
    return rows


def merge_spellings(rows: pd.DataFrame, language: Language) -> pd.DataFrame:
    """Return `rows` with each `lemma` that omits optional marks (اسد) replaced by the one that has them (أسد).

    If the lexicon has several marked spellings (آمن, أمن), the unmarked one stays a separate lemma.
    """
    lemmas = rows[["lemma", "lemma_key"]].drop_duplicates()
    lemmas = lemmas[lemmas["lemma_key"].duplicated(keep=False) & (lemmas["lemma_key"] != "")]
    spellings_by_folded = defaultdict(list)
    for lemma in lemmas["lemma"]:
        spellings_by_folded[language.fold(lemma)].append(lemma)
    candidates = {}
    for folded, spellings in spellings_by_folded.items():
        for lemma in spellings:
            marked = [other for other in spellings if _omits_marks(lemma, other, folded)]
            most_marked = [
                candidate for candidate in marked if not any(_omits_marks(candidate, other, folded) for other in marked)
            ]
            if len(most_marked) == 1:
                candidates[lemma] = most_marked[0]
    if not candidates:
        return rows
    entries_by_lemma = defaultdict(list)
    columns = ["lemma", "headword", "pos", "gloss_key", "context"]
    for lemma, *entry in iterate_rows(rows.loc[compute_membership_mask(rows["lemma"], lemmas["lemma"]), columns]):
        entries_by_lemma[lemma].append(entry)
    replacements = {
        unmarked: marked
        for unmarked, marked in candidates.items()
        if _is_same_word(unmarked, marked, entries_by_lemma, language)
    }
    lemma = map_unique_texts(rows["lemma"], lambda lemma: replacements.get(lemma, lemma))
    # As a form, the marked spelling is accepted in the examples of the unmarked headword.
    forms = rows["forms"].mask(lemma != rows["lemma"], (rows["forms"] + "|" + lemma).str.lstrip("|"))
    return rows.assign(lemma=lemma, forms=forms)


def _omits_marks(lemma: str, other: str, folded: str) -> bool:
    """Return True if `lemma` differs from `other`, and only where it has the folded letter."""
    if lemma == other or not len(lemma) == len(other) == len(folded):
        return False
    return all(letter in (marked, plain) for letter, marked, plain in zip(lemma, other, folded, strict=True))


def _is_same_word(unmarked: str, marked: str, entries_by_lemma: dict[str, list[list[str]]], language: Language) -> bool:
    """Return False if `unmarked` may be a different word from `marked`, as سال is from سأل."""
    headwords, tags, glosses, contexts = map(set, zip(*entries_by_lemma[unmarked], strict=True))
    marked_headwords, marked_tags, marked_glosses, _ = map(set, zip(*entries_by_lemma[marked], strict=True))
    if "" not in tags | marked_tags and tags.isdisjoint(marked_tags):
        return False
    if language.code != "ar":
        return True
    if all(_have_conflicting_vowels(first, second) for first in headwords for second in marked_headwords):
        return False
    # One shared gloss is weak evidence: dictionaries list كاس "cup" beside كاس "clothed".
    if glosses <= marked_glosses:
        return True
    # A final ya and alef maqsura often distinguish two words of one root, which occur in each other's examples.
    is_respelled = any(marked in text for text in contexts) and not any(unmarked in text for text in contexts)
    if is_respelled and not marked.endswith("ى"):
        return True
    differs_in_initial_hamza = _INITIAL_HAMZA.sub(r"\1ا", marked) == _INITIAL_HAMZA.sub(r"\1ا", unmarked)
    is_long = len(unmarked) >= _MIN_UNMARKED_WORD_LENGTH
    words = (unmarked, unmarked.removeprefix("ال"))
    return (differs_in_initial_hamza or is_long) and _load_arabic_words().isdisjoint(words)


def _have_conflicting_vowels(headword: str, other: str) -> bool:
    parsed, other_parsed = spelling.parse_word(headword), spelling.parse_word(other)
    return len(parsed.plain) == len(other_parsed.plain) and spelling.has_spelling_conflict(
        parsed._replace(plain=parsed.folded), other_parsed
    )


@cache
def _load_arabic_words() -> frozenset[str]:
    """Return Arramooz's nouns and verbs without diacritics."""
    query = "SELECT unvocalized FROM nouns UNION SELECT unvocalized FROM verbs"
    with closing(sqlite3.connect(f"{get_arramooz_database_path().as_uri()}?immutable=1", uri=True)) as database:
        return frozenset(word for (word,) in database.execute(query))


def fill_blank_pos(rows: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return `pos` with its blanks filled, and a mask of the blanks that fit several of their lemma's values.

    A blank takes the only part of speech of its lemma, or else the only one of its lemma and gloss.
    """
    pos, word_columns = rows["pos"], ["source", "lemma"]
    tagged = rows.loc[pos != "", [*word_columns, "gloss_key", "pos"]]
    if len(tagged) in (0, len(rows)):
        return pos, pd.Series(False, index=rows.index)
    for columns in (word_columns, [*word_columns, "gloss_key"]):
        unambiguous = tagged[[*columns, "pos"]].drop_duplicates().drop_duplicates(columns, keep=False)
        pos = pos.mask(pos == "", rows[columns].merge(unambiguous, on=columns, how="left")["pos"].fillna("").to_numpy())
    return pos, (pos == "") & compute_row_membership_mask(rows, tagged, word_columns)
