"""The tool's fixes by hand. They are looked up before the work, so that a slip costs no time."""

from collections.abc import Sequence

from labgen_ray.scene.fixes.people import remove_people
from labgen_ray.scene.fixes.requests import PEOPLE, frame_of, photograph_named, place_in, regions_of
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scene.model import Scene
from labgen_ray.video.opened import OpenVideo

type Fix = tuple[tuple[int, ...] | str, str | None]
"""A box, a mask's file or `PEOPLE`, and the frame to take it from, if any."""


class Fixes:
    def __init__(self, fixes: Sequence[Fix], video: OpenVideo) -> None:
        frames = {name: frame_of(name, video) for name in {name for _, name in fixes if name}}
        self._steps = [
            (region, frames.get(name or ""))
            for where, name in fixes
            for region in ([None] if where == PEOPLE else regions_of(where, video))
        ]
        self.inputs = [where for where, _ in fixes if isinstance(where, str) and where != PEOPLE]
        self.need_people = any(where == PEOPLE for where, _ in fixes)
        self.inputs += [str(photograph_named(name, video)) for name in frames if place_in(name) is None]

    def applied_to(self, scene: Scene, retoucher: Retoucher) -> Scene:
        for region, frame in self._steps:
            if region is None:
                scene = remove_people(retoucher, scene)
            else:
                scene = (
                    retoucher.remove(scene, region) if frame is None else retoucher.take(scene, region, frame)
                )
        return scene
