"""What users can set, with its ranges. An instance is valid; `conf/` holds the same defaults as YAML."""

import math
import re
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from labgen_ray.errors import SettingsError
from labgen_ray.semantics.settings import Score

MAX_S = 65535
"""The median counts its ranks in 16 bits."""


def _window_divisor(value: Any) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and value >= 1 and (math.isinf(value) or value == int(value))):
        raise ValueError("N must be a whole number from 1 up, or inf")
    return float(value)


def _seconds(value: Any) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,5})([smhd])", str(value))):
        raise ValueError("give a duration such as 30s, 15m, 2h or 1d")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


Seconds: TypeAlias = Annotated[int, BeforeValidator(_seconds)]
Count: TypeAlias = Annotated[int, Field(strict=True, ge=1)]
Text: TypeAlias = Annotated[str, Field(min_length=1)]
WindowDivisor: TypeAlias = Annotated[float, BeforeValidator(_window_divisor)]
SampleCount: TypeAlias = Annotated[int, Field(strict=True, ge=1, le=MAX_S)]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)


_VARIANTS = {"auto", "median", "labgen_p", "semantic", "custom", "dino", "ade20k", "exported"}
S = TypeVar("S", bound=Settings)


def checked(schema: type[S], values: Any) -> S:
    try:
        return schema.model_validate(values)
    except ValidationError as error:
        problems = []
        for problem in error.errors():
            # pydantic puts the chosen variant's name after `method` and `segmenter`.
            path = [str(part) for part in problem["loc"]]
            key = ".".join(path[:1] + path[2:3] if path[1:] and path[1] in _VARIANTS else path)
            message = problem["msg"].removeprefix("Value error, ")
            if problem["type"] == "extra_forbidden":
                problems.append(f"{key}: there is no such setting")
            elif problem["type"] == "missing" or problem["input"] is None:
                problems.append(f"{key} must be given")
            else:
                is_group = isinstance(problem["input"], dict)
                problems.append(message if is_group else f"{key}={problem['input']}: {message}")
        raise SettingsError("\n".join(problems)) from error


class AutoSettings(Settings):
    name: Literal["auto"] = "auto"


class MedianSettings(Settings):
    name: Literal["median"] = "median"


class LabgenPSettings(Settings):
    name: Literal["labgen_p"] = "labgen_p"
    n: WindowDivisor = 3
    s: SampleCount = 19


class SemanticSettings(Settings):
    name: Literal["semantic"] = "semantic"
    n: WindowDivisor = 3
    s: SampleCount | None = None
    s_short: SampleCount | None = None
    score: Score = "cv"
    priors: Text = "universal"


class CustomSettings(Settings):
    name: Literal["custom"] = "custom"
    n: WindowDivisor = 3
    s: SampleCount = 19
    masks: Text | None = None
    detector: Text | None = None
    options: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.masks) == bool(self.detector):
            raise ValueError("give either method.masks=DIR or method.detector=module.Class")
        return self


MethodSettings: TypeAlias = Annotated[
    AutoSettings | MedianSettings | LabgenPSettings | SemanticSettings | CustomSettings,
    Field(discriminator="name"),
]
