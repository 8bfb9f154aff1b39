"""Why a text has no usable translation."""

from typing import NamedTuple

from wsd_core.datasets.rejects import Reason


class Failure(NamedTuple):
    reason: Reason
    message: str
    """Never quotes the translation, which may be an error text that contains a key."""
    is_transient: bool = False
    """True if the cause is the state of the service, so that the next run must request the text again."""
