"""Pacing and HTTP 429, on a virtual clock."""

import time
from email.utils import formatdate
from itertools import pairwise

import pytest

from tests.services import TEXTS, assert_paraphrased
from wsd_core.errors import TranslatorDownError
from wsd_core.translate.sender import PROBE_TEXT


def record_requests(service, clock, get_response=lambda number, texts: None):
    """Return a list that receives the virtual time and the texts of each request."""
    requests = []
    service.fault = lambda number, texts: requests.append((clock.time, texts)) or get_response(number, texts)
    return requests


def enforce_quota(service, clock, quota, measure):
    """Answer 429 beyond `quota` in a fixed one-minute window, and return the list of the violations' times."""
    violations, window = [], {"start": -60, "usage": 0}

    def get_response(number, texts):
        with service.lock:
            if clock.time >= window["start"] + 60:
                window.update(start=clock.time, usage=0)
            window["usage"] += measure(texts)
            if window["usage"] > quota:
                violations.append(clock.time)
                return service.make_error(429000)
        return None

    service.fault = get_response
    return violations


def count_characters(texts):
    return sum(map(len, texts))


def test_a_429_pauses_for_one_window_and_sets_no_quota(run, service, clock, caplog):
    caplog.set_level("INFO", "glossflow")
    requests = record_requests(
        service, clock, lambda number, texts: service.make_error(429000) if number == 1 else None
    )
    assert_paraphrased(run(service))
    assert {timestamp for timestamp, _ in requests[1:]} == {61}
    assert "waiting 61 s" in caplog.text


@pytest.mark.parametrize(("quota", "max_violation_count"), [(8, 4), (20, 2), (80, 2), (200, 2)])
def test_an_unknown_libretranslate_quota_causes_few_violations(run, libre, clock, quota, max_violation_count):
    texts = [f"Sentence {number}." for number in range(4 * quota + 20)]
    violations = enforce_quota(libre, clock, quota, len)
    assert_paraphrased(run(libre, texts), texts)
    assert 0 < len(violations) <= max_violation_count
    assert all(later - earlier > 60 for earlier, later in pairwise(violations))
    assert clock.time < 61 * (3 + 2 * (2 * len(texts) / quota))


def test_libretranslate_without_a_quota_gets_concurrent_requests(run, libre):
    libre.latency = 0.02
    run(libre, [f"Sentence {number}." for number in range(1_000)])
    assert libre.max_in_flight_count > 1


def test_default_azure_requests_fit_the_free_tier(run, azure, clock):
    texts = [f"Sentence {number} is one of those that make a request exceed the free tier." for number in range(1_500)]
    enforce_quota(azure, clock, 33_300, count_characters)
    assert_paraphrased(run(azure, texts), texts)
    assert 33_000 < max(count_characters(batch) for _, batch in azure.requests) <= 33_300


@pytest.mark.parametrize(
    ("name", "settings", "quota", "measure"),
    [
        ("azure", {"characters_per_hour": 12_000}, 200, count_characters),
        ("libre", {"requests_per_minute": 15}, 15, len),
    ],
)
def test_a_configured_quota_is_never_exceeded(run, request, clock, name, settings, quota, measure):
    service = request.getfixturevalue(name)
    violations = enforce_quota(service, clock, quota, measure)
    assert_paraphrased(run(service, requests_at_once=1, **settings))
    assert (violations, clock.time > 120) == ([], True)


@pytest.mark.parametrize("code", [429000, 503000])
@pytest.mark.parametrize("get_header", [lambda: 20, lambda: formatdate(time.time() + 20, usegmt=True)])
def test_retry_after_sets_the_pause(run, azure, clock, code, get_header):
    azure.fault = lambda number, texts: (
        (*azure.make_error(code), {"Retry-After": get_header()}) if number == 1 else None
    )
    assert_paraphrased(run(azure))
    assert 10 < clock.time <= 21


def test_a_spent_quota_ends_the_run_after_the_retries(run, libre, clock):
    requests = record_requests(libre, clock, lambda number, texts: libre.make_error(429000))
    with pytest.raises(TranslatorDownError, match="quota may be spent"):
        run(libre, retries=4)
    assert [timestamp for timestamp, _ in requests] == [0, 61, 122, 183, 244]


def test_pauses_after_server_errors_double(run, azure, clock, monkeypatch):
    monkeypatch.setattr("wsd_core.translate.sender.INITIAL_BACKOFF_SECONDS", 1)
    requests = record_requests(azure, clock, lambda number, texts: azure.make_error(503000))
    with pytest.raises(TranslatorDownError):
        run(azure, TEXTS, retries=8)
    probes = [timestamp for timestamp, texts in requests if texts == [PROBE_TEXT]]
    assert [int(later - earlier) for earlier, later in pairwise(probes)] == [1, 2, 4, 8, 16, 32, 60, 60]
