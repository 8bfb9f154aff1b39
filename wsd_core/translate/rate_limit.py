"""Pacing of requests: under the quota in the settings, and under the one that HTTP 429 responses reveal."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from wsd_core.translate.translator import RateLimitError, Translator

# One second over a minute, because the service's window starts when a request arrives.
WINDOW_SECONDS = 61.0
# LibreTranslate forgives one violation every 10 minutes, or every 30 in older releases.
_THROTTLE_SECONDS = 1_800.0
_BATCH_REDUCTION_FACTOR = 4
_MIN_LOGGED_WAIT_SECONDS = 3.0


class SenderAbortedError(Exception):
    """Another thread has ended the run."""


class Clock:
    """The time source and the interruptible sleep, which tests replace."""

    def get_time(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float, interrupt: threading.Event) -> None:
        interrupt.wait(seconds)


class _Usage(NamedTuple):
    time: float
    characters: int
    requests: int


@dataclass
class _Throttle:
    """Limits inferred from 429 responses. They are relaxed at `expiry`, in case other clients caused them."""

    expiry: float = -math.inf
    max_batch_texts: int | None = None
    characters_per_window: int | None = None
    requests_per_window: int | None = None


class RateLimiter:
    """Shared by all threads and directions of a run."""

    def __init__(self, translator: Translator, log_callback: Callable[[str], None]) -> None:
        self.request_count = 0
        self.consecutive_violation_count = 0
        self._translator, self._log_callback, self._clock = translator, log_callback, Clock()
        self._condition, self._aborted = threading.Condition(), threading.Event()
        self._window: deque[_Usage] = deque()
        self._window_characters = self._window_requests = 0
        self._throttle = _Throttle()
        self._in_flight_count = self._pause_count = 0
        self._paused_until = self._logged_until = -math.inf
        self._serial_request_count = translator.get_serial_request_count()

    @property
    def max_batch_texts(self) -> int:
        """The largest batch that the service's rate limit is expected to admit."""
        return self._get_throttle().max_batch_texts or self._translator.limits.texts

    @contextmanager
    def acquire(self, batch: Sequence[str]) -> Iterator[None]:
        """Block until `batch` may be sent. A RateLimitError inside the context pauses every thread."""
        usage, pause_count = self._wait_for_capacity(batch)
        try:
            yield
        except RateLimitError as error:
            with self._condition:
                if usage in self._window:
                    self._remove_usage(usage)
                # Requests that were in flight together are one violation.
                if pause_count == self._pause_count:
                    self._record_violation(len(batch), error.retry_after)
            raise
        else:
            self.consecutive_violation_count = 0
        finally:
            with self._condition:
                self._in_flight_count -= 1
                self._condition.notify_all()

    def pause_requests(self, seconds: float) -> None:
        """Delay every thread's next request by at least `seconds`."""
        with self._condition:
            self._paused_until = max(self._paused_until, self._clock.get_time() + seconds)

    def sleep(self, seconds: float) -> None:
        """Sleep in the calling thread. Raise SenderAbortedError as soon as `abort` is called."""
        if seconds >= _MIN_LOGGED_WAIT_SECONDS and (now := self._clock.get_time()) >= self._logged_until:
            self._logged_until = now + seconds - 1
            self._log_callback(f"waiting {seconds:.0f} s for the service or its quota")
        self._clock.sleep(seconds, self._aborted)
        if self._aborted.is_set():
            raise SenderAbortedError

    def abort(self) -> None:
        """Refuse all further requests. Those in flight still complete."""
        self._aborted.set()

    def _wait_for_capacity(self, batch: Sequence[str]) -> tuple[_Usage, int]:
        """Return the recorded usage of `batch`, and the number of pauses that preceded it."""
        characters, requests = (
            sum(map(self._translator.count_characters, batch)),
            self._translator.count_requests(batch),
        )
        while True:
            with self._condition:
                self._condition.wait_for(lambda: not (self._in_flight_count and self._is_serial()))
                if self._aborted.is_set():
                    raise SenderAbortedError
                usage = _Usage(self._clock.get_time(), characters, requests)
                if (delay := self._compute_delay(usage)) <= 0:
                    self._window.append(usage)
                    self._window_characters += characters
                    self._window_requests += requests
                    self._in_flight_count += 1
                    self.request_count += 1
                    return usage, self._pause_count
            self.sleep(delay)

    def _is_serial(self) -> bool:
        """Return True while concurrent requests could each count as a violation."""
        if self._serial_request_count and self._sum_window()[1] > self._serial_request_count:
            self._serial_request_count = 0
        return bool(self._serial_request_count) or self._clock.get_time() < self._get_throttle().expiry

    def _compute_delay(self, usage: _Usage) -> float:
        settings, throttle = self._translator.settings, self._get_throttle()
        characters, requests = self._sum_window()
        totals_and_quotas = (
            (characters + usage.characters, settings.characters_per_minute),
            (characters + usage.characters, throttle.characters_per_window),
            (requests + usage.requests, settings.requests_per_minute),
            (requests + usage.requests, throttle.requests_per_window),
        )
        is_full = self._window and any(quota and total > quota for total, quota in totals_and_quotas)
        return max(self._paused_until, self._window[0].time + WINDOW_SECONDS if is_full else -math.inf) - usage.time

    def _record_violation(self, text_count: int, retry_after: float | None) -> None:
        now, throttle = self._clock.get_time(), self._get_throttle()
        characters, requests = self._sum_window()
        if not retry_after and not requests:  # The window was empty, so this batch alone may exceed the quota.
            throttle.max_batch_texts = max(1, text_count // _BATCH_REDUCTION_FACTOR)
        elif not retry_after and now < throttle.expiry:  # A single 429 may be due to another client, so it sets none.
            if minimum := self._translator.MIN_CHARACTERS_PER_MINUTE:
                throttle.characters_per_window = max(characters, minimum)
            else:
                throttle.requests_per_window = requests
        throttle.expiry = now + _THROTTLE_SECONDS
        self._pause_count += 1
        self.consecutive_violation_count += 1
        self.pause_requests(retry_after or WINDOW_SECONDS)

    def _get_throttle(self) -> _Throttle:
        with self._condition:
            throttle, now = self._throttle, self._clock.get_time()
            if now < throttle.expiry:
                return throttle
            if throttle.requests_per_window:
                throttle.requests_per_window *= 2
                throttle.expiry = now + _THROTTLE_SECONDS
            else:  # Only a limit on requests comes with a ban, so the others are lifted at once.
                self._throttle = _Throttle()
            return self._throttle

    def _sum_window(self) -> tuple[int, int]:
        """Return the characters and the requests of the last WINDOW_SECONDS."""
        now = self._clock.get_time()
        while self._window and self._window[0].time + WINDOW_SECONDS <= now:
            self._remove_usage(self._window[0])
        return self._window_characters, self._window_requests

    def _remove_usage(self, usage: _Usage) -> None:
        self._window.remove(usage)
        self._window_characters -= usage.characters
        self._window_requests -= usage.requests
