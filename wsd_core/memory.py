"""All tuning of Python's garbage collector."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# With the default threshold, the collector scans every imported module's objects many times in one command.
_COLLECTION_THRESHOLD = 100_000


def raise_gc_threshold() -> None:
    """Collect less often for the rest of the process. Call it only in a process that glossflow owns."""
    gc.set_threshold(_COLLECTION_THRESHOLD)


@contextmanager
def use_raised_gc_threshold() -> Iterator[None]:
    """Collect less often inside the context, and restore the caller's threshold on exit."""
    original_threshold = gc.get_threshold()
    raise_gc_threshold()
    try:
        yield
    finally:
        gc.set_threshold(*original_threshold)


@contextmanager
def collect_new_garbage() -> Iterator[None]:
    """On exit, collect the reference cycles created inside the context, without scanning older objects."""
    gc.freeze()
    try:
        yield
        gc.collect()
    finally:
        gc.unfreeze()


@contextmanager
def suspend_gc_during_startup() -> Iterator[None]:
    """Disable collection inside the context, and exclude the objects that exist on exit from later collections."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
