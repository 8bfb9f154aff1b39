"""Artifacts and progress bars in the Prefect UI."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from prefect.client.orchestration import get_client
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate

from tasks.cancellation import Cancellation
from tasks.run_logging import log_message, suppress_api_errors
from wsd_core.progress import ProgressCallback, create_periodic_reporter


class ProgressReporter:
    def __init__(self, flow_run_id: UUID, cancellation: Cancellation) -> None:
        """`flow_run_id` is the outermost run of this process, whose page in the UI gets every artifact."""
        self._flow_run_id, self._cancellation = flow_run_id, cancellation
        self._open_bars: dict[UUID, str] = {}

    def create_artifact(self, **fields: Any) -> UUID | None:
        """Return the new artifact's id, or None if the server does not answer."""
        with suppress_api_errors(), get_client(sync_client=True) as client:
            return client.create_artifact(ArtifactCreate(flow_run_id=self._flow_run_id, **fields)).id
        return None

    def create_callback(self, name: str, unit: str) -> ProgressCallback:
        """Return a callback that logs the progress of `name`, shows it as a bar, and raises on cancellation."""
        bar_id: UUID | None = None
        percentage = 0.0

        def show_message(message: str) -> None:
            nonlocal bar_id
            log_message(message)
            if bar_id:
                _update_bar(bar_id, percentage, message)
            elif bar_id := self.create_artifact(type="progress", data=percentage, description=message):
                self._open_bars[bar_id] = f"{name}: {unit}"

        report_periodically = create_periodic_reporter(show_message, name, unit)

        def report_progress(done: int, total: int) -> None:
            nonlocal percentage
            self._cancellation.raise_if_requested()
            percentage = 100 * done / max(total, 1)
            report_periodically(done, total)

        return report_progress

    @contextmanager
    def complete_bars_on_success(self) -> Iterator[None]:
        """Fill the bars created inside the context if it exits normally, even after early stopping."""
        self._open_bars = {}
        yield
        for bar_id, description in self._open_bars.items():
            _update_bar(bar_id, 100.0, description)


def _update_bar(bar_id: UUID, percentage: float, description: str) -> None:
    with suppress_api_errors(), get_client(sync_client=True) as client:
        client.update_artifact(bar_id, ArtifactUpdate(data=percentage, description=description))
