"""Faulty translations are rejected and not cached, and sound ones are kept."""

import pytest
from hypothesis import given, seed
from hypothesis import strategies as st

from storage.translations import TranslationCache
from storage.workspace import Workspace
from tests.services import assert_paraphrased, read_cached_translations
from wsd_core.errors import TranslatorDownError, TranslatorError
from wsd_core.settings import ParaphraseSettings
from wsd_core.translate import create_translator, validation
from wsd_core.translate.cache import CachePartition
from wsd_core.translate.round_trip import RoundTrips
from wsd_core.translate.translator import Direction

GLOSS, SPANISH_GLOSS = "a firm that keeps money", "una empresa que guarda dinero"
TWO_SENTENCES = "We went to the bank. It refused us a loan for the new house."
UNRELATED = [GLOSS, "the side of a river", "We fished all night", "He broke the seal", "sloping land", "to fly low"]
ERROR_TEXTS = ["You have used all free translations for today", "Límite de uso superado, vuelva mañana", "Error"]


def paraphrase_once(libre, tmp_path, language, origin, translation, paraphrase):
    """Return the result for `origin` from a server that gives these two responses."""
    replies = {1: translation, 2: paraphrase}
    libre.fault = lambda number, texts: (200, libre.make_body([replies[number]]))
    libre.languages = None
    translator = create_translator(ParaphraseSettings(translator="libretranslate", endpoint=libre.url))
    direction = Direction(language, "es" if language == "en" else "en")
    trips = RoundTrips(translator, TranslationCache(Workspace(tmp_path)))
    return trips.paraphrase({direction: [origin]})[direction][origin]


@pytest.mark.parametrize(
    ("language", "origin", "translation", "paraphrase", "expected"),
    [
        ("en", "The bank raised its fees", "El banco subió", "The bank raised" + " its fees," * 26, "repetition"),
        ("en", GLOSS, SPANISH_GLOSS, "thank you " * 30, "repetition"),
        ("en", GLOSS, SPANISH_GLOSS, "a firm that keeps money money money", "repetition"),
        ("en", GLOSS, SPANISH_GLOSS, "a firm that holds money that holds money", "repetition"),
        ("en", GLOSS, SPANISH_GLOSS, "a firm that keeps money!!!" + "ha" * 12, "repetition"),
        ("en", GLOSS, "una empresa de de de de de", "", "repetition"),
        ("ar", "شرب من العين", "He drank from the spring", "شرب من العين من العين من العين", "repetition"),
        ("zh", "我去了银行", "I went to the bank", "我去了银行银行银行银行", "repetition"),
        ("en", GLOSS, SPANISH_GLOSS, SPANISH_GLOSS, "wrong_language"),
        ("en", GLOSS, SPANISH_GLOSS, "Una compañía que guarda el dinero.", "wrong_language"),
        ("en", GLOSS, SPANISH_GLOSS, "a firm que guarda dinero", "wrong_language"),
        ("en", GLOSS, SPANISH_GLOSS, "eine Firma, die Geld aufbewahrt", "wrong_language"),
        ("en", GLOSS, SPANISH_GLOSS, "фирма, которая хранит деньги", "wrong_language"),
        ("en", "a firm", "una empresa", "una empresa", "wrong_language"),
        ("en", "riverside", "ribera", "ribera", "wrong_language"),
        ("ar", "ينبوع الماء", "water spring", "water spring", "wrong_language"),
        ("de", "ein Geldinstitut für Kunden", "a bank for customers", "a bank for the customers", "wrong_language"),
        ("en", GLOSS, GLOSS, "", "unchanged"),
        ("en", GLOSS, "A firm that keeps money.", "", "unchanged"),
        ("ar", "شرب من العين", "شرب من العين", "", "unchanged"),
        ("zh", "我们昨天去了银行", "我们昨天去了银行", "", "unchanged"),
        ("en", TWO_SENTENCES, "Fuimos al banco.", "", "incomplete"),
        (
            "en",
            TWO_SENTENCES,
            "Nos negó un préstamo para la casa nueva.",
            "It denied us a loan for the new house.",
            "incomplete",
        ),
        (
            "en",
            "We went to the bank for a loan. It rained.",
            "Fuimos al banco a por un préstamo.",
            "We went to the bank for a loan.",
            "incomplete",
        ),
        ("en", f"{GLOSS}; its building", SPANISH_GLOSS, GLOSS, "incomplete"),
        (
            "ar",
            "ذهبنا إلى البنك صباحا. هل رفض القرض؟",
            "We went to the bank in the morning.",
            "ذهبنا إلى البنك في الصباح.",
            "incomplete",
        ),
        ("en", "a long ridge or pile of earth beside a river", "una cresta larga", "a long ridge", "incomplete"),
        ("en", "a firm", "...", "", "incomplete"),
        ("en", "a firm", "una empresa", "a firm, and please subscribe to our channel for more", "too_long"),
        ("en", GLOSS, SPANISH_GLOSS, "a <unk> that keeps money", "markup"),
        ("en", GLOSS, SPANISH_GLOSS, "<i>a company that keeps money</i>", "markup"),
        ("en", GLOSS, SPANISH_GLOSS, "Service temporarily unavailable", "error_text"),
        ("en", GLOSS, "[ERROR] no model is loaded", "", "error_text"),
        ("en", GLOSS, "MYMEMORY WARNING: YOU USED ALL TRANSLATIONS", "", "error_text"),
        ("en", GLOSS, "<html><body>Sign in</body></html>", "", "error_text"),
    ],
)
def test_a_faulty_round_trip_is_rejected(libre, tmp_path, language, origin, translation, paraphrase, expected):
    result = paraphrase_once(libre, tmp_path, language, origin, translation, paraphrase)
    assert (result.text, result.failure.reason) == (None, f"translation_{expected}")


@pytest.mark.parametrize(
    ("language", "origin", "translation", "paraphrase"),
    [
        ("en", "taxi", "taxi", "taxi"),
        ("en", "cab", "taxi", "taxi"),
        ("en", "1984", "1984", "1984"),
        ("en", "a mistake", "Error", "error"),
        ("en", "Juan Carlos de Borbón", "Juan Carlos de Borbón", "Juan Carlos de Borbón"),
        ("en", "sloping land", "terreno inclinado", "inclined terrain"),
        ("en", "a place where money is kept", "un depósito de dinero", "a money depot"),
        ("en", "No, no, no!", "¡No, no y no!", "No, no, no, no!"),
        ("en", "It was very, very cold", "Hacía mucho, mucho frío", "It was really, really cold"),
        ("en", "It cost 1,000,000,000 dollars", "Costó 1.000.000.000 dólares", "It cost $1,000,000,000"),
        (
            "en",
            TWO_SENTENCES,
            "Fuimos al banco y nos negó un crédito para la casa.",
            "We went to the bank, and it denied us a loan for the house.",
        ),
        (
            "en",
            "The bank had an internal error",
            "El banco tuvo un error interno",
            "The bank had an internal server error",
        ),
        ("en", "Warning: the bank is steep", "Aviso: la orilla es empinada", "Warning: the shore is steep"),
        ("ar", "مَعْرُوفٌ", "It is well known", "معروف جدا"),
        ("ar", "أغمض الطفل عينه", "The child closed his eye", "أغلق الولد عينيه"),
        ("zh", "我去了银行。它拒绝了。", "I went to the bank. It refused.", "我去过银行，但被拒绝了。"),
        ("de", "ein Geldinstitut", "a bank", "eine Bank"),
        ("de", "Firma für Geld", "company for money", "Unternehmen zur Vermögensverwaltung"),
        ("fr", "établissement de crédit", "financial institution", "institution financière"),
        ("tr", "para saklayan kurum", "an institution that keeps money", "parayı tutan bir kuruluş"),
        ("el", "όχθη ποταμού", "river side", "πλευρά της λίμνης"),
    ],
)
def test_a_valid_round_trip_is_kept(libre, tmp_path, language, origin, translation, paraphrase):
    assert paraphrase_once(libre, tmp_path, language, origin, translation, paraphrase) == (
        paraphrase,
        translation,
        None,
    )


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("no presta", "won&apos;t lend", "won't lend"),
        ("no presta", "won &apos;t lend", "won't lend"),
        ("no presta", "won&amp;#39;t &#x6c;end", "won't lend"),
        ("dijo «sí»", "said & quot;yes& quot;", 'said "yes"'),
        ("A & B", "A &amp; B", "A & B"),
        ("escriba &amp;", "write &amp;", "write &amp;"),
        ("I+D; AT&T; sal y pimienta;", "R&D; AT&T; salt & pepper;", "R&D; AT&T; salt & pepper;"),
        ("cortar & copiar; pegar", "cut & copy; paste", "cut & copy; paste"),
    ],
)
def test_entities_that_the_source_lacks_are_decoded(source, translation, expected):
    assert validation.unescape_entities(source, translation) == expected


def test_an_entity_is_neither_cached_nor_returned(libre, tmp_path):
    result = paraphrase_once(libre, tmp_path, "en", "It won't lend", "No &quot;presta&quot;", "It won&apos;t loan")
    assert result == ("It won't loan", 'No "presta"', None)
    assert "&" not in str(read_cached_translations(tmp_path))


@pytest.mark.parametrize("error_text", ERROR_TEXTS)
@pytest.mark.parametrize("batch_texts", [1, 50])
def test_a_constant_response_is_requested_again(run, service, error_text, batch_texts):
    service.fault = lambda number, texts: (200, service.make_body([error_text] * len(texts)))
    with pytest.raises(TranslatorError, match="returned an error text"):
        run(service, UNRELATED, batch_texts=batch_texts)
    service.fault = lambda number, texts: None
    assert_paraphrased(run(service, UNRELATED), UNRELATED)


@pytest.mark.parametrize("error_text", ERROR_TEXTS)
@pytest.mark.parametrize("text_count", [1, 2])
def test_an_error_text_for_few_texts_is_requested_again(run, libre, error_text, text_count):
    texts = UNRELATED[:text_count]
    libre.fault = lambda number, batch: (200, libre.make_body([error_text] * len(batch)))
    assert_paraphrased(run(libre, texts), texts, rejected=texts)
    libre.fault = lambda number, batch: None
    assert_paraphrased(run(libre, texts), texts)


def test_endless_error_texts_end_the_run_early(run, libre):
    libre.fault = lambda number, texts: (200, libre.make_body([ERROR_TEXTS[0]] * len(texts)))
    with pytest.raises(TranslatorDownError, match="200 texts in a row"):
        run(libre, [f"Sentence {number}." for number in range(1_000)])
    assert len(libre.requests) < 8


def test_an_echoing_service_leaves_nothing_in_the_cache(run, libre, tmp_path):
    libre.fault = lambda number, texts: (200, libre.make_body(texts))
    assert [line.paraphrase for line in run(libre, [GLOSS, "dog"]).lines] == [None, "dog"]
    assert read_cached_translations(tmp_path) == {}
    libre.fault = lambda number, texts: None
    assert_paraphrased(run(libre, [GLOSS, "dog"]), [GLOSS, "dog"])


def test_a_short_text_that_came_back_untranslated_is_requested_again(run, libre):
    replies = {"a firm": "una empresa", "a dog": "un perro", "un perro": "one dog"}
    libre.fault = lambda number, texts: (200, libre.make_body([replies.get(text, text) for text in texts]))
    assert [line.paraphrase for line in run(libre, ["a firm", "a dog"]).lines] == [None, "one dog"]
    replies["una empresa"] = "a company"
    assert [line.paraphrase for line in run(libre, ["a firm", "a dog"]).lines] == ["a company", "one dog"]
    assert libre.requests[-1][1] == ["una empresa"]


def test_synonyms_and_cognates_are_cached(run, libre):
    replies = dict.fromkeys(["car", "auto", "automobile", "motorcar"], "coche") | {"coche": "car", "taxi": "taxi"}
    libre.fault = lambda number, texts: (200, libre.make_body([replies[text] for text in texts]))
    texts = ["car", "auto", "automobile", "motorcar", "taxi"]
    assert [line.paraphrase for line in run(libre, texts).lines] == ["car"] * 4 + ["taxi"]
    assert (run(libre, texts).requests, run(libre, ["taxi"]).requests) == (0, 0)


@pytest.mark.parametrize(
    "get_translation", [lambda text: text, *(lambda _, error=error: error for error in ERROR_TEXTS)]
)
@pytest.mark.parametrize("texts", [UNRELATED, UNRELATED[4:5]])
def test_faulty_translations_of_an_earlier_release_are_replaced(run, libre, tmp_path, get_translation, texts):
    partition = CachePartition("libretranslate", "", Direction("en", "es"))
    TranslationCache(Workspace(tmp_path / "w")).add(partition, {text: get_translation(text) for text in UNRELATED})
    assert_paraphrased(run(libre, texts), texts)
    assert run(libre, texts).requests == 0


@seed(0)
@given(st.text("ab .;&#1\u0301عين我。", min_size=1), st.sampled_from(["en", "ar", "zh", "xx"]))
def test_a_text_with_an_identical_paraphrase_is_neither_rejected_nor_altered(text, language):
    assert validation.check_round_trip(text, "otro", text, language) is None
    assert validation.unescape_entities(text, text) == text


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("un sello prensado en cera", "I'm sorry, but I can't translate that.", validation.ERROR_TEXT),
        ("Pescamos desde la orilla", "Translation: We were fishing from the bank", validation.ERROR_TEXT),
        ("Pescamos desde la orilla", "Here is the translation in English: We fished", validation.ERROR_TEXT),
        ("Pescamos desde la orilla", "We fished from the bank. Note: orilla is a shore", validation.ERROR_TEXT),
        ("El banco subió sus tarifas", "The bank raised its fees [MYMEMORY WARNING]", validation.ERROR_TEXT),
        ("Una grulla estaba allí", "A crane stood\\u0020there", validation.MARKUP),
        ("Una grulla estaba allí", "A crane stood there\x00", validation.MARKUP),
        ("No puedo traducir este poema", "I cannot translate this poem", None),
        ("Su traducción: un desastre", "His translation: a disaster", None),
        ("un banco [de arena] grande", "a large [sand] bank", None),
    ],
)
def test_text_that_the_service_adds_is_rejected(source, translation, expected):
    assert validation.check_translation(source, translation, "es", "en") == expected
