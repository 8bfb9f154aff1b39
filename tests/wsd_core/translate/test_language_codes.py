"""Each translator gets the language codes of its API."""

import pytest

from wsd_core.errors import InputError
from wsd_core.settings import ParaphraseSettings
from wsd_core.translate import create_translator
from wsd_core.translate.local import get_language_token
from wsd_core.translate.translator import Direction


@pytest.mark.parametrize(
    ("tag", "expected_codes"),
    [
        ("hr", "hr hr hbs_HR hr"),
        ("hrv", "hr hr hbs_HR hr"),
        ("bs", "bs bs hbs_BS bs"),
        ("sr", "sr-Latn sr hbs_SR sr"),
        ("sr-cyrl", "sr-Cyrl sr hbs_SR sr-Cyrl"),
        ("zh", "zh-Hans zh zho zh"),
        ("cmn-Hans", "zh-Hans zh-Hans zho zh"),
        ("zh-Hant", "zh-Hant zh-Hant zho zh-Hant"),
        ("zh_TW", "zh-Hant zh-Hant zho zh-Hant"),
        ("pt", "pt pt por pt"),
        ("pt-PT", "pt-pt pt por pt-PT"),
        ("pt-br", "pt pt-BR por_BR pt-BR"),
        ("no", "nb nb nob nb"),
        ("nb-NO", "nb nb nob nb"),
        ("tl", "fil tl tgl tl"),
        ("mn", "mn-Cyrl mn mon mn"),
        ("fr-CA", "fr-ca fr fra fr"),
        ("en-GB", "en en eng en"),
        ("eng_US", "en en eng_US en"),
        ("arb", "ar ar ara ar"),
        ("jpn", "ja ja jpn ja"),
    ],
)
def test_a_tag_maps_to_each_translators_code(tag, expected_codes):
    translators = [
        create_translator(ParaphraseSettings(translator=name))
        for name in ("azure", "libretranslate", "apertium", "local")
    ]
    codes = [translator.get_service_direction(Direction("es", tag)).target for translator in translators]
    assert codes == expected_codes.split()


def test_an_apertium_source_has_no_variant():
    translator = create_translator(ParaphraseSettings(translator="apertium"))
    assert translator.get_service_direction(Direction("hr", "en")) == ("hbs", "eng")


@pytest.mark.parametrize(
    ("language", "text", "pivot", "expected"),
    [
        ("hr", "obala", "zh-Hant", ("hr", "zh-Hant")),
        ("pt-PT", "margem", "pt-BR", ("pt-pt", "pt")),
        ("sr", "обала", "no", ("sr-Cyrl", "nb")),
        ("sr", "obala", "hr", ("sr-Latn", "hr")),
    ],
)
def test_both_requests_use_the_services_codes(run, azure, language, text, pivot, expected):
    azure.languages = None
    [line] = run(azure, [text], language=language, via=pivot).lines
    assert (azure.directions, line.via) == ([expected, expected[::-1]], pivot)


def test_variants_of_a_language_share_no_translation(run, azure):
    azure.languages = None
    request_counts = [run(azure, ["margem"], language=tag).requests for tag in ("pt", "pt-PT", "pt-BR")]
    assert request_counts == [2, 2, 0]


def test_an_ambiguous_language_is_refused(run, service):
    with pytest.raises(InputError, match="hr, sr or bs"):
        run(service, ["obala"], language="hbs")
    assert service.requests == []


@pytest.mark.parametrize(
    ("target", "names", "expected"),
    [
        ("zh", "cjy_Hans cmn cmn_Hans cmn_Hant yue zho zho_Hans", "cmn_Hans"),
        ("zh-Hant", "cjy_Hant cmn cmn_Hans cmn_Hant yue_Hant", "cmn_Hant"),
        ("ar", "arz ara_Latn ara", "ara"),
        ("pt-BR", "por pob", "pob"),
        ("pt-BR", "fr pt pt_BR", "pt_BR"),
        ("pt-PT", "por pob", "por"),
        ("sr-Latn", "hrv srp_Cyrl srp_Latn", "srp_Latn"),
        ("hr", "bos_Latn hrv srp_Latn", "hrv"),
        ("nb", "dan nno nob", "nob"),
        ("ms", "ind zlm_Latn zsm_Latn", "zsm_Latn"),
        ("fa", "pes pes_Latn", "pes"),
    ],
)
def test_a_multi_target_marian_model_gets_its_token(target, names, expected):
    assert get_language_token([f">>{name}<<" for name in names.split()], target) == f">>{expected}<< "


def test_a_language_that_the_model_lacks_is_refused():
    with pytest.raises(InputError, match=">>fra<<"):
        get_language_token([">>fra<<"], "de")
