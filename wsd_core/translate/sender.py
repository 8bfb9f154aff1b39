"""Concurrent sending of batches, with retries, and bisection to separate a failing text from a failing service."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from itertools import batched

from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential, wait_random

from wsd_core.datasets.rejects import Reason
from wsd_core.errors import InputError, TranslatorDownError
from wsd_core.progress import ProgressCallback
from wsd_core.translate.batches import pack_batches
from wsd_core.translate.budget import CharacterBudget
from wsd_core.translate.failures import Failure
from wsd_core.translate.rate_limit import RateLimiter, SenderAbortedError
from wsd_core.translate.translator import (
    Direction,
    MalformedResponseError,
    RateLimitError,
    RefusedError,
    RequestError,
    ResponseTimeoutError,
    TransientError,
    Translator,
    UnreachableError,
)

INITIAL_BACKOFF_SECONDS = 0.25
_MAX_BACKOFF_SECONDS = 60.0
_MAX_RETRY_AFTER_SECONDS = 900.0
_BATCH_RETRY_COUNT = 2
# If this text fails too, the fault is in the service and not in a text.
PROBE_TEXT = "OK"


class Sender:
    """Translates texts in one `direction`, and passes each response's translations to `on_response` as it arrives."""

    def __init__(
        self,
        translator: Translator,
        direction: Direction,
        budget: CharacterBudget,
        rate_limiter: RateLimiter,
        on_response: Callable[[dict[str, str]], None],
    ) -> None:
        self.failures: dict[str, Failure] = {}
        self._translator, self._direction, self._on_response = translator, direction, on_response
        self._budget, self._rate_limiter = budget, rate_limiter
        self._max_batch_texts = translator.limits.texts
        self._max_retry_count = translator.settings.retries
        self._has_responded = False

    def send(self, texts: Sequence[str], progress: ProgressCallback) -> None:
        limits, measure_size = self._translator.limits, self._translator.measure_size
        oversized = Failure(Reason.UNTRANSLATABLE, f"a word exceeds the request size of {limits.size:,}")
        self.failures |= {text: oversized for text in texts if measure_size(text) > limits.size}
        # Sorting by length minimises a model's padding, and makes batches independent of the input order.
        ordered = sorted((text for text in texts if text not in self.failures), key=lambda text: (len(text), text))
        batches = list(pack_batches(ordered, self._translator))
        if not batches:
            return
        # The first batch is sent alone, so that a bad key or language costs one request.
        self._translate_batch(batches[0])
        done_count = len(batches[0])
        with ThreadPoolExecutor(limits.at_once) as executor:
            try:
                text_counts = {
                    executor.submit(copy_context().run, self._run_worker, batch): len(batch) for batch in batches[1:]
                }
                for future in as_completed(text_counts):
                    future.result()
                    done_count += text_counts[future]
                    progress(done_count, len(ordered))
            except BaseException:
                self._rate_limiter.abort()
                raise

    def _run_worker(self, batch: list[str]) -> None:
        try:
            with suppress(SenderAbortedError):
                self._translate_batch(batch)
        except BaseException:
            self._rate_limiter.abort()
            raise

    def _translate_batch(self, batch: list[str], *, is_bisecting: bool = False) -> None:
        """Translate `batch`. If it fails while the service works, bisect it until the failing text is alone."""
        if len(batch) > (max_texts := min(self._max_batch_texts, self._rate_limiter.max_batch_texts)):
            for part in batched(batch, max_texts, strict=False):
                self._translate_batch(list(part), is_bisecting=is_bisecting)
            return
        try:
            translations = self._request_with_retries(batch, 0 if is_bisecting else _BATCH_RETRY_COUNT)
        except RateLimitError:  # The rate limiter has lowered max_batch_texts.
            self._translate_batch(batch, is_bisecting=is_bisecting)
        except RequestError as error:
            if len(batch) == 1:
                self._retry_single_text(batch[0])
                return
            if not is_bisecting:
                self._probe_service(self._max_retry_count)
            for half in (batch[: len(batch) // 2], batch[len(batch) // 2 :]):
                self._translate_batch(half, is_bisecting=True)
            if isinstance(error, RefusedError) and self.failures.keys().isdisjoint(batch):
                # No text was at fault, so the batch was refused for its length.
                self._max_batch_texts = min(self._max_batch_texts, len(batch) // 2)
        else:
            self._handle_response(batch, translations)

    def _retry_single_text(self, text: str) -> None:
        """Record a failure for `text` only if it fails between two successful probes."""
        self._probe_service(self._max_retry_count)
        try:
            translations = self._request_with_retries([text], _BATCH_RETRY_COUNT)
        except RequestError as error:
            self._probe_service(_BATCH_RETRY_COUNT)
            self.failures[text] = Failure(Reason.UNTRANSLATABLE, str(error), isinstance(error, TransientError))
        else:
            self._handle_response([text], translations)

    def _probe_service(self, retry_count: int) -> None:
        """End the run unless the service translates PROBE_TEXT."""
        try:
            self._request_with_retries([PROBE_TEXT], retry_count)
        except RefusedError as error:
            name = self._translator.settings.translator
            raise InputError(f"{name} does not translate {self._direction}: {error}.") from None
        except RequestError as error:
            raise self._create_outage_error(error) from None

    def _create_outage_error(self, error: RequestError) -> TranslatorDownError:
        advice = "Check that it runs, and paraphrase.endpoint."
        if isinstance(error, RateLimitError):
            advice = "Its quota may be spent. If it limits the rate, set paraphrase.characters_per_hour or "
            advice += "paraphrase.requests_per_minute."
        name = self._translator.display_name
        return TranslatorDownError(f"{name} keeps failing, from {self._direction}: {error}. {advice}")

    def _request_with_retries(self, batch: list[str], retry_count: int) -> list[str]:
        """Raise RateLimitError only if `batch` has to be split."""
        retrying = Retrying(
            retry=retry_if_exception_type(TransientError),
            stop=partial(self._should_stop, len(batch), retry_count),
            wait=_compute_backoff,
            sleep=self._rate_limiter.sleep,
            reraise=True,
        )
        return retrying(self._request, batch)

    def _should_stop(self, text_count: int, retry_count: int, state: RetryCallState) -> bool:
        error = _get_error(state)
        if isinstance(error, RateLimitError):  # `_request` ends the run after too many.
            return text_count > self._rate_limiter.max_batch_texts
        if error.retry_after:
            retry_count = self._max_retry_count
        # Waiting repairs neither a malformed response nor an endpoint at which no server ever responded.
        if isinstance(error, MalformedResponseError) or (
            isinstance(error, UnreachableError) and not self._has_responded
        ):
            retry_count = min(retry_count, 1)
        return state.attempt_number > min(retry_count, self._max_retry_count)

    def _request(self, batch: list[str]) -> list[str]:
        character_count = sum(map(self._translator.count_characters, batch))
        self._budget.reserve(character_count)
        try:
            with self._rate_limiter.acquire(batch):
                translations = _parse_translations(self._translator.translate(batch, self._direction), len(batch))
        except (RequestError, SenderAbortedError) as error:
            if not isinstance(error, MalformedResponseError | ResponseTimeoutError):
                self._budget.refund(character_count)
            if isinstance(error, TransientError):
                self._check_wait_limits(error)
            raise
        if not (any(translations) or self._translator.PRESERVES_ALIGNMENT):
            raise MalformedResponseError("an empty translation")
        self._has_responded = True
        return translations

    def _check_wait_limits(self, error: TransientError) -> None:
        """Apply `error.retry_after` to all threads, or end the run if waiting is futile."""
        if (error.retry_after or 0) > _MAX_RETRY_AFTER_SECONDS:
            message = f"{error}, and asks for a wait of over {_MAX_RETRY_AFTER_SECONDS:.0f} s"
            raise self._create_outage_error(RateLimitError(message)) from None
        if isinstance(error, RateLimitError) and self._rate_limiter.consecutive_violation_count > self._max_retry_count:
            raise self._create_outage_error(error) from None
        self._rate_limiter.pause_requests(error.retry_after or 0)

    def _handle_response(self, batch: list[str], translations: list[str]) -> None:
        translated = {text: translation for text, translation in zip(batch, translations, strict=True) if translation}
        untranslated = [text for text in batch if text not in translated]
        if untranslated and not self._translator.PRESERVES_ALIGNMENT:
            # The other translations may have shifted into the gap, so both groups are requested again.
            self._translate_batch(list(translated), is_bisecting=True)
            self._translate_batch(untranslated, is_bisecting=True)
            return
        self.failures |= dict.fromkeys(untranslated, Failure(Reason.UNTRANSLATABLE, "no complete translation"))
        if translated:
            self._on_response(translated)


def _get_error(state: RetryCallState) -> TransientError:
    error = state.outcome and state.outcome.exception()
    assert isinstance(error, TransientError)
    return error


def _compute_backoff(state: RetryCallState) -> float:
    """Return the seconds before the next attempt. After a 429 it is 0, because the rate limiter pauses all threads."""
    if isinstance(_get_error(state), RateLimitError):
        return 0.0
    return (
        wait_exponential(multiplier=INITIAL_BACKOFF_SECONDS, max=_MAX_BACKOFF_SECONDS)
        + wait_random(0, INITIAL_BACKOFF_SECONDS)
    )(state)


def _parse_translations(items: Sequence[object], expected_count: int) -> list[str]:
    if len(items) != expected_count:
        raise MalformedResponseError(f"{len(items)} translations for {expected_count} texts")
    try:
        return [text.strip().encode().decode() for text in items]  # type: ignore[attr-defined]
    except AttributeError, UnicodeError:
        raise MalformedResponseError("a translation that is not a valid string") from None
