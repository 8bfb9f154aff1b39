"""Reader for WN-LMF, the Global WordNet Association's XML format for wordnets."""

import lzma
import math
import tarfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path

from wsd_core.errors import InputError
from wsd_core.languages import get_language_without_lemmatiser, parse_language_code
from wsd_core.languages.language import Language
from wsd_core.settings import SourceSettings
from wsd_core.sources.cells import normalise_pos
from wsd_core.sources.entries import Credit, Defect, Entry, Lexicon
from wsd_core.sources.lmf_archive import DOCUMENT_SUFFIXES, TAR_SUFFIXES, open_documents
from wsd_core.sources.lmf_parser import LexicalEntry, Sense, Text, Wordnet, parse_wordnets
from wsd_core.sources.markup import strip_markup
from wsd_core.sources.quotations import clean_example, split_definition

SUFFIXES = DOCUMENT_SUFFIXES + TAR_SUFFIXES
# WN-LMF's "a", "s", "r", "n" and "v" are handled by `normalise_pos`.
_POS_OVERRIDES = {"t": "PHRASE", "c": "CONJ", "p": "ADP", "x": "", "u": ""}
_MIN_STEM_LENGTH = 3


def read(path: Path, source: SourceSettings, language: Language | None) -> Lexicon:
    wordnets = _load_wordnets(path)
    bases = [
        wordnet
        for wordnet in wordnets
        if not wordnet.base_id
        and source.lexicon in (None, wordnet.id)
        and (language is None or parse_language_code(wordnet.language) == language.code)
    ]
    if len(bases) != 1:
        listing = ", ".join(
            f"{wordnet.id} ({'an extension' if wordnet.base_id else wordnet.language})" for wordnet in wordnets
        )
        hint = (
            "Choose one with --language or source.lexicon."
            if wordnets[1:]
            else "It does not match --language or source.lexicon, or is an extension."
        )
        raise InputError(f"{path.name} holds these wordnets: {listing}. {hint}")
    [base] = bases
    for extension in wordnets:
        if extension.base_id == base.id:
            _apply_extension(base, extension)
    code = parse_language_code(base.language)
    title = f"{base.attributes.get('label', base.id)} {base.attributes.get('version', '')}".strip()
    credit = Credit(name=base.id, licence=f"{base.attributes.get('license') or 'not stated'} ({title})")
    return Lexicon(_generate_entries(base, code), credit, base.language)


def _load_wordnets(path: Path) -> list[Wordnet]:
    try:
        wordnets = [wordnet for stream in open_documents(path) for wordnet in parse_wordnets(stream, path.name)]
    except (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError) as error:
        raise InputError(f"{path.name} is not valid WN-LMF: it cannot be unpacked: {error}.") from error
    if not wordnets:
        raise InputError(f"{path.name} is not valid WN-LMF: it has no <LexicalResource> with a <Lexicon>.")
    return wordnets


def _apply_extension(base: Wordnet, extension: Wordnet) -> None:
    """Add the elements of `extension` to `base`. An extension refers to the elements of its base by id."""
    base.entries += extension.entries
    base.unlexicalized_ids |= extension.unlexicalized_ids
    for field in ("senses", "forms", "definitions", "examples"):
        for parent_id, children in getattr(extension, field).items():
            getattr(base, field)[parent_id] += children


def _generate_entries(wordnet: Wordnet, code: str) -> Iterator[Entry]:
    get_code, language = cache(parse_language_code), get_language_without_lemmatiser(code)

    def filter_by_language(texts: list[Text] | None) -> list[Text]:
        return [_strip_text_markup(text) for text in texts or () if get_code(text.language) == code]

    for entry, sense in _sort_senses(wordnet):
        lemma, forms = entry.lemma.replace("_", " "), "|".join(wordnet.forms.get(entry.id, ()))
        definitions = _select_definitions(filter_by_language(wordnet.definitions.get(sense.synset_id)), sense.id)
        parts = [split_definition(text.content, partial(_contains_stem, language, lemma)) for text in definitions]
        gloss = "; ".join(gloss for gloss, _ in parts if gloss)
        examples = [
            clean_example(text.content) or text.content
            for parent_id in (sense.id, sense.synset_id)
            for text in filter_by_language(wordnet.examples.get(parent_id))
        ]
        examples += [example for _, quoted in parts for example in quoted if example not in examples]
        is_lexicalized = wordnet.unlexicalized_ids.isdisjoint((sense.id, sense.synset_id))
        defect = Defect.NONE if is_lexicalized else Defect.NOT_LEXICALIZED
        for example in examples or [""]:
            yield Entry(sense.id, lemma, _get_pos(entry), gloss, example, forms, defect)


def _strip_text_markup(text: Text) -> Text:
    return text._replace(content=strip_markup(text.content).replace("\n", " "))


def _sort_senses(wordnet: Wordnet) -> Iterator[tuple[LexicalEntry, Sense]]:
    """Order senses by `n` across the entries of one index and part of speech. Those without `n` come last."""
    groups: dict[tuple[str, str], list[tuple[LexicalEntry, Sense]]] = defaultdict(list)
    for entry in wordnet.entries:
        groups[entry.order_key, _get_pos(entry)] += [(entry, sense) for sense in wordnet.senses.pop(entry.id, ())]
    for group in groups.values():
        yield from sorted(group, key=lambda pair: math.inf if pair[1].number is None else pair[1].number)


def _select_definitions(definitions: list[Text], sense_id: str) -> list[Text]:
    """Omit the definitions whose `sourceSense` is another sense, unless the synset has no others."""
    return [text for text in definitions if text.source_sense in ("", sense_id)] or definitions


def _get_pos(entry: LexicalEntry) -> str:
    return _POS_OVERRIDES.get(entry.pos, normalise_pos(entry.pos))


def _contains_stem(language: Language, lemma: str, text: str) -> bool:
    """Return True if `text` contains `lemma` without its last two letters, which inflection may change."""
    key = language.compute_source_key(lemma)
    return key[: max(_MIN_STEM_LENGTH, len(key) - 2)] in language.compute_source_key(text)
