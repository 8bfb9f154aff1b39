"""The cache is separate for each server, and no credential is shown or stored."""

import shutil
from pathlib import Path

import pytest

from tests import services
from tests.conftest import find_free_port
from tests.services import KEY, TEXTS, assert_paraphrased, read_cached_translations
from wsd_core.errors import GlossflowError, InputError
from wsd_core.settings import ParaphraseSettings
from wsd_core.translate import create_translator

# Written by glossflow 0.5.0: RELEASED_TEXTS through each of the two mock services, and through Apertium.
RELEASED_CACHE = Path(__file__).parents[2] / "storage/released/translations-0.5.0"
RELEASED_TEXTS = ["The bank was steep.", "The house is small."]


@pytest.fixture
def other_server(service):
    with type(service)() as server:
        server.transform_text = lambda text: f"{text} too"
        yield server


@pytest.fixture
def released_cache(tmp_path):
    return shutil.copytree(RELEASED_CACHE, tmp_path / "w/translations")


def get_endpoint_id(translator, endpoint):
    return create_translator(ParaphraseSettings(translator=translator, endpoint=endpoint)).endpoint_id


def test_two_servers_share_no_translation(run, service, other_server):
    assert_paraphrased(run(service))
    assert [line.paraphrase for line in run(other_server).lines] == [f"{text} too" for text in TEXTS]
    assert (run(service, endpoint=f"{service.url}/translate/").requests, run(other_server).requests) == (0, 0)


def test_only_endpoints_of_the_same_models_share_an_id():
    cloud = [None, "https://api-eur.cognitive.microsofttranslator.com", "https://a.cognitiveservices.azure.com/x"]
    assert len({get_endpoint_id("azure", endpoint) for endpoint in cloud}) == 1
    assert get_endpoint_id("libretranslate", None) == get_endpoint_id("libretranslate", "http://LOCALHOST:5000/")
    separate = [None, "http://127.0.0.1:5001", "http://127.0.0.1:5001/test", "http://127.0.0.2:5001"]
    assert len({get_endpoint_id("azure", endpoint) for endpoint in separate}) == len(separate)


def test_a_released_cache_serves_the_first_endpoint_only(run, service, other_server, released_cache):
    files = {path: path.read_bytes() for path in released_cache.rglob("*.parquet")}
    assert run(other_server, RELEASED_TEXTS, dry_run=True).cost.characters == 0
    run(other_server, ["A text that the cache lacks."])
    assert_paraphrased(run(service, RELEASED_TEXTS), RELEASED_TEXTS)
    assert service.requests == []
    assert run(other_server, RELEASED_TEXTS).lines[0].paraphrase == "The bank was steep. too"
    assert run(service, RELEASED_TEXTS, language="en-GB").requests == 0
    assert {path: path.read_bytes() for path in files} == files


@pytest.mark.usefixtures("released_cache")
def test_a_released_cache_always_serves_azures_cloud(run, azure):
    run(azure, RELEASED_TEXTS)
    cloud_url = create_translator(ParaphraseSettings(translator="azure")).url
    assert run(azure, RELEASED_TEXTS, dry_run=True, endpoint=cloud_url).cost.characters == 0


@pytest.mark.usefixtures("released_cache")
def test_a_released_apertium_cache_survives_the_change_of_codes(run, libre):
    result = run(libre, RELEASED_TEXTS, translator="apertium")
    assert (result.lines[1].translation, libre.requests) == ("La casa es pequeña.", [])


def test_a_token_in_the_endpoints_path_is_not_quoted(run, libre):
    for base in (libre.url, f"http://127.0.0.1:{find_free_port()}", libre.url.replace("http:", "https:")):
        with pytest.raises(GlossflowError, match=r"127\.0\.0\.1") as caught:
            run(libre, endpoint=f"{base}/hunter2-token", timeout=0.2)
        assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "settings",
    [
        {"endpoint": "http://me:hunter2/x@127.0.0.1"},
        {"endpoint": "http://127.0.0.1/?api_key=hunter2"},
        {"model": "https://me:hunter2@127.0.0.1/model"},
        {"model": "medical?token=hunter2"},
    ],
)
def test_a_credential_in_a_setting_is_refused_and_not_quoted(run, libre, settings):
    with pytest.raises(InputError) as caught:
        run(libre, **settings)
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    "get_response",
    [
        lambda texts: services.Azure.make_error(
            500000, f"{KEY} failed at http://me:hunter2@127.0.0.1/v1?token=hunter2"
        ),
        lambda texts: (200, services.Azure.make_body([f"{text} needs more than {KEY}" for text in texts])),
    ],
)
def test_a_credential_in_a_response_is_not_kept(run, azure, tmp_path, get_response):
    azure.fault = lambda number, texts: get_response(texts) if TEXTS[1] in texts else None
    result = run(azure, TEXTS[:3])
    assert_paraphrased(result, TEXTS[:3], rejected=[TEXTS[1]])
    output = str([result, read_cached_translations(tmp_path)])
    assert (KEY in output, "hunter2" in output) == (False, False)
