"""The Arabic `Language`."""

import re
from functools import partial
from importlib.metadata import version

from wsd_core.languages.arabic import debris, homographs, inflection, lemmatisers, repetition, spelling, syntax
from wsd_core.languages.language import WORD_CHARACTER, Grammar, Language

LEMMATISERS = ("farahidi", "camel", "none")


def build_arabic(lemmatiser: str, database: str | None = None) -> Language:
    if lemmatiser == "camel":
        analyser = lemmatisers.build_camel_lemmatiser(database)
    else:
        analyser = (
            lemmatisers.build_farahidi_lemmatiser() if lemmatiser == "farahidi" else lemmatisers.build_null_lemmatiser()
        )
    grammar = Grammar(
        lemmatiser=analyser.name,
        versions={**analyser.versions, "arramooz-pysqlite": version("arramooz-pysqlite")},
        fit=partial(inflection.match_form, analyser),
        checks=(
            partial(homographs.check_construct_plural, analyser),
            syntax.check_previous_word,
            homographs.check_false_affix,
            homographs.check_word_class,
            partial(homographs.check_country_name, analyser),
        ),
        have_one_sense=repetition.have_one_sense,
        get_variants=syntax.get_variants,
        match_discontinuous=syntax.match_discontinuous,
    )
    return Language(
        code="ar",
        normalise=spelling.normalise,
        fold=spelling.fold,
        grammar=grammar,
        letter=re.compile("[ء-ي]"),
        word=re.compile(f"{WORD_CHARACTER}+"),
        code_page="cp1256",
        right_to_left=True,
        cross_reference=debris.CROSS_REFERENCE,
        is_invalid_example=debris.is_invalid_example,
        trailing_note=debris.TRAILING_NOTE,
        extract_definition=debris.extract_definition,
    )
