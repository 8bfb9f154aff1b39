"""The Prefect server silently truncates every list at its page size, 200 by default."""

from collections.abc import Callable, Sequence
from typing import Any


def fetch_all_pages[Item](read_page: Callable[..., Sequence[Item]], **arguments: Any) -> list[Item]:
    """Return the items of all pages of `read_page`, a Prefect client's `read_` method, called with `arguments`."""
    items: list[Item] = []
    while page := read_page(**arguments, offset=len(items)):
        items += page
    return items
