"""Separates a command's progress messages from the rest of its stderr."""

import re

_PROGRESS_PATTERN = re.compile(
    r"Starting a temporary Prefect server|\w+: (started|cached|loading .*|done in [\d.]+ s|.* s left)"
    r"|latest: (moved \S+|\S+ stays with a run that began later)|train: (\d+ steps on \w+|dev score .*)"
)


def get_non_progress_lines(stderr):
    return [line for line in stderr.splitlines() if not _PROGRESS_PATTERN.fullmatch(line)]
