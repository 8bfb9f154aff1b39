"""The sections of a recipe that affect no output: its schedule, and the conditions for updating its stable names."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Literal
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from pydantic import ValidationError
lazy from prefect.client.schemas.schedules import CronSchedule

from flows.environment import disable_telemetry
lazy from tasks.prefect_compat import get_next_cron_time


@dataclass(frozen=True, kw_only=True)
class ScheduleSettings:
    cron: str | None = None
    timezone: str = "UTC"
    flow: Literal["run", "train", "build"] = "run"
    wait_minutes: float = 60

    def __post_init__(self) -> None:
        try:
            zone = ZoneInfo(self.timezone)
        except ZoneInfoNotFoundError, ValueError, OSError:
            raise ValueError(f'timezone takes a name such as "Asia/Hebron", not {self.timezone!r}') from None
        if not self.wait_minutes > 0:
            raise ValueError(f"wait_minutes must be above 0, not {self.wait_minutes}")
        if self.cron is not None:
            _validate_cron(self.cron, zone)


def _validate_cron(cron: str, zone: ZoneInfo) -> None:
    """Raise ValueError unless Prefect accepts the expression `cron` and can compute its next occurrence."""
    disable_telemetry()  # Prefect reads the setting on import.
    message = f'cron takes a minute, hour, day, month and weekday, such as "0 2 * * *", not {cron!r}'
    if len(cron.split()) > 5:  # croniter would read a sixth field as seconds, where other tools put them first.
        raise ValueError(message)
    try:
        get_next_cron_time(cron, datetime.now(zone))
        CronSchedule(cron=cron)
    except ValueError as error:
        cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else str(error)
        raise ValueError(f"{message}: {cause.rstrip('.')}") from None


@dataclass(frozen=True, kw_only=True)
class LatestSettings:
    name: str | None = None
    max_shrink: float = 0.1

    def __post_init__(self) -> None:
        if self.name is not None and not re.fullmatch(r"\w[\w.-]{0,99}", self.name):
            raise ValueError(f"name takes up to 100 letters, digits, dots and dashes, not {self.name!r}")
        if not 0 <= self.max_shrink <= 1:
            raise ValueError(f"max_shrink must be a fraction from 0 to 1, not {self.max_shrink}")
