"""Which part of a video is read, and at what size."""

import math
from typing import Annotated, Self, TypeAlias

from pydantic import Field, model_validator

from labgen_ray.core.settings import Count, Positive, Settings, setting
from labgen_ray.errors import SettingsError

Offset: TypeAlias = Annotated[int, Field(strict=True, ge=0)]


class Reading(Settings):
    start: Annotated[float, Field(ge=0, allow_inf_nan=False)] = setting(
        0, "seconds of playing from the first frame", "TIME"
    )
    end: float = setting(math.inf, "the time at which to stop", "TIME")
    step: Count = setting(1, "use every K-th frame", "K")
    fps: Positive | None = setting(None, "the rate of frames that carry no times")
    crop: tuple[Offset, Offset, Count, Count] | None = setting(
        None, "left, top, width and height, before scaling", "X,Y,W,H"
    )
    scale: Annotated[float, Field(gt=0, le=1)] = setting(1, "shrink the frames by this factor", "FACTOR")
    accept_truncated: bool = setting(False, "use the readable part of a cut or badly damaged video")

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if not self.end > self.start:
            raise ValueError("end must come after start")
        return self

    def chosen(self) -> slice:
        """Of frames that carry no times."""
        if self.fps is None and (self.start or self.end < math.inf):
            raise SettingsError(
                "start and end are times, and these frames have none: give their rate with fps"
            )
        first, stop = (
            math.ceil(round(time * (self.fps or 1), 6)) if time < math.inf else None
            for time in (self.start, self.end)
        )
        return slice(first, stop, self.step)
