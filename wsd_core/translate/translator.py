"""The translator interface, and the errors of a single request."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple

from wsd_core.settings import ParaphraseSettings
from wsd_core.translate.language_tags import LanguageTag, parse_tag

VENDOR_ENDPOINT_ID = "vendor"
"""The `endpoint_id` of all endpoints of a vendor's cloud, which serve the same models."""
type KeySource = Callable[[], str]
"""Called only when a request needs the key."""


class Direction(NamedTuple):
    source: str
    target: str

    def __str__(self) -> str:
        return f"{self.source} to {self.target}"

    @property
    def back(self) -> Direction:
        return Direction(self.target, self.source)


class Limits(NamedTuple):
    """The maximum text count and total size of one request, and the maximum number of concurrent requests."""

    texts: int
    size: int
    at_once: int


class RequestError(Exception):
    """One request failed, and others may succeed. An error that ends the run is a `GlossflowError`."""


class RefusedError(RequestError):
    """The same request would be refused again."""


class TransientError(RequestError):
    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class RateLimitError(TransientError):
    """HTTP 429, which is not caused by any one text."""


class UnreachableError(TransientError):
    """No connection was made."""


class ResponseTimeoutError(TransientError):
    """The service got the request, and may have charged for it, but did not respond within the timeout."""


class MalformedResponseError(TransientError):
    """The service responded, and may have charged for it, but not with a translation of each text."""


class Translator(ABC):
    LIMITS: ClassVar[Limits]
    PRESERVES_ALIGNMENT: ClassVar[bool] = False
    """If True, the translations in a response stay aligned with their texts even if one is empty."""
    PRICE_PER_MILLION: ClassVar[float] = 0.0
    """In US dollars per million characters."""
    TRANSLATES_ONE_SENTENCE: ClassVar[bool] = False
    """If True, texts are split into sentences, because the model drops sentences of a longer input."""
    MIN_CHARACTERS_PER_MINUTE: ClassVar[int] = 0
    """The quota of the smallest tier, if the service limits characters and not requests."""

    def __init__(self, settings: ParaphraseSettings, key_source: KeySource | None = None) -> None:
        self.settings, self._key_source = settings, key_source

    @abstractmethod
    def translate(self, texts: Sequence[str], direction: Direction) -> Sequence[object]:
        """Translate `texts` in one request. The caller validates that the result has one string for each."""

    def get_model_id(self, direction: Direction) -> str:
        """Return the id of the model for `direction`, which is part of the cache key."""
        return self.settings.model or ""

    @property
    def endpoint_id(self) -> str:
        """Identifies the server in cache keys. Empty if there is no server."""
        return ""

    @property
    def display_name(self) -> str:
        """Names the translator in messages. It contains no credential."""
        return self.settings.translator

    def get_language_code(self, tag: LanguageTag) -> str:
        """Return this translator's code for `tag`."""
        return str(tag)

    def get_service_direction(self, direction: Direction) -> Direction:
        """Convert `direction` from the user's tags to the codes that `translate` and `get_model_id` take."""
        return Direction(*(self.get_language_code(parse_tag(tag)) for tag in direction))

    def get_serial_request_count(self) -> int:
        """Return how many requests the service must accept in one minute before several are sent concurrently."""
        return 0

    def count_characters(self, text: str) -> int:
        """Return the number of characters that are billed for `text`."""
        return len(text)

    def measure_size(self, text: str) -> int:
        """Return the size of `text` in the unit of `Limits.size`."""
        return self.count_characters(text)

    def count_requests(self, texts: Sequence[str]) -> int:
        """Return how many requests a batch of `texts` counts as in the service's rate limit."""
        return 1

    @property
    def limits(self) -> Limits:
        """LIMITS with the settings applied. The size is capped by the per-minute quota, which no request can exceed."""
        settings, defaults = self.settings, self.LIMITS
        sizes = (defaults.size, settings.batch_characters, settings.characters_per_minute)
        max_texts = min(defaults.texts, settings.batch_texts or defaults.texts)
        return Limits(max_texts, min(filter(None, sizes)), settings.requests_at_once or defaults.at_once)
