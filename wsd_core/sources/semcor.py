"""Reader for SemCor 3.0 in NLTK's distribution."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from wsd_core.errors import InputError
from wsd_core.sources.corpus import Corpus, Tag, Use, iter_tagged_uses
from wsd_core.sources.entries import Credit
from wsd_core.sources.wordnet import find_nltk_corpus, parse_key_pos

_CREDIT = Credit(name="semcor", licence="SemCor licence (Princeton University)")
# SemCor marks an adjective's syntactic position, as in "past(a)". WordNet's sense keys do not.
_ADJECTIVE_MARKER = re.compile(r"\(\w+\)")


def get_default_path() -> str:
    return find_nltk_corpus("semcor")


def read_corpus(path: Path, gold_path: Path | None = None) -> Corpus:
    return Corpus(_read_uses(path), _CREDIT, "train")


def _read_uses(path: Path) -> Iterator[Use]:
    try:
        with zipfile.ZipFile(path) as archive:
            for name in sorted(name for name in archive.namelist() if re.search(r"tagfiles/[^./]+\.xml$", name)):
                for sentence_index, sentence in enumerate(ElementTree.fromstring(archive.read(name)).iter("s")):
                    yield from iter_tagged_uses(list(_iter_tokens(sentence, f"{Path(name).stem}.s{sentence_index:03}")))
    except (OSError, KeyError, ElementTree.ParseError, zipfile.BadZipFile) as error:
        raise InputError(f"{path.name} is not NLTK's semcor.zip, or is damaged: {error}.") from error


def _iter_tokens(sentence: ElementTree.Element, sentence_id: str) -> Iterator[tuple[str, Tag | None]]:
    for token_index, word in enumerate(sentence):
        lemma, senses, tag = word.get("lemma", "").lower(), word.get("lexsn"), None
        if lemma and senses:
            keys = tuple(f"{lemma}%{_ADJECTIVE_MARKER.sub('', sense)}" for sense in senses.split(";"))
            tag = Tag(f"{sentence_id}.t{token_index:03}", lemma, parse_key_pos(keys[0]), keys)
        yield (word.text or "").replace("_", " ").strip(), tag
