"""Cooperative cancellation: a background thread requests it, and the run's own thread raises."""


class RunCancelledError(Exception):
    """The server has cancelled this run. It is not a GlossflowError, after which a grid would start its next trial."""


class Cancellation:
    def __init__(self) -> None:
        self._reason: str | None = None

    def request_stop(self, reason: str) -> None:
        self._reason = self._reason or reason

    def raise_if_requested(self) -> None:
        if self._reason:
            raise RunCancelledError(self._reason)
