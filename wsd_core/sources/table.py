"""Reader for a custom lexicon: a table with one row per sense or example."""

from collections.abc import Iterator
from pathlib import Path

from wsd_core.align.combine import Verdict, align
from wsd_core.errors import InputError
from wsd_core.languages.language import Language
from wsd_core.settings import SourceSettings
from wsd_core.sheets.layout import Layout, normalise_name
from wsd_core.sheets.reading import Row, read_sheet
from wsd_core.sources import cells, numbering, slots
from wsd_core.sources.bilingual import strip_translations
from wsd_core.sources.citation import is_citation_marker, parse_citation_form
from wsd_core.sources.entries import MAX_TEXT_LENGTH, Credit, Defect, Entry, Lexicon
from wsd_core.sources.markup import strip_markup
from wsd_core.sources.quotations import clean_example, split_definition

MAX_SYNONYMS = 1_000
MAX_EXAMPLES = 100
_MAX_SLOT_FILLER_LENGTH = 200
LAYOUT = Layout(
    names={
        "lemma": "lemma word headword الكلمة المدخل اللفظ اللفظة المفردة",
        "gloss": "gloss definition def التعريف المعنى الشرح",
        "context": "context example ex المثال الأمثلة السياق الشاهد",
        "pos": "pos part-of-speech قسم-الكلام نوع-الكلمة",
        "kind": "النوع القسم الصنف",
        "label": "label",
        "split": "split",
    },
    fallback_names={
        "lemma": "term entry lemmata synonym المصطلح الكلمات المترادفات المرادفات",
        "gloss": "meaning explanation glosses التفسير الدلالة المعاني",
        "context": "sentence example-sentence usage usage-example الجملة الشواهد الاستعمال",
        "pos": "word-class upos",
    },
    required=("lemma", "gloss", "context"),
    repeatable=("context",),
)
_LABEL_ERROR_HINT = " If the column is not the pair's label, ignore it with --column label="
_SPLIT_BY_NAME = {
    name: split
    for split, names in {
        "train": "train training تدريب",
        "dev": "dev devel development val valid validation تطوير تحقق",
        "test": "test testing اختبار",
    }.items()
    for name in names.split()
}


def read(path: Path, source: SourceSettings, language: Language | None) -> Lexicon:
    code_page = language.code_page if language else None
    _, rows = read_sheet(path, LAYOUT.override_columns(source.columns), code_page=code_page, sheet=source.sheet)
    entries = (entry for row in rows if any(row.cells.values()) for entry in _read_row(row, language))
    return Lexicon(entries, Credit(name=path.stem))


def _read_row(row: Row, language: Language | None) -> Iterator[Entry]:
    is_false, split = "label" in row.cells and not _parse_label(row), parse_split(row)
    for entry in generate_entries(row, f"row {row.number}", _parse_pos(row), language):
        defect = Defect.LABELLED_FALSE if is_false and entry.defect != Defect.SEVERAL_SENSES else entry.defect
        yield entry._replace(defect=defect, given_split=split) if is_false or split else entry


def _parse_pos(row: Row) -> str:
    """A column called "kind" may hold a gender or a subject instead, which must not separate a lemma's senses."""
    kind = cells.normalise_pos(strip_markup(row.get_text("kind")))
    return cells.normalise_pos(strip_markup(row.get_text("pos"))) or (
        kind if kind in ("NOUN", "VERB", "ADJ", "ADV") else ""
    )


def parse_split(row: Row) -> str:
    name = row.get_text("split").strip()
    if not name:
        return ""
    if normalise_name(name) not in _SPLIT_BY_NAME:
        raise InputError(
            f"{row} has the split {name[:40]!r}. It must be train, dev or test. "
            "If the column means something else, leave it out with --column split="
        )
    return _SPLIT_BY_NAME[normalise_name(name)]


def _parse_label(row: Row) -> bool:
    # A footer row, such as a total, has no label, and is rejected for having no gloss.
    return not (row.get_text("label") or row.cells["gloss"]) or row.parse_boolean("label", _LABEL_ERROR_HINT)


def generate_entries(
    row: Row, reference: str, pos: str, language: Language | None, *, has_slots: bool = False
) -> Iterator[Entry]:
    """Yield an entry for each sense and synonym of `row`, with each example that may belong to it.

    Unless `has_slots` is True, a `_` or `~` is a slot only in an example that lacks the lemma.
    """
    if len(row.cells["gloss"]) > 1:
        raise InputError(f"{row} has a list of glosses. Put each sense and its examples in a separate row.")
    gloss = strip_markup(row.get_text("gloss")).strip()
    example_cells = [strip_markup(cell) for cell in cells.unpack_list(row.cells["context"])]
    parser = _RowParser(row, reference, pos, language, example_cells, has_slots=has_slots)
    senses = numbering.split_senses(gloss) or numbering.split_parallel_senses(gloss, example_cells)
    if not senses:
        yield from parser.generate_sense_entries(
            numbering.strip_sense_number(gloss, parser.language_code), example_cells
        )
        return
    examples_by_sense = numbering.match_examples(list(senses), example_cells)
    for number, sense in senses.items():
        yield from parser.generate_sense_entries(sense, (examples_by_sense or {}).get(number, []))
    if examples_by_sense is None:
        examples = " | ".join(example_cells)[:MAX_TEXT_LENGTH]
        yield from (
            Entry(reference, lemma, pos, gloss, examples, defect=Defect.SEVERAL_SENSES) for lemma in parser.synonyms
        )


class _RowParser:
    """The synonyms of one row, and the parsing of its glosses and examples, which depends on them."""

    def __init__(
        self, row: Row, reference: str, pos: str, language: Language | None, examples: list[str], *, has_slots: bool
    ) -> None:
        self._row, self._reference, self._pos, self._language = row, reference, pos, language
        self._has_slots = has_slots
        self.language_code = language.code if language else ""
        lemma_cells = [strip_markup(cell) for cell in row.cells["lemma"]]
        self.synonyms = cells.split_synonyms(lemma_cells, examples, self._is_form)
        _check_value_count(self.synonyms, MAX_SYNONYMS, "synonyms", row)

    def generate_sense_entries(self, gloss: str, example_cells: list[str]) -> Iterator[Entry]:
        gloss, quoted_examples = self._split_definition(gloss)
        examples = self._parse_examples(example_cells)
        examples += [example for example in quoted_examples if example not in examples]
        _check_value_count(examples, MAX_EXAMPLES, "examples", self._row)
        lemma_by_template = {
            text: slots.select_synonym(self.synonyms, text) for text in examples if self._is_template(text)
        }
        for lemma in self.synonyms:
            sense = Entry(self._reference, lemma, self._pos, gloss)
            lemma_examples = [text for text in examples if lemma_by_template.get(text, lemma) == lemma]
            for text in lemma_examples:
                yield self._fill_slot(sense, text) if text in lemma_by_template else sense._replace(source_context=text)
            if not lemma_examples:
                yield sense

    def _split_definition(self, gloss: str) -> tuple[str, list[str]]:
        if cells.is_placeholder(gloss):
            return gloss, []
        definition, examples = split_definition(gloss, self._has_target)
        # Review decisions are keyed by the source text, so a trailing separator alone is not stripped.
        return (gloss, []) if definition == gloss.strip(" ;؛") else (definition, examples)

    def _parse_examples(self, example_cells: list[str]) -> list[str]:
        if self._language:
            example_cells = [strip_translations(cell, self.synonyms, self._language) for cell in example_cells]
        examples = cells.split_examples(example_cells, self._has_target)
        return [clean_example(example) or example for example in examples]

    def _is_template(self, text: str) -> bool:
        if not slots.has_slot(text) or not all(0 < len(lemma) <= _MAX_SLOT_FILLER_LENGTH for lemma in self.synonyms):
            return False
        return self._has_slots or not self._has_lemma(text.replace("_", " "))

    def _fill_slot(self, sense: Entry, template: str) -> Entry:
        filler = sense._replace(source_lemma=self._strip_citation_marker(sense.source_lemma))
        return slots.fill_slots(filler, template, self._language)._replace(source_lemma=sense.source_lemma)

    def _strip_citation_marker(self, lemma: str) -> str:
        form = parse_citation_form(lemma, self._pos, self.language_code)
        return form.word if form and not form.may_be_idiom else lemma

    def _is_form(self, word: str, lemma: str) -> bool:
        if self._language is None or " " in word:
            return False
        if is_citation_marker(word, self.language_code) and self._pos in ("", "NOUN", "VERB"):
            return True
        return align(lemma, word, self._language, pos=self._pos).accepted

    def _has_target(self, text: str) -> bool:
        return slots.has_slot(text) or self._has_lemma(text)

    def _has_lemma(self, text: str) -> bool:
        if not self._language:
            return False
        headwords = (self._strip_citation_marker(cells.extract_headword(lemma)) for lemma in self.synonyms)
        verdicts = (align(headword, text, self._language, pos=self._pos).verdict for headword in headwords)
        return any(verdict in (Verdict.ACCEPTED, Verdict.SEVERAL) for verdict in verdicts)


def _check_value_count(values: list[str], limit: int, value_name: str, row: Row) -> None:
    if len(values) > limit:
        raise InputError(f"{row} has {len(values):,} {value_name} in one cell, and the limit is {limit:,}.")
