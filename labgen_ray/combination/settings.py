"""What a combination sweep searches."""

from typing import Annotated

from pydantic import Field

from labgen_ray.core.settings import Count, Settings
from labgen_ray.scoring.indicators import Averaging

MAX_SELECTION = 16
"""Algorithms in one combination: the work on it doubles with each."""


class SearchSettings(Settings):
    max_size: Annotated[Count, Field(le=MAX_SELECTION)] = 9
    top: Annotated[Count, Field(le=1000)] = 10
    held_out_size: Annotated[int, Field(strict=True, ge=0, le=MAX_SELECTION)] = 5
    averaging: Averaging = "cdnet"
    algorithms: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    compare: tuple[str, ...] = ()
