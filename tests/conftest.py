import io
import logging
import os
import shutil
import socket
import string
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import certifi
import pytest
from hypothesis import settings
lazy import prefect.settings
lazy import torch
lazy from transformers import BertConfig, BertModel, BertTokenizer

from flows.environment import log_to_terminal
from flows.operations.pagination import fetch_all_pages
from tests.lexicons import TOPICS, make_topic_rows, write_csv
from wsd_core.memory import raise_gc_threshold
lazy from glossflow.cli import main
lazy from tests import services

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=100)
settings.load_profile("seeded")

BIN_DIRECTORY = Path(sys.executable).parent
_USER_VARIABLE_PREFIXES = ("PREFECT_", "GLOSSFLOW_WORKSPACE", "AZURE_TRANSLATOR_", "LIBRETRANSLATE_")
_SPECIAL_TOKENS = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
_INTEGRATION_FIXTURES = {"apertium", "real_data", "run_subprocess", "server_url"}
_INTEGRATION_PATHS = ("tests/flows/operations/", "tests/storage/test_s3.py", "tests/test_docs.py")
# Slowest first. Workers take one file at a time in this order, so the short files at the end balance their loads.
_SLOW_PATHS = (
    "tests/flows/operations/test_up.py",
    "tests/test_docs.py",
    "tests/flows/operations/",
    "tests/glossflow/test_process.py",
    "tests/flows/test_bundled_builds.py",
    "tests/flows/test_pipeline.py",
    "tests/flows/test_all_words.py",
    "tests/flows/",
    "tests/test_benchmarks.py",
    "tests/glossflow/",
    "tests/wsd_core/models/",
)


def pytest_configure(config):
    # Prefect reads its settings when it is imported, which is after this hook.
    home = tempfile.TemporaryDirectory(prefix="prefect-home-", ignore_cleanup_errors=True)
    config.add_cleanup(home.cleanup)
    for name in [name for name in os.environ if name.startswith(_USER_VARIABLE_PREFIXES)]:
        del os.environ[name]
    os.environ.update(PREFECT_HOME=home.name, PREFECT_SERVER_ANALYTICS_ENABLED="false", DO_NOT_TRACK="1")
    os.environ["GLOSSFLOW_DOWNLOADS"] = f"{home.name}/downloads"
    # Each Prefect client loads every CA certificate, although all test servers use plain HTTP. One loads faster.
    certificate = "".join(certifi.contents().partition("-----END CERTIFICATE-----\n")[:2])
    Path(home.name, "ca.pem").write_text(certificate)
    os.environ["PREFECT_API_SSL_CERT_FILE"] = f"{home.name}/ca.pem"
    # The tests already run in as many processes as there are cores.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    raise_gc_threshold()
    config.addinivalue_line("markers", "integration: needs a Prefect server, a subprocess or real data")
    config.option.loadscopereorder = False  # xdist would start the files with the most tests first.


@pytest.hookimpl(tryfirst=True)  # Before `-m` and xdist read the markers.
def pytest_collection_modifyitems(items):
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(item.nodeid.partition("::")[0]))
        if _is_integration_test(item):
            item.add_marker(pytest.mark.integration)
    items.sort(key=_get_start_rank)


def _is_integration_test(item):
    return (
        item.nodeid.startswith(_INTEGRATION_PATHS)
        or not _INTEGRATION_FIXTURES.isdisjoint(item.fixturenames)
        or "subprocess" in item.function.__code__.co_names
    )


def _get_start_rank(item):
    return next((rank for rank, path in enumerate(_SLOW_PATHS) if item.nodeid.startswith(path)), len(_SLOW_PATHS))


def find_free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def get_workspace_runs(client, workspace):
    """Return the flow runs whose parameter `workspace` is `workspace`. Many tests share one server."""
    return [run for run in fetch_all_pages(client.read_flow_runs) if run.parameters.get("workspace") == str(workspace)]


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("GLOSSFLOW_TEST_DATA"):
        pytest.skip("GLOSSFLOW_TEST_DATA does not name the directory of public test data")
    return Path(os.environ["GLOSSFLOW_TEST_DATA"])


@pytest.fixture(scope="session")
def server_url(tmp_path_factory):
    """A real Prefect server on loopback."""
    home, port = tmp_path_factory.mktemp("server"), find_free_port()
    command = [BIN_DIRECTORY / "prefect", "server", "start", "--host", "127.0.0.1", "--port", str(port), "--no-ui"]
    url = f"http://127.0.0.1:{port}/api"
    with (home / "log").open("w") as log:
        process = subprocess.Popen(command, env=os.environ | {"PREFECT_HOME": str(home)}, stdout=log, stderr=log)
    try:
        deadline = time.monotonic() + 180
        while True:
            assert process.poll() is None, (home / "log").read_text()
            assert time.monotonic() < deadline
            with suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
                break
            time.sleep(0.2)
        yield url
    finally:
        process.terminate()
        process.wait(30)


@contextmanager
def _override_prefect_settings(variables):
    """Apply the PREFECT_ entries of `variables`, since Prefect reads the environment only when it is imported."""
    if names := [name for name in variables if name.startswith("PREFECT_")]:
        updates = {getattr(prefect.settings, name): variables[name] for name in names}
        with prefect.settings.temporary_settings(updates):
            yield
    else:
        yield


@pytest.fixture
def server(server_url):
    """Point this process's Prefect client to `server_url` for one test."""
    with _override_prefect_settings({"PREFECT_API_URL": server_url}):
        yield server_url


@pytest.fixture(scope="module")
def module_server(server_url):
    """Like `server`, for module-scoped fixtures that run flows."""
    with _override_prefect_settings({"PREFECT_API_URL": server_url}):
        yield server_url


@pytest.fixture(scope="session")
def run_command():
    """Run the command in this process and return a CompletedProcess. Other keywords are environment variables."""

    def run_in_process(*arguments, cwd=None, **variables):
        arguments, logger = list(map(str, arguments)), logging.getLogger("glossflow")
        level = logger.level
        with (
            chdir(cwd or Path.cwd()),
            patch.dict(os.environ, variables),
            _override_prefect_settings(variables),
            patch.multiple(logger, handlers=[], propagate=False),
            redirect_stdout(io.StringIO()) as stdout,
            redirect_stderr(io.StringIO()) as stderr,
        ):
            log_to_terminal()
            try:
                exit_code = main.run_command(arguments)
            finally:
                logger.setLevel(level)
        return subprocess.CompletedProcess(arguments, exit_code, stdout.getvalue(), stderr.getvalue())

    return run_in_process


@pytest.fixture(scope="session")
def run_subprocess():
    """Like `run_command`, but start the installed command. Use it only to test the process itself."""

    def run_executable(*arguments, cwd=None, **variables):
        command = [BIN_DIRECTORY / "glossflow", *map(str, arguments)]
        return subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=600)

    return run_executable


def _save_random_bert(directory, tokens):
    vocabulary = {token: index for index, token in enumerate([*_SPECIAL_TOKENS, *tokens])}
    BertTokenizer(vocab=vocabulary).save_pretrained(directory)
    torch.manual_seed(0)
    shape = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    BertModel(BertConfig(vocab_size=len(vocabulary), **shape)).save_pretrained(directory)
    return directory


@pytest.fixture(scope="session")
def tiny_backbone(tmp_path_factory):
    """A randomly initialised BERT whose vocabulary is the words of the topical lexicon."""
    tokens = ["the", "near", "thing", "of", "[", "]", "'", ":", *TOPICS]
    tokens += [word for words in TOPICS.values() for word in words]
    return _save_random_bert(tmp_path_factory.mktemp("backbone"), tokens)


@pytest.fixture(scope="session")
def letter_backbone(tmp_path_factory):
    """A randomly initialised BERT that tokenizes any Latin or Arabic text into single characters."""
    arabic = [chr(code_point) for code_point in [*range(0x621, 0x64B), *range(0x660, 0x6D4)]]
    characters = [*string.ascii_lowercase, *string.digits, *"ßæðøþđłœı", *arabic]
    tokens = [*characters, *(f"##{character}" for character in characters), *string.punctuation, *"،؛؟«»’"]
    return _save_random_bert(tmp_path_factory.mktemp("letter-backbone"), tokens)


@pytest.fixture
def recipe(tmp_path, tiny_backbone):
    write_csv(tmp_path / "topics.csv", make_topic_rows())
    path = tmp_path / "topics.toml"
    path.write_text(
        f'language = "en"\n[source]\npath = "topics.csv"\nlicence = "CC0"\n'
        f'[train]\nbackbone = "{tiny_backbone}"\nsteps = 60\nlemmas_per_step = 2\nlearning_rate = 0.005\n'
    )
    return path


@pytest.fixture
def azure(monkeypatch):
    monkeypatch.setenv("AZURE_TRANSLATOR_KEY", services.KEY)
    monkeypatch.setattr("wsd_core.translate.sender.INITIAL_BACKOFF_SECONDS", 0.001)
    with services.Azure() as service:
        yield service


@pytest.fixture
def libre(monkeypatch):
    monkeypatch.setattr("wsd_core.translate.sender.INITIAL_BACKOFF_SECONDS", 0.001)
    with services.LibreTranslate() as service:
        yield service


@pytest.fixture(scope="session")
def apertium():
    if not (services.APERTIUM_MODES / "eng-spa.mode").exists() or not shutil.which("apertium-apy"):
        reason = "Debian's apertium-apy and apertium-eng-spa are not installed"
        (pytest.fail if os.environ.get("GLOSSFLOW_TEST_SERVERS") else pytest.skip)(reason)
    with services.serve_apertium() as url:
        yield url
