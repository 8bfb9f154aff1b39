"""Removal of the headwords, notes and examples that Arabic dictionaries print around a definition.

The Dictionary of Contemporary Arabic, which most Arabic word lists on the web copy, has this format, which identifies
its glosses:
`: headword :-  plural: headword in a phrase: definition   example، - example :-? idiom: its gloss`.
"""

import re

from wsd_core.languages.arabic.spelling import fold, normalise

CROSS_REFERENCE = re.compile(r"\(?(?:ن\s*[.:]|[اأ]نظر\b|راجع\s*:).*")
TRAILING_NOTE = re.compile(r"(?<=\S)(?:[\s.،]+(?:ن\s*\.|(?:جج|ج|مؤ)(?:\s*:|\s))|[\s:]*\([اأ]نظر\b).*")
_DOMAIN_LABEL = re.compile(r"\(ال\w+(?: وال\w+)?\)")
_HEADER = re.compile(r"^[^{]*?:-  (?:(?:جمع|مفرد|مثنى|مؤ|مذ) (?:\([^()]*\)|[^:])*(?::|$))?")
_EXAMPLES = re.compile(r"(?:(?<=\S)   |:-|(?:، - )?\{).*", re.DOTALL)
_GRAMMAR = r"(?:اسم (?:فاعل|مفعول|مرة|هيئة|آلة|مكان|زمان|تفضيل) من|اسم (?:مؤنث )?منسوب إلى|صفة مشبهة|صيغة مبالغة)\b"
_GRAMMAR_BEFORE_GLOSS = re.compile(rf"^(?:(?:{_GRAMMAR}|مطاوع |مصدر ميمي |صفة ثابتة )[^:]*:\s*)(?=\S*\w)")
_PREPOSITION = "(?:في|من|عن|على|إلى|مع|بين)"
_FRAME_ELEMENT = (
    rf"(?:(?:و?ال|بال|لل)\S+|[بل]?(?:فلان|كذا)\S*|و(?:نحو|غير)ه\S*|(?:{_PREPOSITION}|أو) \S+"
    r"|(?:في|من|عن|علي|إلي|بين|ب|ل)ه(?:ا|ما?)?)"
)
_FRAME = re.compile(rf"(?:{_FRAME_ELEMENT}|\w+[ها]) (?:{_FRAME_ELEMENT} )*(?=[\w(])")


def extract_definition(gloss: str, lemma: str) -> str:
    """Return the definition in `gloss`, or "" if it has none. A gloss in another format is returned unchanged."""
    if not gloss.lstrip().startswith(":"):
        return gloss
    text = normalise(_EXAMPLES.sub("", _HEADER.sub("", gloss.lstrip(": "))))
    if ":" in text.partition("، - ")[2]:
        return ""  # A list of idioms, with no definition before it.
    text = _strip_headword_phrase(TRAILING_NOTE.sub("", text.replace("، - ", "، ")), lemma)
    return "" if _DOMAIN_LABEL.fullmatch(text) else _GRAMMAR_BEFORE_GLOSS.sub("", text)


def _strip_headword_phrase(gloss: str, lemma: str) -> str:
    """Return `gloss` without the leading phrase that shows `lemma` in use, which often repeats the example."""
    phrase, colon, definition = gloss.partition(":")
    consonants = ".{0,2}".join(map(re.escape, re.sub("[اويءؤئ]|ه$", "", fold(lemma))))
    if colon and re.search(r"\w", definition) and re.search(consonants, fold(" ".join(phrase.split()[:2]))):
        return definition.strip()
    # A verb's first sense has no colon. Its phrase ends after the verb's subject, object and prepositions.
    head = re.match(rf"(?:{re.escape(lemma)}.*/ )?{re.escape(lemma)}(?:ت|ه)? ", gloss)
    frame = head and _FRAME.match(gloss, head.end())
    return gloss[frame.end() :] if frame and not re.search("[،؛]", frame[0]) else gloss


def is_invalid_example(gloss: str, example: str) -> bool:
    """Return True if `example` is a grammar note, the end of a cross-reference, or an example of an idiom."""
    if example.startswith(":-  ") or re.match(_GRAMMAR, normalise(example).lstrip(":- ")):
        return True
    if not gloss.lstrip().startswith(":"):
        return False
    follows_idiom = example.startswith("،") and not re.search(":-(?!  )|\\S   ", gloss)
    # A verse of scripture was taken from the first braces.
    is_verse_of_idiom = example[:1].isalpha() and ":-?" in gloss.partition("{")[0]
    return follows_idiom or is_verse_of_idiom or (example.startswith("-") and example.rstrip(". ").endswith(")"))
