"""Configure a process before its libraries are imported. Environment variables that the user has set are kept."""

import logging
import os

from wsd_core.memory import raise_gc_threshold


def disable_telemetry() -> None:
    if os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false").lower() not in ("true", "1"):
        os.environ.setdefault("DO_NOT_TRACK", "1")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")


def prepare_process() -> None:
    """Tune and quieten the libraries. Call it only in a process that glossflow owns, never in a user's notebook."""
    raise_gc_threshold()
    disable_telemetry()
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    # Arrow's default allocator retains freed memory, which raises a build's peak by a fifth and saves no time.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")


def log_to_terminal(formatter: logging.Formatter | None = None) -> None:
    logger, handler = logging.getLogger("glossflow"), logging.StreamHandler()
    handler.setFormatter(formatter)
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    logger.propagate = False
