"""Parsing lexicon cells: placeholders, parts of speech, headwords, and lists of synonyms or examples."""

import ast
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import lru_cache

from wsd_core.languages.arabic.spelling import fold, normalise

_POS_BY_NAME = {
    name: pos
    for pos, names in {
        "NOUN": "n noun nouns nn nns nnp nnps nm nf اسم مصدر",
        "VERB": "v verb verbs vb vbd vbg vbn vbp vbz vt vi فعل",
        "ADJ": "a s j adj adjective adjectives jj jjr jjs صفه نعت",
        "ADV": "r adv adverb adverbs rb rbr rbs ظرف",
    }.items()
    for name in names.split()
}
_HOMOGRAPH_NUMBER = re.compile(r"(?<=[\u0621-\u0652])\s?\d$|(?<=\w\w)[¹²³⁴-⁹]+$")
_JOINING_UNDERSCORE = re.compile(r"(?<=[\u0621-\u0652])_(?=[\u0621-\u0652])")
_TRAILING_NOTE = re.compile(r"(?<=\S)\s*(?:\([^()]*\)|\[[^\[\]]*\])$")
_OTHER_FORMS = re.compile(r"(?<=[\u0621-\u0652]) (?:[-–] ي|(?:ج|مؤ)[ .:]).*|(?<=\w) pl\. .*")
_ENDING = re.compile(r"[-ـ]\w+|ة|ات")
_SYNONYM_SEPARATOR = re.compile(r"[|;؛\r\n](?![^()]*\))")
_AMBIGUOUS_SYNONYM_SEPARATOR = re.compile(r"(?:(?<!\d)[,،/]|[,،/](?!\d))(?![^()]*\))(?!\s*(?:sth|sb|something)\b)")
_EXAMPLE_SEPARATOR = re.compile(r"\|+|(?<=[.!?؟\"”»])[ \t]*[\r\n]+")
_AMBIGUOUS_EXAMPLE_SEPARATOR = re.compile(r"([;؛•◊\r\n]+|\s/+\s|\s(?=\d ?[-)]\s)|(?<=[.!?؟])\s+(?=\d\.\s))")
# Fast path: every list of examples contains one of these characters.
_EXAMPLE_LIST_PREFILTER = re.compile(r"[|;؛•◊\r\n/\d\[]")
_LIST_MARKER = re.compile(r"^(?:[-–•*◊]\s|\(?\d ?[-.)]\s)")
_SPREADSHEET_ERROR = re.compile(
    r"#(?:n/a(?: n/a)?|nv|na|n/d|н/д|div/0!|(?:null|num|ref|value|spill|calc|error|wert|bezug|valeur)!|(?:name|nom)\?"
    r"|¡(?:ref|valor)!)|err:\d{3}|\\n|<na>",
    re.IGNORECASE,
)
# "none" and "unknown" can define a word. "None" is what Python writes for a missing value.
_PLACEHOLDER = re.compile(
    r"(?i:n\s?/\s?a|n\.\s?[ad]|n/d|k\.\s?a|nan?|null|tb[acd]|todo|fixme|xxx+|\?+|[\"“”„〃″»]|''|-\s?[\"”〃]\s?-|-do-"
    r"|ditt?o|idem|ibid(?:em)?|dto|desgl|ebd|(?:same )?as (?:above|before|previous)|wie oben|то же"
    r"|no (?:definition|gloss|example)(?: available| given| yet)?|(?:definition|example) (?:missing|needed)"
    r"|نفسه|كسابقه|نفس (?:المعنى|التعريف)(?: السابق)?|كما سبق|لا يوجد(?: تعريف| مثال)?|غير (?:متوفر|متاح))"
    r"\.?|do\.|id\.|None"
)
# A function call or a cell reference. "= bank" and "=bank (finance)" are cross-references.
_FORMULA = re.compile(r"=[+@]?(?:(?:_xlfn\.)?[A-Z][A-Z\d.]+\(|(?:'[^']+'!|\w+!)?\$?[A-Z]{1,3}\$?\d+\b)")
# A formula returns 0 for an empty cell, and a pivot table writes "(blank)".
_EMPTY_CELL_RESULT = re.compile(r"0(?:[.,]0+)?|\((?:blank|empty|leer|vide|en blanco|пусто|فارغ)\)", re.IGNORECASE)
MAX_PLACEHOLDER_LENGTH = 40


def is_spreadsheet_error(cell: str) -> bool:
    """Return True for an error value, such as `#REF!`, or an unevaluated formula of any length."""
    return bool(_SPREADSHEET_ERROR.fullmatch(cell.strip()) or _FORMULA.match(cell))


def is_placeholder(cell: str) -> bool:
    """Return True for a cell that stands for a missing or repeated value: `#N/A`, "N/A", "ditto", a ditto mark."""
    if len(cell) > MAX_PLACEHOLDER_LENGTH:
        return is_spreadsheet_error(cell)
    if _EMPTY_CELL_RESULT.fullmatch(cell.strip()):
        return True
    return is_spreadsheet_error(cell) or bool(_PLACEHOLDER.fullmatch(normalise(cell).strip("()[]")))


@lru_cache(maxsize=2**10)
def normalise_pos(cell: str) -> str:
    """Return the tag for `cell`: NOUN for "n.", "noun (countable)" or اسم, "" for a placeholder, else upper case."""
    if cell.strip() == "0":  # A numeric tag, unlike the gloss "0".
        return "0"
    if is_placeholder(cell) or cell.strip().lower() in ("-", "–", "—", "--", "_", "none", "unknown"):
        return ""
    name = re.split(r"[(,.]", normalise(unicodedata.normalize("NFKC", cell)))[0].strip()
    tags = [_POS_BY_NAME[word] for word in re.sub(r"\bال", "", fold(name)).split() if word in _POS_BY_NAME]
    # اسم فعل is a noun; "noun or verb" is neither.
    return tags[0] if tags and (len(set(tags)) == 1 or not name.isascii()) else name.upper()


def extract_headword(lemma: str) -> str:
    """Return `lemma` without a homograph number, note or listed forms, as in عَيْن1, "bank (finance)", قلم ج أقلام."""
    if lemma.isascii() and lemma.replace(" ", "").isalnum():
        return " ".join(lemma.split())
    stripped = _TRAILING_NOTE.sub("", " ".join(_JOINING_UNDERSCORE.sub(" ", lemma).split()).strip("\u200e\u200f:،, "))
    return _HOMOGRAPH_NUMBER.sub("", _OTHER_FORMS.sub("", stripped)).strip()


def split_synonyms(values: list[str], examples: Iterable[str], is_form: Callable[[str, str], bool]) -> list[str]:
    """Return the distinct lemmas in the cell `values`.

    A comma or slash is a separator unless one of `examples` contains the unsplit text, as with "and/or".
    Endings, and words for which `is_form(word, first_word)` is True, are dropped: "go, went, gone", طالب/ة.
    """
    if len(values) == 1 and "/" in values[0] and is_placeholder(values[0]):
        return [values[0].strip()]
    parts = [part for value in unpack_list(values) for part in _SYNONYM_SEPARATOR.split(value)]
    lemmas = []
    for part in parts:
        segments = _AMBIGUOUS_SYNONYM_SEPARATOR.split(part)
        is_single_lemma = len(segments) == 1 or any(_fold_text(part) in _fold_text(example) for example in examples)
        first, *rest = [part] if is_single_lemma else map(str.strip, segments)
        lemmas += [first, *(word for word in rest if not (_ENDING.fullmatch(word) or is_form(word, first)))]
    return list(dict.fromkeys(part.strip() for part in lemmas if _has_text(part))) or [""]


def split_examples(values: list[str], has_lemma: Callable[[str], bool]) -> list[str]:
    """Return the examples in `values`. A semicolon or line break separates only if both sides pass `has_lemma`."""
    if len(values) == 1 and not _EXAMPLE_LIST_PREFILTER.search(values[0]):
        return [values[0].strip()] if _has_text(values[0]) else []
    parts = [part for value in unpack_list(values) for part in _EXAMPLE_SEPARATOR.split(value)]
    segments = [
        segment.strip()
        for part in parts
        for segment in _split_at_ambiguous_separators(part, has_lemma)
        if _has_text(segment)
    ]
    return [_LIST_MARKER.sub("", segment) for segment in segments] if len(segments) > 1 else segments


def _split_at_ambiguous_separators(text: str, has_lemma: Callable[[str], bool]) -> Iterator[str]:
    current, *rest = _AMBIGUOUS_EXAMPLE_SEPARATOR.split(text)
    current_has_lemma = bool(rest) and has_lemma(current)
    for separator, segment in zip(rest[::2], rest[1::2], strict=True):
        segment_has_lemma = has_lemma(segment)
        if current_has_lemma and segment_has_lemma:
            yield current
            current = segment
        else:
            current += separator + segment
        current_has_lemma |= segment_has_lemma
    yield current


def unpack_list(values: list[str]) -> list[str]:
    """Return the items of a single value that is a list literal, such as `['a', 'b']`, or else `values`."""
    if len(values) == 1 and re.fullmatch(r"""\s*\[\s*(?:["'].*["']\s*)?\]\s*""", values[0], re.DOTALL):
        with suppress(ValueError, SyntaxError, MemoryError, RecursionError):
            # numpy writes its arrays without commas.
            return [str(item) for item in ast.literal_eval(re.sub(r"""(?<=["'])\s+(?=["'])""", ",", values[0].strip()))]
    return values


def _has_text(text: str) -> bool:
    return bool(text.strip() if text.isascii() else normalise(text))


def _fold_text(text: str) -> str:
    return fold(normalise(text))
