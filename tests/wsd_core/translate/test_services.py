"""Round trips against mock services on loopback."""

import random

import pytest

from tests.conftest import find_free_port
from tests.services import KEY, TEXTS, assert_paraphrased, make_paraphrase, read_cached_translations
from wsd_core.errors import BudgetError, InputError, TranslatorError
from wsd_core.translate.sender import PROBE_TEXT


def test_each_distinct_text_is_paid_for_once(run, service):
    assert_paraphrased(run(service, TEXTS * 2), TEXTS * 2)
    assert (len(service.requests), len(service.billed)) == (2, 80)
    cached_result = run(service, TEXTS[::-1])
    assert_paraphrased(cached_result, TEXTS[::-1])
    assert (cached_result.requests, len(service.requests)) == (0, 2)
    run(service, [*TEXTS, "sentence 1."])
    assert service.billed[80:] == ["sentence 1.", "<sentence 1.>"]


def test_another_translator_model_or_pivot_has_a_separate_cache(run, azure, libre):
    results = [run(azure), run(libre), run(azure, model="medical"), run(azure, via="fr"), run(azure, via="fr,es")]
    assert [result.requests for result in results] == [2, 2, 2, 2, 0]
    assert [(line.line, line.via) for line in results[-1].lines[:3]] == [(1, "fr"), (1, "es"), (2, "fr")]


@pytest.mark.parametrize(
    ("texts", "request_count"),
    [([f"t{number}" for number in range(2_500)], 6), ([f"{number} " + "😀" * 4_000 for number in range(20)], 8)],
    ids=["elements", "surrogate pairs"],
)
def test_azures_requests_are_full_and_never_too_large(run, azure, texts, request_count):
    result = run(azure, texts, batch_characters=50_000)
    assert_paraphrased(result, texts)
    assert len(azure.requests) == request_count
    assert result.cost.characters == sum(len(text.encode("utf-16-le")) // 2 for text in azure.billed)


def test_an_oversized_text_is_split_and_an_oversized_word_is_rejected(run, azure):
    azure.transform_text = str.upper
    long_text, word = " ".join(TEXTS), "x" * 200
    first, second = run(azure, [long_text, word], batch_characters=100).lines
    assert (first.translation.replace("<", "").replace(">", ""), second.paraphrase) == (long_text, None)
    assert all(text.endswith((".", ">")) for text in azure.billed)


def test_requests_at_once_limits_the_concurrency(run, azure):
    azure.latency = 0.03
    assert_paraphrased(run(azure, batch_texts=2, requests_at_once=3))
    assert 1 < azure.max_in_flight_count <= 3


@pytest.mark.parametrize("code", [429001, 500000, 503000, 408002])
def test_a_transient_error_is_retried(run, service, code):
    service.fault = lambda number, texts: service.make_error(code) if number <= 6 else None
    assert_paraphrased(run(service))
    assert len([text for text in service.billed if text != PROBE_TEXT]) == 80


def test_a_batch_too_large_for_a_rate_limit_is_split(run, azure):
    azure.fault = lambda number, texts: azure.make_error(429000) if len(texts) > 12 else None
    assert_paraphrased(run(azure))


@pytest.mark.parametrize(
    ("settings", "fault", "error", "message"),
    [
        ({"key": "wrong-key"}, None, InputError, "refused the key.*AZURE_TRANSLATOR_REGION"),
        ({"via": "xx"}, None, InputError, "these languages"),
        ({}, lambda azure: azure.make_error(403001), TranslatorError, "quota is spent"),
        ({}, lambda azure: azure.make_error(403000), TranslatorError, "refused the request"),
        ({}, lambda azure: (*azure.make_error(429000), {"Retry-After": 86_400}), TranslatorError, "a wait of over"),
        ({}, lambda azure: (307, b"", {"Location": f"{azure.url}/translate"}), InputError, "Check the endpoint"),
    ],
)
def test_a_fatal_error_ends_the_run_after_one_request(run, azure, monkeypatch, settings, fault, error, message):
    key = settings.get("key", KEY)
    monkeypatch.setenv("AZURE_TRANSLATOR_KEY", key)
    azure.fault = lambda number, texts: fault and fault(azure)
    with pytest.raises(error, match=message) as caught:
        run(azure, batch_texts=2, via=settings.get("via", "es"))
    assert len(azure.requests) == 1
    assert key not in str(caught.value)


@pytest.mark.parametrize(("key", "message"), [("", "Set AZURE_TRANSLATOR_KEY"), ("one\ntwo", "Copy it again")])
def test_a_key_is_required_only_for_uncached_texts(run, azure, monkeypatch, key, message):
    monkeypatch.setenv("AZURE_TRANSLATOR_REGION", "westeurope")
    run(azure)
    assert azure.region == "westeurope"
    monkeypatch.setenv("AZURE_TRANSLATOR_KEY", key)
    assert_paraphrased(run(azure))
    with pytest.raises(InputError, match=message):
        run(azure, ["Another."])


def test_translations_before_a_quota_error_stay_cached(run, azure):
    azure.fault = lambda number, texts: azure.make_error(403001) if number > 5 else None
    with pytest.raises(TranslatorError):
        run(azure, batch_texts=2)
    assert len(azure.requests) <= 5 + 4
    azure.fault = lambda number, texts: None
    assert_paraphrased(run(azure))
    assert len(azure.billed) == 80


def test_libretranslates_400_is_classified_without_parsing_its_message(run, libre, monkeypatch):
    libre.key, libre.max_texts, libre.max_text_length = KEY, 7, 30
    with pytest.raises(InputError, match="Demandez une clé"):
        run(libre)
    monkeypatch.setenv("LIBRETRANSLATE_API_KEY", "wrong")
    with pytest.raises(InputError, match="refused the key in LIBRETRANSLATE_API_KEY"):
        run(libre)
    monkeypatch.setenv("LIBRETRANSLATE_API_KEY", KEY)
    with pytest.raises(InputError, match="xx n'est pas"):
        run(libre, via="xx")
    texts = [*(f"Sentence {number}." for number in range(500)), "This one is past the operator's limit."]
    assert_paraphrased(run(libre, texts, requests_at_once=1), texts, rejected=texts[-1:])
    assert sum(texts is None for _, texts in libre.requests) < 25


def get_malformed_body_factories(service):
    def make_shifted_body(texts):
        return service.make_body([*(f"wrong {text}" for text in texts[1:]), ""])

    return {
        "too few": lambda texts: service.make_body(["wrong"] * (len(texts) - 1)),
        "too many": lambda texts: service.make_body(["wrong"] * (len(texts) + 1)),
        "shifted": make_shifted_body,
        "blank": lambda texts: service.make_body([" "] * len(texts)),
        "null": lambda texts: service.make_body([None] * len(texts)),
        "lone surrogate": lambda texts: service.make_body(["\ud800"] * len(texts)),
        "truncated": lambda texts: b'[{"translations": [{"te',
        "wrong schema": lambda texts: {"translatedText": "w" * len(texts)},
    }


@pytest.mark.parametrize("kind", get_malformed_body_factories(None))
def test_a_malformed_response_is_never_used(run, service, kind):
    make_body = get_malformed_body_factories(service)[kind]
    service.fault = lambda number, texts: (200, make_body(texts)) if TEXTS[7] in texts else None
    assert_paraphrased(run(service), rejected=[TEXTS[7]])
    service.fault = lambda number, texts: None
    assert_paraphrased(run(service))


@pytest.mark.parametrize("code", [400000, 500000])
@pytest.mark.parametrize("texts", [TEXTS, TEXTS[7:8]], ids=["among others", "alone"])
def test_one_untranslatable_text_is_rejected(run, service, code, texts):
    service.fault = lambda number, batch: service.make_error(code) if TEXTS[7] in batch else None
    assert_paraphrased(run(service, texts), texts, rejected=[TEXTS[7]])


@pytest.mark.parametrize("response", [(503, b"<html>"), (200, b"<html>")])
@pytest.mark.parametrize("success_count", [0, 3])
def test_an_outage_fails_the_run_and_rejects_nothing(run, service, response, success_count):
    service.fault = lambda number, texts: response if number > success_count else None
    with pytest.raises(TranslatorError, match="keeps failing, from en to es"):
        run(service, batch_texts=5, retries=3)


def test_a_service_that_translates_nothing_fails_the_run(run, libre):
    libre.fault = lambda number, texts: None if texts == [PROBE_TEXT] else libre.make_error(500000)
    with pytest.raises(TranslatorError, match="None of the 6 texts"):
        run(libre, TEXTS[:6])


def test_a_wrong_script_is_logged(run, azure, caplog):
    assert [line.line for line in run(azure, ["\u200f ", "عين"]).lines] == [2]
    assert "no text has a letter" in caplog.text


def test_a_timeout_or_connection_error_ends_the_run(run, azure):
    with pytest.raises(TranslatorError, match="no connection"):
        run(azure, endpoint=f"http://127.0.0.1:{find_free_port()}")
    azure.latency = 0.3
    with pytest.raises(TranslatorError, match=r"no answer within 0\.05 s"):
        run(azure, timeout=0.05, retries=1)


@pytest.mark.parametrize("seed", range(6))
def test_under_random_faults_no_text_gets_anothers_translation(run, azure, tmp_path, seed):
    rng, body_factories = random.Random(seed), list(get_malformed_body_factories(azure).values())
    faults = [lambda texts: azure.make_error(429000), lambda texts: azure.make_error(500000)]
    faults += [lambda texts, make_body=make_body: (200, make_body(texts)) for make_body in body_factories]
    azure.fault = lambda _, texts: rng.choice(faults)(texts) if texts != [PROBE_TEXT] and rng.random() < 0.4 else None
    result = run(azure, batch_texts=7)
    assert all(line.paraphrase in (None, make_paraphrase(line.text)) for line in result.lines)
    assert sum(line.paraphrase is None for line in result.lines) < 8
    cached = read_cached_translations(tmp_path)
    assert all(cached[text] == f"<{text}>" for text in cached.keys() & set(TEXTS))


def test_a_dry_run_counts_uncached_characters_and_has_no_side_effects(run, azure, tmp_path):
    character_count = sum(map(len, TEXTS))
    cost = run(azure, TEXTS * 2, dry_run=True).cost
    assert (cost.characters, cost.estimated_characters, cost.dollars) == (
        2 * character_count,
        character_count,
        2 * character_count * 10 / 1e6,
    )
    assert (azure.requests, (tmp_path / "w").exists()) == ([], False)
    azure.fault = lambda number, texts: azure.make_error(403001) if number > 1 else None
    with pytest.raises(TranslatorError):
        run(azure)
    remaining_cost = run(azure, dry_run=True, price_per_million=1e6).cost
    azure.fault = lambda number, texts: None
    assert (remaining_cost.characters, remaining_cost.estimated_characters) == (run(azure).cost.characters, 0)
    assert (remaining_cost.dollars, run(azure, dry_run=True).cost.characters) == (character_count + 80, 0)


def test_a_budget_is_never_exceeded(run, azure):
    character_count = sum(map(len, TEXTS))
    with pytest.raises(BudgetError, match="nothing was sent"):
        run(azure, max_characters=2 * character_count - 1)
    assert (azure.requests, run(azure, dry_run=True, max_characters=character_count).cost.over_budget) == ([], True)
    with pytest.raises(BudgetError, match="Stopped after"):  # The back-translation exceeds its estimate.
        run(azure, max_characters=2 * character_count, batch_texts=3)
    assert character_count < sum(map(len, azure.billed)) <= 2 * character_count
    run(azure)
    assert_paraphrased(run(azure, max_characters=0))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"via": "en"}, "cannot go via en"),
        ({"via": "../x"}, "language codes"),
        ({"endpoint": "http://me:hunter2@127.0.0.1"}, "no key, password or query"),
        ({"endpoint": "127.0.0.1:5000"}, "must start with http"),
        ({"key": "hunter2"}, "unknown key"),
        ({"translator": "local"}, "has no endpoint"),
        ({"max_characters": -1}, "at least 0"),
    ],
)
def test_an_invalid_setting_raises_a_specific_error(run, azure, settings, message):
    with pytest.raises(InputError, match=message) as caught:
        run(azure, **settings)
    assert "hunter2" not in str(caught.value)
