"""Which part of a video is read, and at what size."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, model_validator

from labgen_ray.core.settings import MAX_COUNT, Count, Positive, Settings, Text, Time, setting
from labgen_ray.errors import SettingsError

Offset = Annotated[int, Field(strict=True, ge=0)]


def _pick(value: object) -> object:
    text = (
        ",".join(f"{axis}={one}" for axis, one in value.items()) if isinstance(value, Mapping) else str(value)
    )
    wish = r"[a-z]+\d*=([1-9]\d{0,8}|all)"
    if not re.fullmatch(f"{wish}(,{wish})*", text := text.replace(" ", "").lower()):
        raise ValueError("give axes with numbers from 1, such as channel=2 or channel=2,position=1")
    return text


def _box(value: object) -> object:
    if isinstance(value, str) and not re.fullmatch(r"\[?\d+(, ?\d+){3}]?", value):
        raise ValueError("a box is four whole numbers, X,Y,W,H")
    return tuple(map(int, re.findall(r"\d+", value))) if isinstance(value, str) else value


Crop = Annotated[tuple[Offset, Offset, Count, Count], BeforeValidator(_box)]
Pick = Annotated[str, BeforeValidator(_pick)]


class Reading(Settings):
    start: Annotated[Time, Field(ge=0, le=MAX_COUNT)] = setting(
        0, "the time at which to start, counted from the first frame", "TIME"
    )
    end: Time = setting(math.inf, "the time before which to stop", "TIME")
    step: Count = setting(1, "use every K-th frame", "K")
    fps: Positive | None = setting(None, "frames per second, in place of the input's own times")
    pick: Pick | None = setting(None, "one video of a microscope's stack, such as channel=2,z=1", "AXIS=N")
    crop: Crop | None = setting(None, "left, top, width and height, before scaling", "X,Y,W,H")
    scale: Annotated[float, Field(gt=0, le=1)] = setting(
        1, "shrink the frames by this factor, at most 1", "FACTOR"
    )
    accept_truncated: bool = setting(False, "use the readable part of a cut or badly damaged video")
    setup: Text | None = setting(None, "a setup file, in place of NAME.labgen.yaml beside the video", "FILE")

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if not self.end > self.start:
            raise ValueError("end must come after start")
        return self

    def changed(self) -> dict[str, Any]:
        """What is not at its default."""
        return self.model_dump(exclude_defaults=True)

    def chosen(self) -> slice:
        """Of frames that carry no times."""
        if self.fps is None and (self.start or self.end < math.inf):
            raise SettingsError(
                "start and end are times, and these frames have none: give their rate with fps"
            )
        first, stop = (
            math.ceil(round(time * (self.fps or 1), 6)) if time <= MAX_COUNT else None
            for time in (self.start, self.end)
        )
        return slice(first, stop, self.step)
