"""URL credentials, which exist only in this process's memory.

`hide_credentials` replaces the user information and query of a URL with a numbered placeholder, as in
`https://redacted-1@host/words.csv`. That form is logged, passed to Prefect and joined with file names. Only the file
system that sends the request calls `restore_credentials`. Any query counts as a credential, because each service has
its own parameter names.
"""

import re
import threading
from typing import NamedTuple

from wsd_core.errors import InputError

_HTTP_SCHEMES = ("http", "https")
# In these, user information is an Azure container or a GitHub repository.
_SCHEMES_WITHOUT_LOGIN = ("abfs", "abfss", "az", "adl", "github", "file", "local", "zip", "tar")
_CHAIN_SEPARATOR = re.compile(r"::(?=[A-Za-z][\w+.-]*(?:://|::))")
_URL = re.compile(
    r"(?P<scheme>[A-Za-z][\w+.-]*)://(?:(?P<user_info>[^/?#]*)@)?(?P<host>[^/?#]*)(?P<path>[^?#]*)(?P<tail>.*)",
    re.DOTALL,
)
_HOST = re.compile(r"(?:\[[^\]]*\]|[^:]*)(?::\d*)?")
_PLACEHOLDER = re.compile(r"(?<=://)redacted-(\d+)@")
_EVIDENT_CREDENTIAL = re.compile(
    r"https?://[^\s/?#]+@|(?<!github)://[^\s/?#:]*:[^\s/?#]+@"
    r"|[?&][\w-]{0,40}(?:token|key|sig|signature|secret|password|credential|auth)=",
    re.IGNORECASE,
)
_FILE_SUFFIX = re.compile(
    r"\.(?:toml|csv|tsv|txt|xls[xmb]?|ods|jsonl?|ndjson|parquet|pq|data|gold|zip|(?:data\.)?xml(?:\.[gx]z)?)(?=&|$)",
    re.IGNORECASE,
)


class _Credential(NamedTuple):
    scheme: str
    user_info: str
    """With its trailing @, or empty."""
    host: str
    query: str
    """With its leading ?, or empty."""
    path: str
    public_path: str


_credentials: list[_Credential] = []
_lock = threading.Lock()


def hide_credentials(location: str) -> str:
    """Return `location`, which may be a chained fsspec URL, with a placeholder for each credential."""
    return "::".join(map(_hide_in_url, _CHAIN_SEPARATOR.split(location)))


def restore_credentials(location: str) -> str:
    """Return the URL to request for `location`. Files beside a URL with credentials get the same credentials."""
    return "::".join(map(_restore_in_url, _CHAIN_SEPARATOR.split(location)))


def strip_credentials(location: str) -> str:
    """Return `location` with neither credentials nor placeholders, which is the same in every process."""
    return _PLACEHOLDER.sub("", hide_credentials(location))


def has_placeholder(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text))


def contains_credential(text: str) -> bool:
    """Return True if free `text` has a URL with a login, or with a query parameter that is named like a secret."""
    return bool(_EVIDENT_CREDENTIAL.search(_PLACEHOLDER.sub("", text)))


def has_hidden_query(location: str) -> bool:
    return has_placeholder(location) and "?" in restore_credentials(location)


def require_no_credentials(parameters: object) -> None:
    """Raise InputError if a string in `parameters`, which another process will read, is a URL with credentials."""
    if isinstance(parameters, dict | list | tuple):
        for value in parameters.values() if isinstance(parameters, dict) else parameters:
            require_no_credentials(value)
    elif isinstance(parameters, str) and has_placeholder(hidden := hide_credentials(parameters)):
        raise InputError(
            f"{hidden} has a user name, password or query, which the Prefect server would store. Run without "
            "deploying, or put the URL under [source] in a recipe file that the workers can read. For S3, use s3:// "
            "and set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY on the workers."
        )


def _hide_in_url(url: str) -> str:
    parts = _URL.fullmatch(url.strip())
    if not parts or (scheme := parts["scheme"].lower()) in _SCHEMES_WITHOUT_LOGIN:
        return url
    user_info, host, path, tail = parts["user_info"], parts["host"], parts["path"], parts["tail"]
    if _PLACEHOLDER.search(url):
        if not (tail and scheme in _HTTP_SCHEMES):
            return url
        # A recipe at a URL with credentials can name a relative path that has a query of its own.
        user_info = _get_credential(url, host).user_info.removesuffix("@")
    if not _HOST.fullmatch(host) or (user_info and "@" in path + tail.partition("=")[0] and "." not in host):
        raise InputError(
            f"A URL with the scheme {scheme} has an invalid port, or a password with a reserved character. "
            "Percent-encode the password: / as %2F, ? as %3F, # as %23 and @ as %40."
        )
    is_http = scheme in _HTTP_SCHEMES
    if (not is_http and "=" in tail) or (user_info and scheme in ("s3", "s3a")):
        raise InputError(
            f"A URL with the scheme {scheme} cannot carry a key or a query. Set credentials in the environment, "
            "such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or use a signed https URL."
        )
    if not (user_info or (is_http and tail)):
        return url
    path, query = (path, tail.partition("#")[0]) if is_http else (path + tail, "")
    # Readers choose the format by suffix, which `download?file=words.csv` has only in its query.
    suffix = None if _FILE_SUFFIX.search(path) else _FILE_SUFFIX.search(query)
    public_path = f"{path.rstrip('/') or '/download'}{suffix[0]}" if suffix else path
    credential = _Credential(scheme, f"{user_info}@" if user_info else "", host, query, path, public_path)
    with _lock:
        if credential not in _credentials:
            _credentials.append(credential)
        return f"{scheme}://redacted-{_credentials.index(credential) + 1}@{host}{public_path}"


def _restore_in_url(url: str) -> str:
    if not ((parts := _URL.fullmatch(url)) and _PLACEHOLDER.search(url)):
        return url
    credential, path = _get_credential(url, parts["host"]), parts["path"] + parts["tail"]
    path = credential.path if path == credential.public_path else path
    return f"{credential.scheme}://{credential.user_info}{credential.host}{path}{credential.query}"


def _get_credential(url: str, host: str) -> _Credential:
    number = int(_PLACEHOLDER.findall(url)[0])
    if not 1 <= number <= len(_credentials) or _credentials[number - 1].host != host:
        raise InputError(
            f"{url} has the placeholder redacted-{number} for credentials, which glossflow does not store. "
            "Give the URL with its original credentials."
        )
    return _credentials[number - 1]
