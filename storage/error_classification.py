"""Classify libraries' errors as transient, storage or disk-full errors, and convert them to GlossflowError."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import gettempdir
from typing import Any

from wsd_core.errors import GlossflowError, InputError, TranslatorDownError, TranslatorError

# By name, since the clients of S3, the hub and the translators share no base class and may not be installed.
_CONNECTION_ERROR_NAMES = {
    "ConnectionError",
    "TimeoutError",
    "TransportError",
    "HTTPClientError",
    "ClientConnectionError",
    "ClientPayloadError",
}
_STORAGE_CLIENT_MODULES = ("botocore", "aiobotocore", "aiohttp", "ftplib")
_TRANSIENT_STATUSES = {408, 429, 500, 502, 503, 504}
_TRANSIENT_S3_CODES = {"SlowDown", "ServiceUnavailable", "InternalError", "RequestTimeout"}
_DISK_FULL_MESSAGES = [os.strerror(number) for number in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)]


def _iterate_causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        error = error.__cause__


def is_transient_error(error: BaseException) -> bool:
    """Return True if `error` is transient: a lost connection, throttling or a server error."""
    causes = list(_iterate_causes(error))
    if isinstance(error, InputError):
        return False
    if any(isinstance(cause, TranslatorError) for cause in causes):  # A translator's 429 can mean a spent quota.
        return any(isinstance(cause, TranslatorDownError) for cause in causes)
    class_names = {error_class.__name__ for cause in causes for error_class in type(cause).__mro__}
    # A bulk request to S3 has status 200, and an error code for each key.
    s3_codes = {_get_s3_response(cause).get("Error", {}).get("Code") for cause in causes}
    return bool(class_names & _CONNECTION_ERROR_NAMES or s3_codes & _TRANSIENT_S3_CODES) or (
        get_http_status(error) in _TRANSIENT_STATUSES
    )


def get_http_status(error: BaseException) -> int | None:
    """Return the status of the failed response behind `error`, from httpx, requests, aiohttp or botocore."""
    for cause in _iterate_causes(error):
        status = (
            getattr(getattr(cause, "response", None), "status_code", None)
            or getattr(cause, "status", None)
            or _get_s3_response(cause).get("ResponseMetadata", {}).get("HTTPStatusCode")
        )
        if isinstance(status, int):
            return status
    return None


def _get_s3_response(error: BaseException) -> dict[str, Any]:
    response = getattr(error, "response", None)
    return response if isinstance(response, dict) else {}


def is_storage_error(error: BaseException) -> bool:
    """Return True for an OSError, or an error that fsspec lets through from a store's client library."""
    return isinstance(error, OSError) or type(error).__module__.startswith(_STORAGE_CLIENT_MODULES)


def get_disk_full_message(error: BaseException) -> str | None:
    """Return the disk-full message in `error`, or None. Arrow, safetensors and tokenizers keep no errno."""
    return next(
        (message for message in _DISK_FULL_MESSAGES for cause in _iterate_causes(error) if message in str(cause)), None
    )


def describe_error(error: BaseException) -> str:
    return str(getattr(error, "strerror", None) or error).rstrip(".")


@contextmanager
def wrap_storage_errors() -> Iterator[None]:
    """Convert a permission error, or an error of a remote store, to GlossflowError."""
    try:
        yield
    except Exception as error:
        is_remote = not isinstance(error, OSError) or (
            is_transient_error(error) and not isinstance(error, BrokenPipeError)
        )
        if is_storage_error(error) and (isinstance(error, PermissionError) or is_remote):
            raise GlossflowError(f"Cannot reach the files: {str(error).rstrip('.')}.") from error
        raise


@contextmanager
def wrap_disk_full_errors() -> Iterator[None]:
    """Convert any library's disk-full error to a GlossflowError that names the temporary directory."""
    try:
        yield
    except Exception as error:
        message = get_disk_full_message(error)
        if not message or (isinstance(error, GlossflowError) and not isinstance(error, InputError)):
            raise
        raise GlossflowError(
            f"Cannot write to the temporary directory {gettempdir()}: {message}. Free disk space, or set TMPDIR."
        ) from error
