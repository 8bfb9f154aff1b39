"""A streaming parser for the WN-LMF elements that entries need. It ignores the DTD, so it accepts any version."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import IO, NamedTuple, NoReturn
from xml.parsers import expat

from wsd_core.errors import InputError
from wsd_core.sources.entries import MAX_TEXT_LENGTH

MAX_TAG_BYTES = 1_000_000
_MAX_DEPTH = 32
_CHUNK_BYTES = 2**16
_TEXT_ELEMENTS = ("Definition", "Example", "Tag")

type Attributes = dict[str, str]


class LexicalEntry(NamedTuple):
    id: str
    lemma: str
    pos: str
    order_key: str
    """The `index` attribute, or else the lemma. Entries with one key share a numbering of their senses."""


class Sense(NamedTuple):
    id: str
    synset_id: str
    number: int | None
    """The `n` attribute."""


class Text(NamedTuple):
    """A definition or an example."""

    content: str
    language: str
    source_sense: str


@dataclass
class Wordnet:
    """A `Lexicon` or `LexiconExtension` element. Each dictionary is keyed by the id of the parent element."""

    id: str
    language: str
    attributes: Attributes
    base_id: str | None = None
    entries: list[LexicalEntry] = field(default_factory=list)
    senses: dict[str, list[Sense]] = field(default_factory=lambda: defaultdict(list))
    forms: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    definitions: dict[str, list[Text]] = field(default_factory=lambda: defaultdict(list))
    examples: dict[str, list[Text]] = field(default_factory=lambda: defaultdict(list))
    unlexicalized_ids: set[str] = field(default_factory=set)


def parse_wordnets(stream: IO[bytes], filename: str) -> list[Wordnet]:
    """Return the wordnets in an XML document, or an empty list if its root is not `LexicalResource`."""
    return _Parser(filename).parse(stream)


class _Parser:
    def __init__(self, filename: str) -> None:
        self._filename = filename
        self._wordnets: list[Wordnet] = []
        self._open_elements: list[tuple[str, Attributes]] = []
        self._text = ""
        self._text_depth = 0
        self._is_root_form = False
        self._expat = expat.ParserCreate()
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start_element
        self._expat.EndElementHandler = self._end_element
        self._expat.EntityDeclHandler = self._expat.SkippedEntityHandler = self._reject_entity

    def parse(self, stream: IO[bytes]) -> list[Wordnet]:
        byte_count = 0
        try:
            while chunk := stream.read(_CHUNK_BYTES):
                self._expat.Parse(chunk)
                byte_count += len(chunk)
                # Expat buffers an unfinished tag, and scans it again only when the buffer has doubled.
                if byte_count - self._expat.CurrentByteIndex > 2 * MAX_TAG_BYTES:
                    self._raise_error(f"a tag or comment is longer than the limit of {MAX_TAG_BYTES:,} bytes")
            self._expat.Parse(b"", True)
        except (expat.ExpatError, LookupError, ValueError) as error:  # The last two are for an unsupported encoding.
            raise InputError(f"{self._filename} is not valid WN-LMF: {error}.") from error
        return self._wordnets

    def _start_element(self, name: str, attributes: Attributes) -> None:
        elements = self._open_elements
        elements.append((name, attributes))
        if len(elements) > _MAX_DEPTH:
            self._raise_error(f"elements are nested more than {_MAX_DEPTH} deep")
        if name in ("Lexicon", "LexiconExtension") and elements[0][0] == "LexicalResource":
            self._wordnets.append(Wordnet(self._get_attribute("id"), self._get_attribute("language"), attributes))
        if not self._wordnets or self._text_depth:
            return
        wordnet = self._wordnets[-1]
        if attributes.get("lexicalized") in ("false", "0") and name in ("Sense", "Synset"):
            wordnet.unlexicalized_ids.add(self._get_attribute("id"))
        if name in _TEXT_ELEMENTS:
            self._text, self._text_depth = "", len(elements)
            self._expat.CharacterDataHandler = self._add_text
        elif name == "Sense":
            sense = Sense(self._get_attribute("id"), self._get_attribute("synset"), self._get_sense_number())
            wordnet.senses[self._get_parent_id()].append(sense)
        elif name == "Lemma":
            lemma, pos = self._get_attribute("writtenForm"), self._get_attribute("partOfSpeech")
            wordnet.entries.append(LexicalEntry(self._get_parent_id(), lemma, pos, elements[-2][1].get("index", lemma)))
        elif name == "Form":
            self._is_root_form = False
        elif name == "Extends":  # Version 1.4 renamed `id` to `ref`.
            wordnet.base_id = attributes.get("ref") or self._get_attribute("id")

    def _add_text(self, text: str) -> None:
        self._text += text
        if len(self._text) > MAX_TEXT_LENGTH:
            name = self._open_elements[self._text_depth - 1][0]
            self._raise_error(f"a <{name}> is longer than the limit of {MAX_TEXT_LENGTH:,} characters")

    def _end_element(self, name: str) -> None:
        attributes = self._open_elements[-1][1]
        if self._text_depth == len(self._open_elements):
            self._expat.CharacterDataHandler, self._text_depth = None, 0
            wordnet, content = self._wordnets[-1], " ".join(self._text.split())
            if name == "Tag":  # The Arabic wordnet lists each word's root as a tagged form.
                self._is_root_form |= "root" in content + attributes.get("category", "")
            elif content:
                text = Text(content, attributes.get("language") or wordnet.language, attributes.get("sourceSense", ""))
                (wordnet.definitions if name == "Definition" else wordnet.examples)[self._get_parent_id()].append(text)
        elif name == "Form" and self._wordnets and not self._is_root_form:
            self._wordnets[-1].forms[self._get_parent_id()].append(self._get_attribute("writtenForm"))
        elif name == "LexicalEntry" and self._wordnets:
            entries = self._wordnets[-1].entries
            if not entries or entries[-1].id != attributes.get("id"):
                self._raise_error("a <LexicalEntry> has no <Lemma>")
        self._open_elements.pop()

    def _get_attribute(self, attribute: str, element_index: int = -1) -> str:
        name, attributes = self._open_elements[element_index]
        if attribute not in attributes:
            self._raise_error(f"<{name}> has no {attribute} attribute")
        if len(attributes[attribute]) > MAX_TEXT_LENGTH:
            self._raise_error(f"the {attribute} of <{name}> is longer than the limit of {MAX_TEXT_LENGTH:,} characters")
        return attributes[attribute]

    def _get_parent_id(self) -> str:
        return self._get_attribute("id", -2)

    def _get_sense_number(self) -> int | None:
        number = self._open_elements[-1][1].get("n", "").strip()
        if number and not number.isdecimal():
            self._raise_error(f"the n attribute of <Sense> is {number[:20]!r}, which is not a non-negative integer")
        return int(number) if number else None

    def _reject_entity(self, name: str, *details: object) -> NoReturn:
        self._raise_error(f"the entity &{name[:40]}; is not one of XML's five. Write the character itself")

    def _raise_error(self, problem: str) -> NoReturn:
        raise InputError(f"{self._filename} is not valid WN-LMF: line {self._expat.CurrentLineNumber}: {problem}.")
