"""What users can set, with its ranges. An instance is valid; `conf/` holds the same defaults as YAML."""

import math
import re
from typing import Annotated, Any, Literal, Self, TypeAlias, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from labgen_ray.errors import SettingsError

MAX_S = 65535
"""The median counts its ranks in 16 bits."""
MAX_SELECTION = 16
"""Algorithms in one combination: the work on it doubles with each."""


def _window_divisor(value: Any) -> float:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    if not (is_number and value >= 1 and (math.isinf(value) or value == int(value))):
        raise ValueError("N must be a whole number from 1 up, or inf")
    return float(value)


def _seconds(value: Any) -> int:
    if not (match := re.fullmatch(r"([1-9]\d{0,5})([smhd])", str(value))):
        raise ValueError("give a duration such as 30s, 15m, 2h or 1d")
    return int(match[1]) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2]]


def _device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise ValueError("give auto, cpu, mps, cuda, or a numbered one such as cuda:1")
    return name


Seconds: TypeAlias = Annotated[int, BeforeValidator(_seconds)]
Count: TypeAlias = Annotated[int, Field(strict=True, ge=1)]
Text: TypeAlias = Annotated[str, Field(min_length=1)]
WindowDivisor: TypeAlias = Annotated[float, BeforeValidator(_window_divisor)]
SampleCount: TypeAlias = Annotated[int, Field(strict=True, ge=1, le=MAX_S)]
InputSide: TypeAlias = Annotated[int, Field(strict=True, ge=28, le=2048)]
TileCount: TypeAlias = Annotated[int, Field(strict=True, ge=1, le=128)]
Score: TypeAlias = Literal["cv", "mp"]
Averaging: TypeAlias = Literal["cdnet", "summarization"]
Layout: TypeAlias = Literal["sbmnet", "sbi", "cdnet", "folder", "demo", "cameras"]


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


class NetworkSettings(Settings):
    cache_gb: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.5
    float32: bool = False
    device: Annotated[str, AfterValidator(_device)] = "auto"


class DinoSettings(NetworkSettings):
    name: Literal["dino"] = "dino"
    model: Text = "facebook/dinov2-small"
    size: InputSide = 224


class Ade20kSettings(NetworkSettings):
    name: Literal["ade20k"] = "ade20k"
    model: Text = "openmmlab/upernet-convnext-tiny"
    size: InputSide = 512


class ExportedSettings(NetworkSettings):
    name: Literal["exported"] = "exported"
    model: Text
    size: InputSide = 473
    labels: Literal["ade20k"] | tuple[str, ...] | None = None


class CustomSegmenterSettings(NetworkSettings):
    name: Literal["custom"] = "custom"
    model: Text
    size: InputSide = 512


SegmenterSettings: TypeAlias = Annotated[
    DinoSettings | Ade20kSettings | ExportedSettings | CustomSegmenterSettings, Field(discriminator="name")
]


class DatasetSettings(Settings):
    name: Layout
    root: Text | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    accept_truncated: bool = False
    pattern: Text | None = None
    timezone: Text = "UTC"


class ClusterSettings(Settings):
    address: Text | None = None
    cpus: Count | None = None
    workers: Count | None = None
    gpus: Annotated[int, Field(strict=True, ge=0)] | None = None
    segmenters: Annotated[Count, Field(le=256)] | None = None
    memory_gb: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    wait_minutes: Annotated[float, Field(gt=0)] = 10

    @property
    def joins(self) -> bool:
        return self.address not in (None, "local")


class SearchSettings(Settings):
    max_size: Annotated[Count, Field(le=MAX_SELECTION)] = 9
    top: Annotated[Count, Field(le=1000)] = 10
    held_out_size: Annotated[int, Field(strict=True, ge=0, le=MAX_SELECTION)] = 5
    averaging: Averaging = "cdnet"
    algorithms: tuple[str, ...] = ()
    require: tuple[str, ...] = ()
    compare: tuple[str, ...] = ()
