"""Progress callbacks for long-running steps."""

import time
from collections.abc import Callable

_REPORT_INTERVAL_SECONDS = 15
ProgressCallback = Callable[[int, int], None]
"""A callback that receives the completed count and the total count."""


def ignore_progress(completed: int, total: int) -> None:
    """Discard the progress report."""


def create_periodic_reporter(log_callback: Callable[[str], None], name: str, unit: str) -> ProgressCallback:
    """Return a callback that periodically passes the progress and the remaining time to `log_callback`."""
    start_time = last_report_time = time.monotonic()

    def report_progress(completed: int, total: int) -> None:
        nonlocal last_report_time
        if (now := time.monotonic()) - last_report_time >= _REPORT_INTERVAL_SECONDS and completed < total:
            last_report_time = now
            remaining_seconds = (now - start_time) * (total - completed) / completed
            log_callback(f"{name}: {completed:,} of {total:,} {unit}, about {remaining_seconds:.0f} s left")

    return report_progress
