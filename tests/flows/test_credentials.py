"""Credentials in URLs reach the file's server, and no file, name, message or Prefect parameter."""

import hashlib
import json
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prefect.settings import PREFECT_API_URL, temporary_settings

from flows import api
from flows.operations.deployments import deploy
from flows.operations.sessions import open_persistent_session
from flows.recipes.loading import load_recipe
from flows.recipes.names import get_recipe_name, is_another_recipe
from flows.recipes.overrides import resolve_override_paths
from storage import benchmarks
from storage.credentials import hide_credentials, restore_credentials, strip_credentials
from storage.error_classification import is_transient_error
from storage.files import open_snapshot, require_local_path, resolve_location
from storage.output import open_output
from storage.workspace import Workspace
from tests.conftest import find_free_port
from tests.file_server import BASIC_AUTH, SECRET, serve_files
from tests.lexicons import make_topic_rows, write_csv
from tests.storage.outputs import publish_dataset
from wsd_core.errors import GlossflowError, InputError

PASSWORD_URL, TOKEN_URL = f"http://user:{SECRET}@127.0.0.1:9/a.toml", f"http://127.0.0.1:9/a.csv?token={SECRET}"


@pytest.fixture
def file_server(tmp_path):
    directory = tmp_path / "public"
    directory.mkdir()
    (directory / "words.csv").write_text("words")
    (directory / "other.csv").write_text("other")
    with zipfile.ZipFile(directory / "all.zip", "w") as archive:
        archive.writestr("words.csv", "words")
    with serve_files(directory) as server:
        server.directory = directory
        yield server


def read_location(location):
    with open_snapshot(resolve_location(location)) as local_copy:
        return local_copy.name, local_copy.read_text()


@pytest.mark.parametrize(
    ("template", "expected_name"),
    [
        ("http://user:{secret}@{host}/words.csv", "words.csv"),
        ("HTTP://user:{secret}@{host}/words.csv#{secret}", "words.csv"),
        ("http://{host}/words.csv?token={secret}", "words.csv"),
        ("http://{host}/get?token={secret}&file=words.csv", "get.csv"),
        ("http://{host}/get?file=words.csv&token={secret}", "get.csv"),
        ("simplecache::http://{host}/words.csv?token={secret}", "words.csv"),
        ("zip://words.csv::simplecache::http://user:{secret}@{host}/all.zip", "words.csv"),
        ("zip://words.csv::simplecache::http://{host}/all.zip?token={secret}", "words.csv"),
    ],
)
def test_a_url_with_credentials_is_read(file_server, template, expected_name):
    url = template.format(secret=SECRET, host=file_server.host)
    assert read_location(url) == (expected_name, "words")
    assert SECRET not in resolve_location(url) + get_recipe_name(url) + repr(load_recipe(url))


def test_a_signed_query_is_sent_as_it_was_encoded(file_server):
    path = f"/words.csv?X-Amz-Credential=a%2Fb%2F&X-Amz-Signature=x%2By%3D%7E&token={SECRET}"
    read_location(f"http://{file_server.host}{path}")
    assert set(file_server.request_paths) == {path}


def test_urls_that_differ_only_in_their_query_stay_distinct(file_server):
    words, other = (
        resolve_location(f"http://{file_server.host}/get?token={SECRET}&file={name}.csv") for name in ("words", "other")
    )
    assert (read_location(words)[1], read_location(other)[1]) == ("words", "other")
    with pytest.raises(InputError, match="401"):
        read_location(strip_credentials(words))


@pytest.mark.parametrize("template", ["http://user:{secret}@{host}/{path}", "http://{host}/{path}?token={secret}"])
def test_files_beside_a_url_get_its_credentials(file_server, template):
    def get_url(path):
        return template.format(secret=SECRET, host=file_server.host, path=path)

    (file_server.directory / "a.toml").write_text(
        f'[[source]]\npath = "words.csv"\n[[source]]\npath = "get?file=other.csv&token={SECRET}"'
    )
    recipe = load_recipe(get_url("a.toml"))
    assert [read_location(source.path)[1] for source in recipe.sources] == ["words", "other"]
    assert SECRET not in repr(recipe)
    dataset = publish_dataset(Workspace(file_server.directory))
    remote_dataset = open_output(resolve_location(get_url(Path(dataset.folder).relative_to(file_server.directory))))
    assert (remote_dataset.digest, SECRET in remote_dataset.folder) == (dataset.digest, False)


@pytest.mark.parametrize(("status", "is_transient"), [(401, False), (404, False), (429, True), (503, True)])
def test_a_failed_request_is_reported_without_its_credentials(file_server, caplog, status, is_transient):
    file_server.forced_status = status
    with pytest.raises(GlossflowError, match="does not exist" if status == 404 else str(status)) as caught:
        read_location(f"http://user:{SECRET}@{file_server.host}/words.csv?token={SECRET}")
    assert SECRET not in str(caught.value) + caplog.text
    assert is_transient_error(caught.value) == is_transient


@pytest.mark.parametrize(
    "override",
    [
        f"source.path={TOKEN_URL}",
        f'source.1.gold="{TOKEN_URL}"',
        f'source=[{{path = "{TOKEN_URL}", columns = {{lemma = "a"}}}}]',
        f"wic.also={PASSWORD_URL},{TOKEN_URL}",
        f'wic={{also = ["{PASSWORD_URL}"]}}',
        f"align.database={TOKEN_URL}",
        f"train.word_vectors={TOKEN_URL}",
        f"source.path=ftp://user:{SECRET}@127.0.0.1:9/a.csv",
    ],
)
def test_an_override_keeps_its_meaning_without_its_credentials(override):
    overrides = ["align.lemmatiser=camel", override]
    hidden = resolve_override_paths(overrides)
    assert SECRET not in "".join(hidden)
    if not override.startswith("train."):
        assert load_recipe("/a.csv", hidden) == load_recipe("/a.csv", overrides)


def enter_session_with_password():
    with temporary_settings({PREFECT_API_URL: f"http://user:{SECRET}@127.0.0.1:9/api"}), open_persistent_session():
        pass


@pytest.mark.parametrize(
    ("call", "expected_fix"),
    [
        (lambda: api.build(TOKEN_URL, language="en", deployed=True), "recipe file"),
        (lambda: api.build(overrides=[f"source.path={TOKEN_URL}"], deployed=True), "recipe file"),
        (lambda: api.build(workspace=f"sftp://user:{SECRET}@127.0.0.1:9/w", deployed=True), "recipe file"),
        (lambda: deploy([PASSWORD_URL]), "recipe file"),
        (lambda: deploy(["arabic"], workspace=PASSWORD_URL), "recipe file"),
        (lambda: Workspace(f"s3://key:{SECRET}@bucket/w"), "AWS_SECRET_ACCESS_KEY"),
        (lambda: Workspace(f"s3://bucket/w?secret={SECRET}"), "AWS_SECRET_ACCESS_KEY"),
        (lambda: resolve_location(f"http://user:{SECRET}/x@127.0.0.1:9/a.csv"), "Percent-encode"),
        (lambda: resolve_location(f"http://user:x@y/{SECRET}@127.0.0.1:9/a.csv"), "Percent-encode"),
        (lambda: resolve_location(f"http://user:{SECRET}#x@127.0.0.1:9/a.csv"), "Percent-encode"),
        (lambda: load_recipe("arabic", [f"train.backbone={TOKEN_URL}"]), "HF_TOKEN"),
        (lambda: load_recipe("arabic", [f"paraphrase.model={PASSWORD_URL}"]), "HF_TOKEN"),
        (lambda: load_recipe("arabic", [f"source.licence=see {TOKEN_URL}"]), "source.licence"),
        (lambda: load_recipe("arabic", [f"source.name={PASSWORD_URL}"]), "source.name"),
        (lambda: load_recipe("arabic", ["paraphrase.translator=azure", f"paraphrase.endpoint={TOKEN_URL}"]), "no key"),
        (lambda: load_recipe("arabic", [PASSWORD_URL]), "section.key=value"),
        (lambda: require_local_path(f"https://user:a {SECRET}@127.0.0.1:9/out"), "local path"),
        (lambda: read_location("http://redacted-999@127.0.0.1:9/a.csv"), "original credentials"),
        (lambda: Workspace(PASSWORD_URL), "s3://"),
        (enter_session_with_password, "PREFECT_API_AUTH_STRING"),
    ],
)
def test_a_refusal_names_the_fix_and_not_the_credential(call, expected_fix):
    with pytest.raises(InputError, match=expected_fix) as caught:
        call()
    assert SECRET not in str(caught.value)


@pytest.mark.parametrize("arguments", [[TOKEN_URL], ["gc", PASSWORD_URL]])
def test_a_usage_error_masks_credentials(arguments, run_command):
    process = run_command(*arguments)
    output = process.stdout + process.stderr
    assert (process.returncode, "***" in output, SECRET in output) == (2, True, False)


def test_urls_without_credentials_are_unchanged():
    licence = "https://example.org/licence?lang=en"
    assert load_recipe("arabic", [f"source.licence={licence}"]).sources[0].licence == licence
    for url in ("s3://lab/a#1.csv", "hf://datasets/a/b@main/c.csv", "github://a:b@main/c.csv", "http://h:80/p@1/a.csv"):
        assert resolve_location(url) == url
    message = "Is it s3://lab/a.csv or http://h:80/p@1/a.csv? Ask a@b.org."
    assert str(GlossflowError(message)) == message


def test_a_pointer_of_the_released_version_is_owned_by_its_url_with_any_password():
    assert not is_another_recipe("http://user:old@127.0.0.1:9/a.toml", resolve_location(PASSWORD_URL))
    assert is_another_recipe("http://127.0.0.1:9/b/a.toml", resolve_location(PASSWORD_URL))


@given(st.text("ab1%:@!$&=+~.", max_size=8), st.text("ab1%:@/?&=+.", max_size=8))
def test_any_password_and_query_are_hidden_and_restored(password, query):
    url = f"https://user:{password}{SECRET}@host.test/a.csv?t={query}{SECRET}"
    hidden = hide_credentials(url)
    assert (restore_credentials(hidden), hide_credentials(hidden)) == (url, hidden)
    assert strip_credentials(url) == "https://host.test/a.csv"
    assert SECRET not in hidden + str(GlossflowError(f"Cannot read '{url}'."))


def test_fetch_uses_the_credentials_of_a_mirror(file_server, tmp_path, monkeypatch):
    monkeypatch.setenv("GLOSSFLOW_DOWNLOADS", str(tmp_path))
    monkeypatch.setattr(benchmarks, "MCL_WIC_FILES", {"words.csv": hashlib.sha256(b"words").hexdigest()})
    for host in (f"{file_server.host}/missing", f"127.0.0.1:{find_free_port()}"):
        with pytest.raises(GlossflowError, match="Could not download") as caught:
            benchmarks.fetch_mcl_wic(f"http://user:{SECRET}@{host}/?token={SECRET}")
        assert SECRET not in str(caught.value)
    directory = benchmarks.fetch_mcl_wic(f"http://{file_server.host}/?token={SECRET}")
    assert (directory / "words.csv").read_text() == "words"


def test_a_build_stores_and_prints_no_credential(file_server, tmp_path, run_subprocess):
    for name, rows in (("words.csv", make_topic_rows()[:90]), ("other.csv", make_topic_rows()[90:180])):
        write_csv(file_server.directory / name, rows)
    first_url = f"http://user:{SECRET}@{file_server.host}/words.csv"
    second_override = f"source.2.path=http://{file_server.host}/get?token={SECRET}&file=other.csv"
    options = "--language", "en", "--set", second_override, "--json"
    process = run_subprocess("build", first_url, *options, cwd=tmp_path, PREFECT_HOME=str(tmp_path / "prefect"))
    assert process.returncode == 0, process.stderr
    assert json.loads(process.stdout)["counts"]["true_pairs"] == 180
    assert (tmp_path / "workspace/datasets/words.csv/latest").is_file()
    assert b"words.csv" in b"".join(path.read_bytes() for path in tmp_path.glob("prefect/prefect.db*"))
    stored_texts = [process.stdout, process.stderr, *map(str, tmp_path.rglob("*"))]
    stored_texts += [path.read_bytes().decode("latin-1") for path in tmp_path.rglob("*") if path.is_file()]
    stored_texts += [pd.read_parquet(path).to_csv() for path in tmp_path.rglob("*.parquet")]
    assert not [text[:100] for text in stored_texts if SECRET in text or BASIC_AUTH in text]
