"""The fixes of a setup file and of the tool. They are looked up first, so that a slip costs no time."""

from collections.abc import Sequence

import cv2

from labgen_ray.datasets.ground import plane_of
from labgen_ray.scene.fixes.people import remove_people
from labgen_ray.scene.fixes.requests import PEOPLE, Where, frame_of, photograph_named, place_in, regions_of
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scene.model import Scene
from labgen_ray.setups.schema import Figure
from labgen_ray.video.opened import OpenVideo

type Fix = tuple[Where, str | None]
"""A box, a mask or `PEOPLE`, and the frame to take it from, if any."""


class Fixes:
    def __init__(self, video: OpenVideo, more: Sequence[Fix] = ()) -> None:
        """Those of the video's setup come first."""
        fixes = [*((_where(one.remove or one.take, video), one.frame) for one in video.setup.fixes), *more]
        frames = {name: frame_of(name, video) for name in {name for _, name in fixes if name}}
        self._steps = [
            (region, frames.get(name or ""))
            for where, name in fixes
            for region in ([None] if isinstance(where, str) and where == PEOPLE else regions_of(where, video))
        ]
        self.need_people = any(region is None for region, _ in self._steps)
        self.inputs = [where for where, _ in fixes if isinstance(where, str) and where != PEOPLE]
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


def _where(figure: Figure | None, video: OpenVideo) -> Where:
    if figure is None:
        return PEOPLE
    plane = plane_of(figure, "a fix", video)
    return cv2.boundingRect(plane) if figure.box else plane
