"""The base class of HTTP translators: the request, its timeout and key, and the mapping of statuses to errors."""

import os
import threading
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, ClassVar
from urllib.parse import quote, quote_plus, urlsplit

import requests
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from wsd_core.errors import InputError, TranslatorError
from wsd_core.hashing import compute_content_id
from wsd_core.redaction import redact_urls
from wsd_core.translate.translator import (
    Direction,
    MalformedResponseError,
    RateLimitError,
    RefusedError,
    ResponseTimeoutError,
    TransientError,
    Translator,
    UnreachableError,
)

_CONNECT_TIMEOUT_SECONDS = 10.0
_DEFAULT_PORTS = {"http": 80, "https": 443}
# Shorter strings occur in ordinary text.
_MIN_SECRET_LENGTH = 8
_thread_local = threading.local()


class Service(Translator):
    ENDPOINT: ClassVar[str]
    KEY_VARIABLE: ClassVar[str] = ""

    @abstractmethod
    def request(self, texts: Sequence[str], direction: Direction) -> dict[str, Any]:
        """Return the keyword arguments of the POST request that translates `texts`."""

    @abstractmethod
    def translations(self, body: Any) -> list[object]:
        """Return the translations in the JSON `body` of a successful response."""

    @abstractmethod
    def complaint(self, body: Any) -> str:
        """Return the message in the JSON `body` of an error response."""

    def raise_if_fatal(self, status: int, message: str) -> None:
        """Raise a GlossflowError, which ends the run, if `status` and `message` imply that every request will fail."""
        if status in (401, 403):
            raise TranslatorError(f"{self.display_name} refused the request: {message}")

    @property
    def url(self) -> str:
        return (self.settings.endpoint or self.ENDPOINT).rstrip("/").removesuffix("/translate") + "/translate"

    @property
    def endpoint_id(self) -> str:
        url = urlsplit(self.url)
        host = "127.0.0.1" if url.hostname == "localhost" else url.hostname
        return compute_content_id(host, url.port or _DEFAULT_PORTS[url.scheme], url.path)

    @property
    def display_name(self) -> str:
        """The endpoint without its path, in which a proxy may expect a token."""
        url = urlsplit(self.url)
        return f"{url.scheme}://{url.netloc}"

    @property
    def key_origin(self) -> str:
        return "the Secret block" if self._key_source else self.KEY_VARIABLE

    @cached_property
    def key(self) -> str:
        key = (self._key_source() if self._key_source else os.environ.get(self.KEY_VARIABLE, "")).strip()
        if not (key.isascii() and key.isprintable()):  # requests would quote it in an exception.
            raise InputError(f"The key in {self.key_origin} has non-ASCII or unprintable characters. Copy it again.")
        return key

    def translate(self, texts: Sequence[str], direction: Direction) -> list[object]:
        arguments, timeout = self.request(texts, direction), self.settings.timeout
        if not hasattr(_thread_local, "session"):
            _thread_local.session = requests.Session()
        try:
            # A redirect would carry the key to a host that the user did not name.
            response = _thread_local.session.post(
                self.url, timeout=(min(timeout, _CONNECT_TIMEOUT_SECONDS), timeout), allow_redirects=False, **arguments
            )
        except requests.exceptions.SSLError as error:
            cause = self._redact(str(error))
            raise TranslatorError(f"No secure connection to {self.display_name} could be made: {cause}") from None
        except requests.ReadTimeout:
            raise ResponseTimeoutError(f"no answer within {timeout:g} s") from None
        except requests.ConnectionError:
            raise UnreachableError("no connection") from None
        except requests.RequestException as error:
            raise MalformedResponseError(f"an invalid response ({type(error).__name__})") from None
        if response.status_code != 200:
            raise self._create_error(response)
        try:
            translations = self.translations(response.json())
        except ValueError, LookupError, TypeError, AttributeError:
            raise MalformedResponseError("a response that is not the documented JSON") from None
        if len(self.key) >= _MIN_SECRET_LENGTH and self.key in response.text:
            raise MalformedResponseError("a response that quotes the key")
        return translations

    def _redact(self, message: str) -> str:
        """Remove the key, long segments of the endpoint's path, and the credentials of any URL from `message`."""
        segments = urlsplit(self.url).path.split("/")[:-1]
        secrets = [self.key, quote(self.key, safe=""), quote_plus(self.key)]
        for secret in filter(None, secrets + [segment for segment in segments if len(segment) >= _MIN_SECRET_LENGTH]):
            message = message.replace(secret, "***")
        return redact_urls(message)

    def _create_error(self, response: requests.Response) -> Exception:
        status, detail, retry_after = response.status_code, response.reason, None
        with suppress(ValueError, LookupError, TypeError):
            detail = self.complaint(response.json())
        with suppress(KeyError, InvalidHeader):
            retry_after = Retry().parse_retry_after(response.headers["Retry-After"])
        request_id = f", request {response.headers['X-RequestId']}" if "X-RequestId" in response.headers else ""
        message = f"{detail} (HTTP {status}{request_id})"
        message = "".join(filter(str.isprintable, self._redact(message)))[:400]
        self.raise_if_fatal(status, message)
        if 300 <= status < 400 or status in (404, 405):
            return InputError(
                f"{self.display_name} is not an endpoint of {self.settings.translator}: {message}. Check the endpoint."
            )
        if status == 429:
            return RateLimitError(message, retry_after)
        return TransientError(message, retry_after) if status >= 500 or status == 408 else RefusedError(message)
