"""A loopback HTTP server for the files of a directory, which requires a password or a token."""

import base64
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

SECRET = "Zq7hunter2Xw"
BASIC_AUTH = base64.b64encode(f"user:{SECRET}".encode()).decode()


class _Handler(SimpleHTTPRequestHandler):
    def send_head(self):
        self.server.request_paths.append(self.path)
        query = parse_qs(urlsplit(self.path).query)
        is_authorised = self.headers["Authorization"] == f"Basic {BASIC_AUTH}" or query.get("token") == [SECRET]
        if status := self.server.forced_status or (None if is_authorised else 401):
            return self.send_error(status)
        self.path = f"/{query['file'][0]}" if "file" in query else self.path
        return super().send_head()

    def log_message(self, *arguments):
        pass


@contextmanager
def serve_files(directory):
    """Yield the server, whose address is `host`. Setting its `forced_status` fails every request with that status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=directory)) as server:
        server.host, server.request_paths, server.forced_status = f"127.0.0.1:{server.server_port}", [], None
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
