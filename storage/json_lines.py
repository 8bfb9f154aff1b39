"""Read and write JSON Lines."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from storage.files import get_filesystem

# JSON allows these raw, but many line readers treat them as line breaks.
_LINE_BREAKS = {ord(character): f"\\u{ord(character):04x}" for character in "\x85\u2028\u2029"}


def format_json_line(values: object) -> str:
    return json.dumps(values, ensure_ascii=False).translate(_LINE_BREAKS)


def write_json_lines(rows: Iterable[object], path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(f"{format_json_line(row)}\n" for row in rows)


def read_json_lines(location: str) -> Iterator[Any]:
    fs, path = get_filesystem(location)
    with fs.open(path, "r", encoding="utf-8") as file:
        yield from map(json.loads, file)
