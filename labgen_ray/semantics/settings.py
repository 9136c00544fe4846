"""The networks that users can choose."""

import re
from typing import Annotated, Literal, TypeAlias, get_args

from pydantic import AfterValidator, Field

from labgen_ray.core.settings import Settings, Text, setting

InputSide: TypeAlias = Annotated[int, Field(strict=True, ge=28, le=2048)]
Score: TypeAlias = Literal["cv", "mp"]


def _device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise ValueError("give auto, cpu, mps, cuda, or a numbered one such as cuda:1")
    return name


class NetworkSettings(Settings):
    cache_gb: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.5
    float32: bool = setting(False, "never run the network in 16 bits")
    device: Annotated[str, AfterValidator(_device)] = setting(
        "auto", "cpu, cuda, cuda:N or mps; auto takes a GPU if there is one"
    )


class DinoSettings(NetworkSettings):
    name: Literal["dino"] = "dino"
    model: Text = setting("facebook/dinov2-small", "a Hugging Face name, or a local folder or file")
    size: InputSide = 224


class Ade20kSettings(NetworkSettings):
    name: Literal["ade20k"] = "ade20k"
    model: Text = "openmmlab/upernet-convnext-tiny"
    size: InputSide = 512


class ExportedSettings(NetworkSettings):
    name: Literal["exported"] = "exported"
    model: Text
    size: InputSide = 473
    labels: Literal["ade20k"] | tuple[str, ...] | None = setting(
        None, "an exported model's classes: ade20k for its 150, or a list of names"
    )


class CustomSegmenterSettings(NetworkSettings):
    name: Literal["custom"] = "custom"
    model: Text
    size: InputSide = 512


SegmenterSettings: TypeAlias = Annotated[
    DinoSettings | Ade20kSettings | ExportedSettings | CustomSegmenterSettings, Field(discriminator="name")
]
SEGMENTERS: dict[str, type[NetworkSettings]] = {
    kind.model_fields["name"].default: kind for kind in get_args(get_args(SegmenterSettings)[0])
}
