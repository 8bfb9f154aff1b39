"""The schema of a recipe: the complete description of a run, in one TOML file."""

import math
from itertools import product
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from flows.recipes.settings import LatestSettings, ScheduleSettings
from wsd_core.settings import (
    AlignSettings,
    CleanSettings,
    PairSettings,
    ParaphraseSettings,
    SourceSettings,
    SplitSettings,
    TrainSettings,
    WicSettings,
)

GRID_SETTINGS = ("backbone", "signal", "method", "seed")
"""The keys of `[train]` that accept a list of values."""
MAX_TRAINING_COUNT = 1_000


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)

    description: str = ""
    language: str | None = None
    task: Literal["gloss", "wic"] | None = None
    """By default, the task of the source's format."""
    sources: list[SourceSettings] = Field(alias="source", min_length=1)
    clean: CleanSettings = CleanSettings()
    align: AlignSettings = AlignSettings()
    split: SplitSettings = SplitSettings()
    pair: PairSettings = PairSettings()
    wic: WicSettings = WicSettings()
    paraphrase: ParaphraseSettings | None = None
    trainings: list[TrainSettings] = Field([TrainSettings()], alias="train")
    """One for each combination of the values of GRID_SETTINGS."""
    schedule: ScheduleSettings = ScheduleSettings()
    latest: LatestSettings = LatestSettings()

    @field_validator("paraphrase", "wic", mode="before")
    @classmethod
    def _normalise_lists(cls, section: Any) -> Any:
        """Accept one string for the lists `via` and `also`, and comma-separated language codes in `via`."""
        if not isinstance(section, dict):
            return section
        section = section | {name: [section[name]] for name in ("via", "also") if isinstance(section.get(name), str)}
        if isinstance(pivots := section.get("via"), list):
            section["via"] = [code.strip() for pivot in pivots for code in str(pivot).split(",")]
        return section

    @field_validator("trainings", mode="before")
    @classmethod
    def _expand_grid(cls, section: Any) -> list[Any]:
        if not isinstance(section, dict):
            return [section]
        grid = {name: section[name] for name in GRID_SETTINGS if isinstance(section.get(name), list)}
        for name, values in grid.items():
            if not values or len(set(map(str, values))) < len(values):
                raise ValueError(f"the list of {name} must have at least one value, and none twice; got {values}")
        if (training_count := math.prod(map(len, grid.values()))) > MAX_TRAINING_COUNT:
            raise ValueError(f"the lists make {training_count:,} runs, and the limit is {MAX_TRAINING_COUNT:,}")
        return [section | dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
