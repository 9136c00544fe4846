"""A caller's keywords as checked settings."""

import math
import os
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from labgen_ray.core.settings import Count, MethodSettings, Settings, checked
from labgen_ray.errors import SettingsError
from labgen_ray.semantics.settings import SegmenterSettings

METHOD_KEYS = {"auto": (), "median": (), "labgen_p": ("n", "s"), "semantic": ("n", "s", "score", "priors")}
Offset = Annotated[int, Field(strict=True, ge=0)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]


class Options(Settings):
    method: MethodSettings
    segmenter: SegmenterSettings
    start: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0
    end: float = math.inf
    step: Count = 1
    fps: Positive | None = None
    crop: tuple[Offset, Offset, Count, Count] | None = None
    scale: Annotated[float, Field(gt=0, le=1)] = 1
    accept_truncated: bool = False
    memory_gb: Positive | None = None
    max_age: Annotated[Count, Field(ge=2)] | None = None

    @model_validator(mode="after")
    def _ends_after_its_start(self) -> Self:
        if not self.end > self.start:
            raise ValueError("end must come after start")
        return self

    @classmethod
    def of(cls, method: str, **keywords: Any) -> Self:
        """None stands for the default."""
        if method not in METHOD_KEYS:
            raise SettingsError(f"there is no method '{method}', only {', '.join(METHOD_KEYS)}")
        given = {key: _plain(value) for key, value in keywords.items() if value is not None}
        own = {key: given.pop(key) for key in METHOD_KEYS["semantic"] if key in given}
        for key in own.keys() - METHOD_KEYS[method]:
            takers = " or ".join(name for name, keys in METHOD_KEYS.items() if key in keys)
            raise SettingsError(f"the method {method} has no {key}: that belongs to {takers}")
        network = {"name": given.pop("segmenter", "dino")}
        network |= {key: given.pop(key) for key in ("model", "labels", "float32", "device") if key in given}
        return checked(cls, {"method": {"name": method, **own}, "segmenter": network, **given})


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple | np.ndarray):
        return tuple(map(_plain, value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if isinstance(value, np.generic) else value
