"""Decoding text files, and rejecting mojibake."""

import re
from contextlib import suppress
from pathlib import Path

lazy import chardet

from wsd_core.errors import InputError

_UNICODE_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# A Windows code page decodes these without an error, but to other letters, so they must be candidates too.
_ALTERNATIVE_ENCODINGS: dict[str | None, tuple[str, ...]] = {
    "cp1250": ("iso8859-2",),
    "cp1251": ("koi8-r", "koi8-u", "iso8859-5", "cp866", "mac-cyrillic"),
    "cp1253": ("iso8859-7",),
    "cp1256": ("iso8859-6",),
}
# The commonest UTF-8 sequences, decoded with a Windows code page. Such words would align with each other.
MOJIBAKE = re.compile("ط§|ظ„|Ø§|Ù„|Ã[©¨¡³¤¶¼§]|â€[™œ“]|Р°")


def decode_file(path: Path, code_page: str | None) -> tuple[str, str]:
    """Return the text of `path` and its encoding: Unicode, `code_page`, or a legacy encoding of the same script."""
    data = path.read_bytes()
    candidates = filter(None, [*_UNICODE_ENCODINGS, code_page, *_ALTERNATIVE_ENCODINGS.get(code_page, ())])
    result = chardet.detect(data, include_encodings=candidates, max_bytes=len(data) + 1, no_match_encoding="utf-8")
    if encoding := result["encoding"]:
        with suppress(UnicodeDecodeError):  # chardet trusts a byte-order mark, even in a truncated file.
            return data.decode(encoding), encoding
    expected = f"UTF-8, UTF-16 or {code_page.replace('cp', 'Windows-')}" if code_page else "UTF-8 or UTF-16"
    raise InputError(f"{path.name} is not {expected} text. Check the language, or save it as UTF-8.")


def reject_mojibake(text: str, location: object) -> None:
    """Raise `InputError`, naming `location`, if `text` is UTF-8 that was decoded with a Windows code page."""
    if match := MOJIBAKE.search(text):
        raise InputError(
            f"{location} has garbled letters, {match[0]!r}. The file mixes two encodings, or was once opened in the "
            "wrong one. Export it again as UTF-8."
        )
