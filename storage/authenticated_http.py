"""An fsspec file system for HTTP whose paths hold placeholders instead of credentials."""

import re
from typing import Any

import fsspec
from fsspec.implementations.http import HTTPFileSystem
from yarl import URL

from storage.credentials import restore_credentials

# The name starts with "http" so that HTTPFileSystem recognises the links of a directory listing as absolute.
_PROTOCOL = "http+authenticated"


class AuthenticatedHTTPFileSystem(HTTPFileSystem):  # type: ignore[misc]
    protocol = _PROTOCOL

    def __init__(self, *arguments: Any, **options: Any) -> None:
        # fsspec logs each retry with the request's URL and Authorization header.
        super().__init__(*arguments, **options | {"retries": 0})

    def encode_url(self, url: str) -> URL:
        restored = restore_credentials(url)
        # A signature covers the query as it was encoded, so it must not be normalised.
        path, separator, query = restored.partition("?")
        return URL(f"{URL(path)}{separator}{query.replace(' ', '%20')}", encoded=query.isascii())


def select_authenticated_protocol(location: str) -> str:
    """Return `location` with this file system's protocol for each HTTP URL that has a placeholder."""
    fsspec.register_implementation(_PROTOCOL, AuthenticatedHTTPFileSystem)
    return re.sub(r"\bhttps?(?=://redacted-\d+@)", _PROTOCOL, location)
