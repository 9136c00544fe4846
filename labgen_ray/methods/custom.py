"""Motion from a user's own detector."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

from pydantic import model_validator

from labgen_ray.core.digest import digest
from labgen_ray.core.plugins import Plugin, resolved, source_stamp
from labgen_ray.core.settings import SampleCount, Text, setting
from labgen_ray.errors import SettingsError
from labgen_ray.methods.base import SAMPLES, Method, PixelMethod, Workbench
from labgen_ray.semantics.settings import SegmenterSettings

if TYPE_CHECKING:
    from labgen_ray.core.frames import Subject
    from labgen_ray.selection.motion import Motion


class TakesOwnMotion(Method):
    masks: Text | None = setting(None, "your detector's masks or grey maps, in <category>/<video>/", "DIR")
    detector: Plugin | None = setting(None, "your detector, as a class or a function", "MODULE.NAME")
    options: dict[str, Any] = setting({}, "the keywords that your detector is built or called with", "JSON")
    needs_own_motion: ClassVar[bool] = False

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if not self.needs_own_motion <= bool(self.masks) + bool(self.detector) <= 1:
            raise ValueError("give either method.masks=DIR or method.detector=module.Class")
        return self

    def prepared(self, segmenter: SegmenterSettings | None = None) -> Self:
        from labgen_ray.storage.location import Location

        if self.detector:
            resolved(self.detector)
        elif self.masks and not (masks := Location.parse(self.masks)).exists():
            raise SettingsError(f"method.masks: {masks} does not exist")
        return super().prepared(segmenter)

    def inputs(self) -> list[str]:
        return [self.masks] if self.masks else []

    def stamp(self, key: str | None = None) -> str:
        from labgen_ray.methods.own_motion import maps_stamp

        if self.masks and key:
            return digest((super().stamp(), maps_stamp(self.masks, key)))
        return digest((super().stamp(), self.detector and source_stamp(self.detector)))


class Custom(TakesOwnMotion, PixelMethod):
    """LaBGen-P with your own motion scores."""

    name: str = "custom"
    s: SampleCount = setting(19, SAMPLES)
    needs_own_motion = True

    def samples(self, *, very_short: bool) -> int:
        return self.s

    @contextmanager
    def motion(self, subject: Subject, bench: Workbench) -> Iterator[Motion]:
        from labgen_ray.methods.own_motion import as_motion, detected, pair, saved_maps

        if self.detector:
            with detected(self.detector, self.options, subject.frames) as read:
                yield as_motion(read)
        else:
            with saved_maps(str(self.masks), subject.key) as maps:
                yield as_motion(partial(pair, maps, subject.frames))
