"""The networks that users can choose."""

import re
from typing import Annotated, Literal, TypeAlias

from pydantic import AfterValidator, Field

from labgen_ray.core.settings import Settings, Text

InputSide: TypeAlias = Annotated[int, Field(strict=True, ge=28, le=2048)]
Score: TypeAlias = Literal["cv", "mp"]


def _device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise ValueError("give auto, cpu, mps, cuda, or a numbered one such as cuda:1")
    return name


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
