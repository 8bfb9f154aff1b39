"""The English `Language`."""

import re
from functools import partial
from importlib.metadata import version

from wsd_core.languages import other
from wsd_core.languages.english import homographs, inflection, syntax
from wsd_core.languages.language import INVISIBLE, WORD_SEGMENT, Grammar, Language
from wsd_core.languages.orthography import APOSTROPHES, DEFAULT_ORTHOGRAPHY
from wsd_core.languages.typography import check_acronym_case, check_acronym_in_context, check_hyphenation

_INVISIBLE = re.compile(f"[{INVISIBLE}]")
# "see shore" is a cross-reference. "see with attention", "see someone" and "see clearly" are glosses.
_AFTER_THE_VERB_SEE = r"(?:some\w+|oneself|\w{3,}ly|again|ahead|beforehand|double|fit|off|out|red|through|to|well)"


def _normalise(text: str) -> str:
    return other.normalise(text if text.isascii() else _INVISIBLE.sub("", text))


def build_english(lemmatiser: str) -> Language:
    is_word = partial(other.is_listed, "en")
    grammar = Grammar(
        lemmatiser=lemmatiser,
        versions={name: version(name) for name in ("simplemma", "HanTa")},
        fit=inflection.match_form,
        find_candidates=inflection.find_candidates,
        checks=(
            partial(check_hyphenation, is_word),
            partial(check_acronym_case, is_word),
            partial(check_acronym_in_context, is_word),
            syntax.check_split_contraction,
            syntax.check_previous_word,
            homographs.check_word_class,
        ),
        get_variants=syntax.get_variants,
        match_discontinuous=syntax.match_discontinuous,
    )
    return Language(
        code="en",
        normalise=_normalise,
        fold=DEFAULT_ORTHOGRAPHY.fold,
        grammar=grammar if lemmatiser == "simplemma" else other.build_plain_grammar("en"),
        letter=re.compile("[a-z]"),
        # "won't" is one word and no form of "win"; the 's of "dog's" is a word of its own; "C++" is not "C".
        word=re.compile(
            rf"{WORD_SEGMENT}+(?:[{APOSTROPHES}](?![sSſ]\b){WORD_SEGMENT}+)*(?:(?:\+\+|#)(?!\w))?"
            rf"|[{APOSTROPHES}](?<=\w.)[sSſ]\b"
        ),
        code_page="cp1252",
        cross_reference=re.compile(
            rf"\(?(?:(?:see also\b|see under\b|cf\.|→).*|(?:see|same as):? (?!{_AFTER_THE_VERB_SEE}\W*$)\S+)",
            re.IGNORECASE,
        ),
        trailing_note=re.compile(r"(?:[.;(](?<=\S.)| (?<=\S.)[.;(]) ?(?i:see also\b|cf\.).*"),
    )
