"""Reader for the Arramooz dictionary, whose definitions are free text.

A definition is a header and then numbered senses: `head [root] (note). 1."example" : gloss. "example". 2....`
Glosses under one number are one sense. Paired as two, each would be a false label for the other's example.
"""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path

from wsd_core.errors import InputError
from wsd_core.languages.arabic.lemmatisers import get_arramooz_database_path
from wsd_core.languages.arabic.spelling import normalise
from wsd_core.languages.language import ARABIC_MARKS, INVISIBLE, Language
from wsd_core.settings import SourceSettings
from wsd_core.sources.entries import Credit, Defect, Entry, Lexicon

_CREDIT = Credit(
    name="arramooz",
    licence="GPL-3.0 (Arramooz, by Taha Zerrouki)",
    note="Arramooz is easier and narrower than ArabGlossBERT's data: it has no verbs, most contexts are short "
    "phrases, and a true gloss often repeats a word of its context. Scores on the two are not comparable.",
)
_MARKS = f"[{ARABIC_MARKS}]*"
_LETTER = re.compile("[ء-غف-ي]")


def _compile_with_diacritics(pattern: str) -> re.Pattern[str]:
    """Compile a pattern in which any Arabic letter may carry diacritics."""
    return re.compile(_LETTER.sub(rf"\g<0>{_MARKS}", pattern))


_WORD_CHARACTER = rf"[\u0621-\u064a{ARABIC_MARKS}]"
_BULLET = re.compile(rf"[{INVISIBLE}¨¤]|(?<![A-Za-z])[lo](?![A-Za-z])")
_SENSE_NUMBER = re.compile(r"(?<![\d=×])(?<!\d[.,])([1-9]\d?) ?(?:\.(?!\d)|(?=\"[^\s.:،]))")
_SUBSENSE_LETTER = _compile_with_diacritics(r"(?<=[\s.:])(?:أ|ب|ج|د|ه)\s*\.\s*(?=\")")
_FORM_LABEL = rf"(?<!{_WORD_CHARACTER})(?:جج|ج|ح|مؤنث|مؤ|مذ|مف)\s*[:.]"
_FORMS = rf"(?:(?!{_FORM_LABEL})[^.:\"(\[])*"
_HEADER = _compile_with_diacritics(
    r"(?:[\s.،-]+"
    r"|\[[^\]\"]*(?:\]|$)"  # the root
    r"|\([^)\"]*(?:\)|$|(?=\"))"  # a grammar note or a field
    rf"|{_FORM_LABEL}{_FORMS}|جمع {_WORD_CHARACTER}+\s*\."  # the plural, the feminine or the singular
    rf"|{_WORD_CHARACTER}+(?: {_WORD_CHARACTER}+)?\s*(?:،[^-.:\"]{{0,30}})?-{_FORMS}"  # the headword, twice
    r"|ة(?=[\s.(\[])"
    r")*"
)
# Verses have no quotation marks: scripture after its sura and number, poetry with * between its halves.
_SCRIPTURE = _compile_with_diacritics(
    rf"(?:آل )?{_WORD_CHARACTER}+\s*آية\s*\d[\d\s،(]*([^\"()]*?)[\s.]*(\(?\s*قرآن\s*\)|(?=\")|$)"
)
_VERSE_OR_HADITH = _compile_with_diacritics(
    r"(?:^|(?<=[.\")]))([^.\"():]+?\*[^.\"():]+|[^.\"():]+(?=[\s.]*\(\s*(?:حديث|قرآن)\s*\)))"
)
_GLOSS_INTRODUCER = re.compile(r"[\s.]*(?:\([^)]*\)[\s.]*)*:[\s:.]*")
# The first full stop outside brackets that is neither an ellipsis nor the abbreviation of "see".
_FIRST_SENTENCE = _compile_with_diacritics(
    rf"(?:\([^()]*\)|\.\.+(?=\s*[^\s.])|(?<!{_WORD_CHARACTER})ن\s*\.|(?<=\d)\.(?=\d)|[^.])*"
)
_LEADING_THAT_IS = re.compile("^أَ?يْ?\\s+")
_COMPLETE_ENDING = re.compile(r"(?:[.!؟]|\([^()]*\))\s*$")


@dataclass
class Sense:
    glosses: list[str] = field(default_factory=list)
    examples: list[str] = field(default_factory=list)
    is_gloss_truncated: bool = False
    truncated_example: str = ""
    unparsed_text: str = ""


def get_default_path() -> str:
    return str(get_arramooz_database_path())


def read(path: Path, source: SourceSettings, language: Language | None) -> Lexicon:
    return Lexicon(_read_entries(path), _CREDIT)


def _read_entries(path: Path) -> Iterator[Entry]:
    query = "SELECT id, vocalized, broken_plural, definition FROM nouns WHERE trim(definition) != '' ORDER BY id"
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?immutable=1", uri=True)) as database:
            rows = database.execute(query).fetchall()
    except sqlite3.DatabaseError as error:
        raise InputError(f"{path.name} is not an Arramooz database: {error}.") from error
    for row_id, lemma, plurals, definition in rows:
        forms = _format_irregular_forms(lemma, plurals or "")
        for number, sense in enumerate(parse_definition(definition), start=1):
            base_entry = Entry(f"{row_id}.{number}", lemma, "NOUN", "؛ ".join(sense.glosses), forms=forms)
            yield from _generate_sense_entries(base_entry, sense)


def _format_irregular_forms(lemma: str, plurals: str) -> str:
    forms = [form for form in plurals.split(";") if form and ":" not in form]
    if lemma.endswith("\u0650ي"):  # A defective noun drops this ya when it is indefinite: قاضي, قاض.
        forms.append(lemma[:-2])
    # One definition covers a headword's feminine, and the words that differ from it in their vowels alone.
    unvocalised = normalise(lemma)
    forms += [unvocalised] if unvocalised.endswith("ة") else [unvocalised, unvocalised + "ة"]
    return "|".join(forms)


def _generate_sense_entries(base_entry: Entry, sense: Sense) -> Iterator[Entry]:
    if sense.is_gloss_truncated:
        base_entry = base_entry._replace(defect=Defect.GLOSS_CUT_OFF)
    yield from (base_entry._replace(source_context=example) for example in sense.examples)
    if sense.truncated_example:
        yield base_entry._replace(source_context=sense.truncated_example, defect=Defect.CONTEXT_CUT_OFF)
    if sense.unparsed_text:
        yield base_entry._replace(source_gloss=sense.unparsed_text, defect=Defect.UNREADABLE)
    if not sense.examples and (sense.glosses or not (sense.truncated_example or sense.unparsed_text)):
        yield base_entry


def parse_definition(definition: str) -> list[Sense]:
    text = definition.strip()
    if text.startswith('"'):  # The database keeps the quoting of the CSV file that it was made from.
        text = text[1:].removesuffix('"').replace('""', '"')
    text = _SUBSENSE_LETTER.sub(".", _BULLET.sub(" ", text)).strip()
    blocks = _split_numbered_blocks(text)
    is_truncated = not _COMPLETE_ENDING.search(text)
    senses = [_parse_sense(block, is_truncated=is_truncated and block is blocks[-1]) for block in blocks]
    return [sense for sense in senses if sense != Sense()] or [Sense()]


def _split_numbered_blocks(text: str) -> list[str]:
    """Return the text of each numbered sense in `text`, without the definition's header."""
    starts, ends, previous_number = [0], [], 0
    for match in _SENSE_NUMBER.finditer(text):
        # Numbers are sometimes skipped or repeated, but one far out of sequence is part of a gloss.
        if abs(int(match[1]) - previous_number) <= 3:
            ends.append(match.start())
            starts.append(match.end())
            previous_number = int(match[1])
    first_block, *numbered_blocks = (text[start:end] for start, end in zip(starts, [*ends, len(text)], strict=True))
    first_block = _HEADER.sub("", first_block, count=1)
    # Words before sense 1 are a note on usage; before sense 2 they are a sense that lost its number.
    is_note = bool(numbered_blocks) and '"' not in first_block and text[ends[0]] == "1"
    return numbered_blocks if is_note else [first_block, *numbered_blocks]


def _parse_sense(block: str, *, is_truncated: bool) -> Sense:
    segments = _split_at_quotes(block, is_truncated=is_truncated)
    sense = Sense()
    for index, segment in enumerate(segments):
        is_last = index == len(segments) - 1
        if index % 2 == 0:
            gloss, has_full_stop = _extract_gloss(segment, is_sense_start=index == 0)
            if gloss and gloss not in sense.glosses:
                sense.glosses.append(gloss)
                sense.is_gloss_truncated = is_truncated and is_last and not has_full_stop
            if gloss and not (has_full_stop or is_last or _is_followed_by_example(segments, index)):
                # The quotation is part of the gloss, as in: the opposite of "X". It is not an example of this sense.
                sense.glosses.pop()
                sense.unparsed_text = '"'.join(segments[index:]).strip()
                break
        elif is_last and is_truncated:
            sense.truncated_example = segment.strip()
        elif is_last or _GLOSS_INTRODUCER.match(segment):
            sense.unparsed_text = segment.strip()
            break
        elif _LETTER.search(segment):
            sense.examples.append(segment.strip())
    sense.is_gloss_truncated |= is_truncated and bool(sense.examples) and not sense.glosses
    return sense


def _split_at_quotes(block: str, *, is_truncated: bool) -> list[str]:
    """Split `block` at quotation marks. Segments at odd indices are quoted examples."""
    segments = block.split('"')
    if len(segments) > 1 and _LETTER.search(segments[0]) and _GLOSS_INTRODUCER.match(segments[1]):
        segments.insert(0, "")  # The first example lost its opening mark.
    if len(segments) % 2 == 0 and not is_truncated and len(segments) > 3 and segments[3].startswith("."):
        segments[2:4] = [segments[2] + segments[3]]  # A stray mark closes the first gloss.
    quoted_segments: list[str] = []
    for index, segment in enumerate(segments):
        quoted_segments += (
            [segment] if index % 2 else _quote_verses(segment, is_truncated and index == len(segments) - 1).split('"')
        )
    return quoted_segments


def _quote_verses(text: str, is_truncated: bool) -> str:
    def quote_scripture(match: re.Match[str]) -> str:
        return f'."{match[1]}' + ("" if is_truncated and not match[2] else '"')

    def quote_verse_or_hadith(match: re.Match[str]) -> str:
        return f'"{match[1]}' + ("" if is_truncated and match.end() == len(match.string) else '"')

    quoted_text, verse_count = _SCRIPTURE.subn(quote_scripture, text)
    return quoted_text if verse_count else _VERSE_OR_HADITH.sub(quote_verse_or_hadith, text)


def _extract_gloss(segment: str, *, is_sense_start: bool) -> tuple[str, bool]:
    """Return the gloss in the unquoted `segment` (or ""), and whether it ends in a full stop."""
    introducer = _GLOSS_INTRODUCER.match(segment)
    if not (introducer or is_sense_start):
        return "", False
    text = segment[introducer.end() :] if introducer else segment.lstrip(" .")
    remainder = _FIRST_SENTENCE.sub("", text, count=1)
    sentence = _LEADING_THAT_IS.sub("", text.removesuffix(remainder).strip(" :"))
    is_gloss = _LETTER.search(re.sub(r"\([^)]*\)?", "", sentence))
    return sentence if is_gloss else "", bool(remainder)


def _is_followed_by_example(segments: list[str], index: int) -> bool:
    """Return True if the quotation after the unterminated gloss `segments[index]` is an example."""
    before, after = segments[index].rstrip(), "".join(segments[index + 2 : index + 3])
    ends_clause = bool(_GLOSS_INTRODUCER.match(after)) or not _LETTER.search(after)
    return before.endswith(":") or (before.endswith(("،", "؛")) and ends_clause)
