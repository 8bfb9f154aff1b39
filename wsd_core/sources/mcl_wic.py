"""Reader for MCL-WiC (SemEval-2021 Task 2): `.data` files of sentence pairs, and `.gold` files of labels."""

import json
import re
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import pandas as pd

from wsd_core.errors import InputError
from wsd_core.sheets.layout import MAX_CELL_LENGTH
from wsd_core.sheets.records import MAX_BYTES
from wsd_core.sources.entries import Credit
from wsd_core.wic.pairs import Pair
from wsd_core.wic.uses import SIDES, parse_ranges

CREDIT = Credit(name="mcl-wic", licence="CC BY-NC-SA 4.0 (Martelli, Kalach, Tola and Navigli)")
GOLD_ZIP = "SemEval-2021_MCL-WiC_test-gold-data.zip"
_FILENAME_PREFIX = re.compile(r"(training|dev|test|trial)\.([a-z]{2}-[a-z]{2})\.", re.IGNORECASE)
_SPLIT_BY_PART = {"training": "train", "dev": "dev", "test": "test"}
_LABEL_BY_TAG = {"T": True, "F": False}


def is_benchmark_file(name: str) -> bool:
    """Return True if `name` is the name of an MCL-WiC data file, gold file or zip archive."""
    name = name.lower()
    is_zip = name.endswith(".zip") and "mcl-wic" in name and not name.startswith(".")
    return is_zip or bool(_FILENAME_PREFIX.match(name) and name.endswith((".data", ".gold")))


def read_benchmark(files: Sequence[Path], languages: str | None = None) -> Iterator[Pair]:
    """Yield all training pairs in `files`, and the dev and test pairs of `languages`. Test gold is optional."""
    contents = _read_contents(files)
    for name, split in _select_data_files([name for name in contents if name.endswith(".data")], languages).items():
        if (gold_name := name.removesuffix("data") + "gold") not in contents and split != "test":
            raise InputError(f"{name} has no {gold_name} beside it.")
        yield from _parse_pairs(
            contents[name],
            name,
            split,
            _parse_labels(contents[gold_name], gold_name) if gold_name in contents else None,
            None,
        )


def read_test_file(files: Sequence[Path], language: str | None = None) -> Iterator[Pair]:
    """Return the pairs of `files[0]` as a test set. Any other `files` are its gold file, or archives with it."""
    name, gold_contents = files[0].name, _read_contents(files[1:])
    gold_name = (
        files[1].name.lower()
        if len(files) == 2 and files[1].suffix.lower() != ".zip"
        else f"{files[0].stem.lower()}.gold"
    )
    if files[1:] and gold_name not in gold_contents:
        raise InputError(f"There is no {gold_name} in {', '.join(file.name for file in files[1:4])}.")
    return _parse_pairs(
        _read_contents(files[:1])[name.lower()],
        name,
        "test",
        _parse_labels(gold_contents[gold_name], gold_name) if gold_contents else None,
        language,
    )


def format_submission(pair_ids: pd.Series, predictions: pd.Series) -> str:
    """Return `predictions` as the JSON of a `.gold` file, which is the shared task's submission format."""
    return (
        json.dumps(
            [
                {"id": pair_id, "tag": "T" if is_same_sense else "F"}
                for pair_id, is_same_sense in zip(pair_ids, predictions, strict=True)
            ],
            indent=4,
        )
        + "\n"
    )


def get_submission_filename(pair_id: str) -> str:
    """Return the name of the submission file for `pair_id`, such as test.en-en."""
    return match[0].removesuffix(".") if (match := _FILENAME_PREFIX.match(pair_id)) else "answers.json"


def _read_contents(files: Sequence[Path]) -> dict[str, bytes]:
    contents: dict[str, bytes] = {}
    for file in files:
        for name, content in _read_members(file):
            if contents.setdefault(name.lower(), content).split() != content.split():
                raise InputError(f"There are two files called {name}, and they differ. Remove one.")
    return contents


def _read_members(file: Path) -> Iterator[tuple[str, bytes]]:
    size_error = InputError(f"{file.name} holds more than {MAX_BYTES:,} bytes, which is the limit.")
    if file.stat().st_size > MAX_BYTES:
        raise size_error
    if file.suffix.lower() != ".zip":
        yield file.name, file.read_bytes()
        return
    try:
        with zipfile.ZipFile(file) as archive:
            members = [
                member for member in archive.infolist() if is_benchmark_file(PurePosixPath(member.filename).name)
            ]
            if sum(member.file_size for member in members) > MAX_BYTES:
                raise size_error
            yield from ((PurePosixPath(member.filename).name, archive.read(member)) for member in members)
    except (zipfile.BadZipFile, RuntimeError, EOFError) as error:
        raise InputError(f"{file.name} is a truncated or corrupt zip file. Download it again.") from error


def _select_data_files(filenames: list[str], languages: str | None) -> dict[str, str]:
    """Return the split of each of `filenames` that is needed for the language pairs in `languages`."""
    parts = {name: (match[1], match[2]) for name in sorted(filenames) if (match := _FILENAME_PREFIX.match(name))}
    available_pairs = sorted({pair for part, pair in parts.values() if part in ("dev", "test")})
    requested_pairs = (
        available_pairs if languages == "all" else re.split(r"[\s,]+", (languages or "en-en").strip().lower())
    )
    if not any(part == "training" for part, _ in parts.values()):
        raise InputError(
            "Found no training.en-en.data. Specify MCL-WiC's directory, or its zip of all datasets. "
            "For a custom table, set source.format=auto and specify its language."
        )
    if missing_pairs := [pair for pair in requested_pairs if pair not in available_pairs]:
        raise InputError(
            f"Found no dev or test file for {missing_pairs[0]!r}. "
            f"Choose source.languages from: {', '.join(available_pairs)}."
        )
    # Cross-lingual pairs have no dev files, so the monolingual dev files of both languages are used.
    dev_pairs = {f"{code}-{code}" for pair in requested_pairs for code in pair.split("-")}
    return {
        name: _SPLIT_BY_PART[part]
        for name, (part, pair) in parts.items()
        if part == "training" or pair in {"dev": dev_pairs, "test": requested_pairs}.get(part, ())
    }


def _parse_records(content: bytes, filename: str) -> list[dict[str, Any]]:
    try:
        records = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{filename} is not JSON: {error}.") from error
    if not (
        records and isinstance(records, list) and all(isinstance(record, dict) and "id" in record for record in records)
    ):
        raise InputError(f"{filename} is not one of MCL-WiC's files, which are lists of records with an id.")
    # The published trial.ar-ar.gold has a byte order mark inside its first id.
    records = [record | {"id": str(record["id"]).strip("\ufeff ")} for record in records]
    if len({record["id"] for record in records}) < len(records):
        raise InputError(f"{filename} has an id twice.")
    return records


def _parse_labels(content: bytes, filename: str) -> dict[str, bool]:
    tags = {record["id"]: str(record.get("tag")).strip().upper() for record in _parse_records(content, filename)}
    if invalid_ids := [pair_id for pair_id, tag in tags.items() if tag not in _LABEL_BY_TAG]:
        raise InputError(f"In {filename}, {invalid_ids[0]} has no tag T or F.")
    return {pair_id: _LABEL_BY_TAG[tag] for pair_id, tag in tags.items()}


def _parse_pairs(
    content: bytes, filename: str, split: str, labels: dict[str, bool] | None, language: str | None
) -> Iterator[Pair]:
    records = _parse_records(content, filename)
    if labels is not None and (unmatched_ids := labels.keys() ^ {record["id"] for record in records}):
        raise InputError(
            f"{filename} and its gold file differ in {len(unmatched_ids):,} ids, "
            f"such as {min(unmatched_ids)}. Check that both are of the same split and languages."
        )
    for record in records:
        pair_id = record["id"]
        match = _FILENAME_PREFIX.match(pair_id) or _FILENAME_PREFIX.match(filename)
        codes = match[2].lower().split("-") if match else [language or "en"] * 2
        try:
            texts = [record[name] for name in ("lemma", "pos", "sentence1", "sentence2")]
            "".join(texts).encode()
            if max(map(len, texts)) > MAX_CELL_LENGTH:
                raise ValueError(f"a text has more than {MAX_CELL_LENGTH:,} characters, which is the limit")
            ranges = [
                record.get(f"ranges{side}") or f"{record[f'start{side}']}-{record[f'end{side}']}" for side in SIDES
            ]
            spans = [parse_ranges(str(range_text), text) for range_text, text in zip(ranges, texts[2:], strict=True)]
        except KeyError as error:
            raise InputError(f"In {filename}, {pair_id} has no {error.args[0]}.") from error
        except (TypeError, ValueError) as error:
            raise InputError(f"In {filename}, {pair_id} cannot be read: {error}.") from error
        yield Pair(
            pair_id,
            texts[0],
            texts[1],
            (texts[2], texts[3]),
            (spans[0], spans[1]),
            (codes[0], codes[1]),
            labels[pair_id] if labels else None,
            split,
        )
