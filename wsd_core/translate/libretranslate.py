"""A LibreTranslate server. Its operator sets the limits, and its error messages may be in any language."""

from collections.abc import Sequence
from typing import Any

from wsd_core.errors import InputError
from wsd_core.translate.language_tags import LanguageTag
from wsd_core.translate.service import Service
from wsd_core.translate.translator import Direction, Limits

# The aliases in LibreTranslate's language.py. Its "pt" is European Portuguese, and its "zh" is Simplified Chinese.
_LANGUAGE_CODES = {"zh-Hans": "zh-Hans", "zh-Hant": "zh-Hant", "pt-BR": "pt-BR"}
_SERIAL_REQUEST_COUNT = 500


class LibreTranslate(Service):
    ENDPOINT = "http://127.0.0.1:5000"
    KEY_VARIABLE = "LIBRETRANSLATE_API_KEY"
    # LibreTranslate has no default limits. These keep a server without a GPU within the timeout.
    LIMITS = Limits(texts=50, size=10_000, at_once=4)

    def get_language_code(self, tag: LanguageTag) -> str:
        return tag.look_up_code(_LANGUAGE_CODES)

    def get_serial_request_count(self) -> int:
        """Each 429 counts towards a ban, so requests are serial until the server appears to have no rate limit."""
        return 0 if self.settings.requests_at_once or self.settings.requests_per_minute else _SERIAL_REQUEST_COUNT

    def count_requests(self, texts: Sequence[str]) -> int:
        return len(texts)

    @property
    def limits(self) -> Limits:
        configured = super().limits
        return configured._replace(texts=min(configured.texts, self.settings.requests_per_minute or configured.texts))

    def request(self, texts: Sequence[str], direction: Direction) -> dict[str, Any]:
        body = {"q": list(texts), "source": direction.source, "target": direction.target, "format": "text"}
        return {"json": body | ({"api_key": self.key} if self.key else {})}

    def translations(self, body: Any) -> list[object]:
        if not isinstance(texts := body["translatedText"], list):
            raise TypeError
        return texts

    def complaint(self, body: Any) -> str:
        return str(body["error"])

    def raise_if_fatal(self, status: int, message: str) -> None:
        if status == 403:
            raise InputError(f"{self.display_name} refused the key in {self.key_origin}, or has banned you: {message}.")
        super().raise_if_fatal(status, message)
