"""Leases: a file in `runs/` for each run in progress, which lists the directories that gc must not remove.

A run writes its lease and then looks for gc's; gc writes its own and then reads the runs'. So one sees the other.
"""

import json
import logging
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypedDict

from storage.workspace import DirectoryEntry, Workspace
from wsd_core.errors import GlossflowError

LEASE_DIRECTORY = "runs"
GC_PREFIX = "gc-"
LEASE_SECONDS = 600
_RENEWAL_INTERVAL_SECONDS = 60
_FILE_NAME = re.compile(rf"(?:{GC_PREFIX})?[0-9a-f-]{{32,36}}\.json")


class _LeaseFile(TypedDict):
    renewed: float
    uses: list[str]
    answer: dict[str, Any] | None


class Lease:
    def __init__(self, workspace: Workspace, name: str) -> None:
        self.workspace, self._path = workspace, _get_lease_path(name)
        self.result: dict[str, Any] | None = None
        """If it is set, the lease outlives the run, until the process that waits for the run has read it."""
        self._directories: set[str] = set()
        self._lock = threading.Lock()

    def add_directory(self, directory: str) -> None:
        """Return once no gc can remove `directory`. A directory outside the workspace is ignored."""
        if (path := self.workspace.get_relative_path(directory)) and path not in self._directories:
            with self._lock:
                self._directories.add(path)
            self.renew()
            if list_active_leases(self.workspace, GC_PREFIX):
                logging.getLogger("glossflow").info("Waiting for glossflow gc to finish")
                while list_active_leases(self.workspace, GC_PREFIX):
                    time.sleep(1)

    def renew(self) -> None:
        with self._lock:
            content = _LeaseFile(renewed=time.time(), uses=sorted(self._directories), answer=self.result)
            self.workspace.write_file(self._path, json.dumps(content).encode())

    def release(self) -> None:
        if self.result is None:
            self.workspace.try_delete_file(self._path)
        else:
            self.renew()


@contextmanager
def acquire_lease(workspace: Workspace, name: str) -> Iterator[Lease]:
    """Yield a lease that a background thread renews until the context exits."""
    lease, is_released = Lease(workspace, name), threading.Event()

    def renew_until_released() -> None:
        while not is_released.wait(_RENEWAL_INTERVAL_SECONDS):
            with suppress(GlossflowError):  # The run's own next write reports it.
                lease.renew()

    with workspace.delete_if_unused(LEASE_DIRECTORY):
        lease.renew()
        thread = threading.Thread(target=renew_until_released, daemon=True)
        thread.start()
        try:
            yield lease
        finally:
            is_released.set()
            thread.join()
            lease.release()


def list_active_leases(workspace: Workspace, prefix: str = "") -> dict[str, list[str]]:
    """Map the path of each lease that has not expired to the directories that its run uses."""
    return {entry.path: lease["uses"] for entry, lease in _list_leases(workspace, prefix) if not _is_expired(lease)}


def list_expired_leases(workspace: Workspace) -> dict[str, int]:
    """Map the path of each lease that a killed run has left to its size in bytes."""
    return {entry.path: entry.size for entry, lease in _list_leases(workspace, "") if _is_expired(lease)}


@contextmanager
def consume_run_result(workspace: Workspace, name: str) -> Iterator[dict[str, Any] | None]:
    """Yield the result in a finished run's lease, and delete that lease on exit."""
    lease = _read_lease(workspace, _get_lease_path(name))
    yield lease["answer"] if lease else None
    workspace.try_delete_file(_get_lease_path(name))


def _is_expired(lease: _LeaseFile) -> bool:
    return time.time() - lease["renewed"] >= LEASE_SECONDS


def _list_leases(workspace: Workspace, prefix: str) -> Iterator[tuple[DirectoryEntry, _LeaseFile]]:
    for entry in workspace.list_entries(LEASE_DIRECTORY):
        is_candidate = entry.is_regular_file and entry.name.startswith(prefix) and _FILE_NAME.fullmatch(entry.name)
        if is_candidate and (lease := _read_lease(workspace, entry.path)):
            yield entry, lease


def _get_lease_path(name: str) -> str:
    return f"{LEASE_DIRECTORY}/{name}.json"


def _read_lease(workspace: Workspace, path: str) -> _LeaseFile | None:
    """Return the lease in `path`, or None if the file is missing or has other content."""
    with suppress(FileNotFoundError, ValueError):
        match json.loads(workspace.read_file(path)):
            case {"renewed": float(renewed), "uses": list(uses), "answer": answer, **others} if not others:
                return _LeaseFile(renewed=renewed, uses=uses, answer=answer)
    return None
