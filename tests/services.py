"""Mock translation services on loopback, with the vendors' documented limits and errors, and a real APy server."""

import json
import os
import subprocess
import threading
import time
import urllib.request
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

lazy import pyarrow.parquet as pq

from tests.conftest import find_free_port

KEY = "k3y-of-the-test-0123456789"
TEXTS = [f"Sentence {number}." for number in range(40)]
APERTIUM_MODES = Path("/usr/share/apertium/modes")
# The apertium-apy command listens on every interface.
_APY_SCRIPT = """
import sys
from apertium_apy import apy
from tornado.ioloop import IOLoop
apy.setup_application(apy.parse_args([sys.argv[1]])).listen(int(sys.argv[2]), address="127.0.0.1")
IOLoop.current().start()
"""


def make_translation(text):
    return f"<{text}>"


def make_paraphrase(text):
    return f"{text} indeed"


def assert_paraphrased(result, texts=TEXTS, rejected=()):
    expected = [(text, None if text in rejected else make_paraphrase(text)) for text in texts]
    assert [(line.text, line.paraphrase) for line in result.lines] == expected
    assert all(bool(line.reject) == (line.text in rejected) for line in result.lines)


def read_cached_translations(directory):
    """Return the translation of each text in any cache file below `directory`."""
    rows = (row for path in directory.rglob("translations/*/*/*/*.parquet") for row in pq.read_table(path).to_pylist())
    return {row["text"]: row["translation"] for row in rows}


class MockService(ThreadingHTTPServer):
    """Tests may set `fault`, which gets a request's number and texts, and returns a response to inject or None."""

    request_queue_size = 128
    languages = ("en", "es", "fr", "ar")
    """The supported targets, or None for all."""

    def __init__(self, latency=0.0):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.latency = f"http://127.0.0.1:{self.server_port}", latency
        self.fault, self.transform_text = lambda number, texts: None, make_paraphrase
        self.requests, self.billed, self.lock = [], [], threading.Lock()
        self.directions = []
        self.in_flight_count = self.max_in_flight_count = 0

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Ignore the disconnection of a client that timed out or was killed."""

    def translate_texts(self, texts):
        with self.lock:
            self.requests.append((time.monotonic(), texts))
            number = len(self.requests)
        if response := self.fault(number, texts):
            return response
        self.billed += texts
        return 200, self.make_body(
            [self.transform_text(text[1:-1]) if text.startswith("<") else make_translation(text) for text in texts]
        )


class Azure(MockService):
    translator = "azure"

    @staticmethod
    def make_error(code, message="No."):
        return code // 1000, {"error": {"code": code, "message": message}}

    @staticmethod
    def make_body(texts):
        return [{"translations": [{"text": text, "to": "xx"}]} for text in texts]

    def get_response(self, query, headers, body):
        texts, self.region = [item["Text"] for item in body], headers.get("Ocp-Apim-Subscription-Region")
        sizes = [len(text.encode("utf-16-le")) // 2 for text in texts]
        self.directions.append((query["from"][0], query["to"][0]))
        violations = {
            400021: query.get("api-version") != ["3.0"],
            401000: headers.get("Ocp-Apim-Subscription-Key") != KEY,
            400036: self.languages and query["to"][0] not in self.languages,
            400050: max(sizes) > 50_000,
            400072: len(texts) > 1_000,
            400077: sum(sizes) > 50_000,
        }
        if code := next((code for code, is_violated in violations.items() if is_violated), None):
            self.requests.append((time.monotonic(), None))
            return self.make_error(code, f"Refused, with the key {headers.get('Ocp-Apim-Subscription-Key')}")
        return self.translate_texts(texts)


class LibreTranslate(MockService):
    translator = "libretranslate"
    key, max_texts, max_text_length = None, None, None

    @staticmethod
    def make_error(code, message="Non."):
        return code // 1000, {"error": message}

    @staticmethod
    def make_body(texts):
        return {"translatedText": texts}

    def get_response(self, query, headers, body):
        self.directions.append((body["source"], body["target"]))
        if self.key and body.get("api_key") != self.key:
            return (403, {"error": "Clé invalide"}) if "api_key" in body else (400, {"error": "Demandez une clé"})
        if self.languages and body["target"] not in self.languages:
            return 400, {"error": f"{body['target']} n'est pas pris en charge"}
        if len(body["q"]) > (self.max_texts or 1e9) or max(map(len, body["q"])) > (self.max_text_length or 1e9):
            self.requests.append((time.monotonic(), None))
            return 400, {"error": "La demande dépasse la limite"}
        return self.translate_texts(body["q"])


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        server, url = self.server, urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.in_flight_count += 1
            server.max_in_flight_count = max(server.max_in_flight_count, server.in_flight_count)
        time.sleep(server.latency)
        response = (
            server.get_response(parse_qs(url.query), self.headers, body) if url.path == "/translate" else (404, b"")
        )
        with server.lock:
            server.in_flight_count -= 1
        status, content, headers = (*response, {})[:3]
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        """Suppress the access log."""


@contextmanager
def serve_apertium():
    """Run Debian's APy on loopback, and yield its URL."""
    port = find_free_port()
    command, url = ["/usr/bin/python3", "-c", _APY_SCRIPT, APERTIUM_MODES, str(port)], f"http://127.0.0.1:{port}"
    with subprocess.Popen(command, env=os.environ | {"LC_ALL": "C.UTF-8"}, stderr=subprocess.DEVNULL) as process:
        try:
            while True:
                assert process.poll() is None, "APy did not start"
                with suppress(OSError), urllib.request.urlopen(f"{url}/listPairs", timeout=5):
                    break
                time.sleep(0.05)
            yield url
        finally:
            process.terminate()
