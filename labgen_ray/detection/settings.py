"""What users can set when they look for motion."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from labgen_ray.core.settings import Count, Settings, Text, Time, setting
from labgen_ray.semantics.settings import Kind
from labgen_ray.setups.schema import MOST_ANIMALS

SomeKinds = Annotated[
    tuple[Kind, ...],
    BeforeValidator(lambda names: names.replace(",", " ").split() if isinstance(names, str) else names),
    Field(min_length=1),
]


class MotionSettings(Settings):
    background: Text | None = setting(None, "a picture of the empty scene, in place of finding one", "FILE")
    region: Text | None = setting(None, "a picture that is white over the area to search", "FILE")
    threshold: Annotated[int, Field(strict=True, ge=0, le=254)] | None = setting(
        None, "in place of the detector: foreground is what differs by more than this, such as 30", "LEVELS"
    )
    min_area: Count = setting(6, "the smallest object, in the input's pixels", "PIXELS")
    count: Annotated[Count, Field(le=MOST_ANIMALS)] | None = setting(
        None, "the number of animals, or that in each arena", "N"
    )
    arenas: Text | None = setting(None, "a picture with a white patch for each arena", "FILE")
    settle: Annotated[Time, Field(ge=1e-3)] = setting(
        900, "after this long, a lasting change becomes part of the scene; inf for never", "TIME"
    )
    kinds: bool = setting(False, "give each track and event a kind: person, vehicle, animal or other")
    only: SomeKinds | None = setting(
        None, "keep the tracks and events of these kinds, such as person,vehicle", "KINDS"
    )

    @property
    def needs_kinds(self) -> bool:
        return self.kinds or bool(self.only)
