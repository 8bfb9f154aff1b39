"""Reader for the all-words format of Raganato, Camacho-Collados and Navigli: XML text and a sense key file."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from wsd_core.errors import InputError
from wsd_core.sources.corpus import Corpus, Tag, Use, iter_tagged_uses
from wsd_core.sources.entries import Credit

SUFFIX = ".data.xml"
KEY_SUFFIXES = (".txt", ".key", ".tsv")
_LICENCE = "the terms of each corpus in the framework of Raganato, Camacho-Collados and Navigli (2017)"

type KeysByInstance = dict[str, tuple[str, ...]]
"""Sense keys by instance id."""


def get_default_gold_path(data_path: str) -> str:
    stem = data_path[: -len(SUFFIX)] if data_path.lower().endswith(SUFFIX) else data_path.rpartition(".")[0]
    return f"{stem}.gold.key.txt"


def read_corpus(path: Path, gold_path: Path | None = None) -> Corpus:
    assert gold_path
    credit = Credit(name=path.name.partition(".")[0], licence=_LICENCE)
    return Corpus(_read_uses(path, read_keys(gold_path), gold_path.name), credit, "test")


def read_keys(path: Path) -> KeysByInstance:
    """Parse a key file, in which each line has an instance id and one or more sense keys."""
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    except (OSError, UnicodeDecodeError) as error:
        raise InputError(f"Cannot read {path.name} as a file of sense keys in UTF-8: {error}.") from error
    keys: KeysByInstance = {}
    for line_number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        instance_id, *sense_keys = line.split()
        if not sense_keys or not all("%" in sense for sense in sense_keys):
            raise InputError(
                f"{path.name}, line {line_number}: expected an id and sense keys, such as "
                f"'d000.s000.t000 art%1:09:00::', not {line[:60]!r}."
            )
        if instance_id in keys:
            raise InputError(
                f"{path.name}, line {line_number}: {instance_id} has a line already. Put all its keys on one."
            )
        keys[instance_id] = tuple(dict.fromkeys(sense_keys))
    if not keys:
        raise InputError(f"{path.name} has no sense keys.")
    return keys


def format_key_file(keys: KeysByInstance) -> str:
    return "".join(f"{instance_id} {' '.join(sense_keys)}\n" for instance_id, sense_keys in keys.items())


def _read_uses(path: Path, pending_keys: KeysByInstance, gold_filename: str) -> Iterator[Use]:
    def parse_tag(word: ElementTree.Element) -> Tag | None:
        if word.tag != "instance":
            return None
        instance_id = word.get("id", "")
        if instance_id not in pending_keys:
            raise InputError(
                f"The instance {instance_id!r} of {path.name} has no line in {gold_filename}, or its id is repeated."
            )
        return Tag(
            instance_id, word.get("lemma", "").lower(), word.get("pos", "").upper(), pending_keys.pop(instance_id)
        )

    try:
        for _, element in ElementTree.iterparse(path):
            if element.tag == "sentence":
                yield from iter_tagged_uses([((word.text or "").strip(), parse_tag(word)) for word in element])
                element.clear()
    except (OSError, ElementTree.ParseError) as error:
        raise InputError(f"{path.name} is not a well-formed XML file: {error}.") from error
    if pending_keys:
        raise InputError(
            f"{gold_filename} has {len(pending_keys):,} instances that {path.name} lacks, "
            f"such as {min(pending_keys)!r}."
        )
