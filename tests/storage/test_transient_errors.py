"""Which failures of the hub and of S3 a deployed run retries. The real clients talk to a loopback server."""

import threading
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from s3fs import S3FileSystem

from flows.recipes.loading import load_recipe
from storage.error_classification import is_transient_error, wrap_storage_errors
from storage.files import open_snapshot
from storage.output import open_output
from storage.workspace import Workspace
from wsd_core.errors import DownloadError, GlossflowError
from wsd_core.models import backbone


class FailingHandler(BaseHTTPRequestHandler):
    def send_failure(self):
        self.rfile.read(int(self.headers["Content-Length"] or 0))
        body = f"<Error><Code>{self.server.code}</Code><Message>Failed</Message></Error>".encode()
        self.send_response(self.server.status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else body)

    do_GET = do_HEAD = do_PUT = do_DELETE = send_failure
    protocol_version = "HTTP/1.1"

    def log_message(self, *arguments):
        pass


@pytest.fixture
def failing_server():
    with ThreadingHTTPServer(("127.0.0.1", 0), FailingHandler) as server:
        server.url, server.code = f"http://127.0.0.1:{server.server_port}", ""
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize(("status", "is_transient"), [(429, True), (503, True), (401, False), (404, False)])
def test_hub_errors(failing_server, monkeypatch, tmp_path, status, is_transient):
    failing_server.status = status
    download = partial(huggingface_hub.hf_hub_download, endpoint=failing_server.url, cache_dir=tmp_path, token=False)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    monkeypatch.setattr("time.sleep", lambda seconds: None)
    with pytest.raises(DownloadError) as caught:
        backbone.resolve_backbone("lab/model")
    assert is_transient_error(caught.value) == is_transient


@pytest.mark.parametrize(
    "operation",
    [
        lambda: Workspace("s3://lab/work").require_writable(),
        lambda: Workspace("s3://lab/work").read_file("latest"),
        lambda: Workspace("s3://lab/work").list_names("runs"),
        lambda: load_recipe("s3://lab/nightly.toml"),
        lambda: open_snapshot("s3://lab/words.csv").__enter__(),
        lambda: open_output("s3://lab/model"),
    ],
    ids=["write", "read", "list", "recipe", "source", "model"],
)
@pytest.mark.parametrize(("status", "code", "is_transient"), [(503, "SlowDown", True), (403, "AccessDenied", False)])
def test_s3_errors(failing_server, monkeypatch, operation, status, code, is_transient):
    failing_server.status, failing_server.code = status, code
    variables = {
        "ENDPOINT_URL": failing_server.url,
        "ACCESS_KEY_ID": "a",
        "SECRET_ACCESS_KEY": "b",
        "MAX_ATTEMPTS": "1",
    }
    for name, value in (variables | {"DEFAULT_REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}).items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setattr(S3FileSystem, "cachable", False)
    monkeypatch.setattr(S3FileSystem, "retries", 1)
    with pytest.raises(GlossflowError) as caught, wrap_storage_errors():
        operation()
    assert is_transient_error(caught.value) == is_transient
