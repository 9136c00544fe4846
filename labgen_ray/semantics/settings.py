"""The networks that users can choose."""

import re
from typing import Annotated, Literal, get_args

from pydantic import AfterValidator, BeforeValidator, Field

from labgen_ray.core.plugins import Plugin
from labgen_ray.core.settings import Settings, Text, setting

InputSide = Annotated[int, Field(strict=True, ge=28, le=2048)]
Score = Literal["cv", "mp"]
Kind = Literal["person", "vehicle", "animal", "other"]
DEFAULT_RECOGNISER = "facebook/detr-resnet-50"


Labels = Annotated[
    Literal["ade20k"] | tuple[str, ...] | None,
    BeforeValidator(lambda names: names.split(",") if isinstance(names, str) and "," in names else names),
]


def _device(name: str) -> str:
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d+)?", name):
        raise ValueError("give auto, cpu, mps, cuda, or a numbered one such as cuda:1")
    return name


class NetworkSettings(Settings):
    cache_gb: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 0.5  # GB of output kept per process
    float32: bool = setting(False, "never run the network in 16 bits")
    device: Annotated[str, AfterValidator(_device)] = setting(
        "auto", "cpu, cuda, cuda:N or mps; auto takes a GPU if there is one"
    )


class DinoSettings(NetworkSettings):
    name: Literal["dino"] = "dino"
    model: Text = setting(
        "facebook/dinov2-small", "a Hugging Face name, a local folder or file, or for custom MODULE.NAME"
    )
    size: InputSide = 224  # the size of the network's input, in pixels


class Ade20kSettings(NetworkSettings):
    name: Literal["ade20k"] = "ade20k"
    model: Text = "openmmlab/upernet-convnext-tiny"
    size: InputSide = 512


class ExportedSettings(NetworkSettings):
    name: Literal["exported"] = "exported"
    model: Text
    size: InputSide = 473
    labels: Labels = setting(
        None,
        "for exported and custom: the classes, as a list or between commas, or ade20k for its 150",
    )


class CustomSegmenterSettings(NetworkSettings):
    name: Literal["custom"] = "custom"
    model: Plugin
    labels: Labels = None
    size: InputSide = 512


class RecogniserSettings(NetworkSettings):
    name: Literal["recogniser"] = "recogniser"
    model: Text = DEFAULT_RECOGNISER


class PeopleSettings(Settings):
    recogniser: Text = setting(
        DEFAULT_RECOGNISER,
        "the object detector that knows people: a Hugging Face name or a local folder",
        "MODEL",
    )
    moving_only: bool = setting(
        False,
        "do not look for people in erased videos and in photographs, so that whoever stays still remains",
    )

    def recogniser_like(self, network: NetworkSettings) -> RecogniserSettings:
        """On that network's device."""
        return RecogniserSettings(
            model=self.recogniser, device=network.device, float32=network.float32, cache_gb=0
        )


SegmenterSettings = Annotated[
    DinoSettings | Ade20kSettings | ExportedSettings | CustomSegmenterSettings, Field(discriminator="name")
]
type AnyNetwork = SegmenterSettings | RecogniserSettings
SEGMENTERS: dict[str, type[NetworkSettings]] = {
    kind.model_fields["name"].default: kind for kind in get_args(get_args(SegmenterSettings)[0])
}
