"""Apertium's server, APy. A request takes one text, so a batch is sent as the paragraphs of one text."""

import re
from collections.abc import Sequence
from typing import Any

lazy import langcodes

from wsd_core.translate.language_tags import parse_tag
from wsd_core.translate.service import Service
from wsd_core.translate.translator import Direction, Limits

# Words move across a single line break, but not across a blank line.
_SEPARATOR = "\n\n"
# Apertium flags words that it cannot analyse, transfer or inflect. To survive the removal of those flags, the same
# characters in the input are escaped as Unicode noncharacters. An e-mail address keeps its @, which Apertium needs.
_FLAG = re.compile(r"[*#]|(?<!\w)@")
_ESCAPES = {"*": "\ufdd0", "#": "\ufdd1", "@": "\ufdd2"}
_UNESCAPE_TABLE = str.maketrans({escape: character for character, escape in _ESCAPES.items()})
# Pairs are named by ISO 639-3 codes. A variant, such as hbs_HR, exists only as a target.
_LANGUAGE_CODES = {
    "hr": "hbs_HR",
    "sr": "hbs_SR",
    "bs": "hbs_BS",
    "hbs": "hbs",
    "pt-BR": "por_BR",
    "ms": "zlm",
    "tl": "tgl",
}
_NATIVE_VARIANT_CODE = re.compile(r"[a-z]{3}_\w+")


def _get_language_code(tag: str) -> str:
    parsed = parse_tag(tag)
    code = parsed.look_up_code(_LANGUAGE_CODES)
    code = langcodes.get(code).to_alpha3() if len(code) == 2 and langcodes.tag_is_valid(code) else code
    if _NATIVE_VARIANT_CODE.fullmatch(tag):
        return f"{code.partition('_')[0]}_{tag.partition('_')[2]}"
    return code


def _escape_text(text: str) -> str:
    return _FLAG.sub(lambda match: _ESCAPES[match[0]], " ".join(text.split()))


class Apertium(Service):
    ENDPOINT = "http://127.0.0.1:2737"
    # APy cuts a text in mid-sentence after 4,096 bytes, or after 1,000 when more than two requests are in flight.
    LIMITS = Limits(texts=1_000, size=4_000, at_once=2)

    @property
    def limits(self) -> Limits:
        configured = super().limits
        return configured._replace(at_once=min(configured.at_once, self.LIMITS.at_once))

    def get_service_direction(self, direction: Direction) -> Direction:
        return Direction(_get_language_code(direction.source).partition("_")[0], _get_language_code(direction.target))

    def measure_size(self, text: str) -> int:
        return len((_escape_text(text) + _SEPARATOR).encode())

    def request(self, texts: Sequence[str], direction: Direction) -> dict[str, Any]:
        pair, joined = f"{direction.source}|{direction.target}", _SEPARATOR.join(map(_escape_text, texts))
        return {"data": {"langpair": pair, "q": joined, "format": "txt", "markUnknown": "yes"}}

    def translations(self, body: Any) -> list[object]:
        paragraphs = _FLAG.sub("", body["responseData"]["translatedText"]).translate(_UNESCAPE_TABLE).split(_SEPARATOR)
        return [" ".join(paragraph.split()) for paragraph in paragraphs]

    def complaint(self, body: Any) -> str:
        return str(body["explanation"])
