"""A camera's reference view, as a few pictures in the lightings that it has been seen in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import cv2
import numpy as np

from labgen_ray.cameras.measures import blur_of, is_colour, light_of
from labgen_ray.cameras.naming import named_time
from labgen_ray.cameras.state import Health, Look
from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.pictures import between_captions, shrink
from labgen_ray.errors import MissingError
from labgen_ray.registration.aligner import LEAST_SIDE, Aligner
from labgen_ray.registration.pose import Pose
from labgen_ray.scene.light import remoteness
from labgen_ray.storage.location import Location
from labgen_ray.video.images import read_image, write_image

PIXELS = 768 * 432
"""Of a stored look."""
MOST_LOOKS, COMPARED = 16, 6
"""That are kept, and that a picture is compared with."""
NEW_LIGHT, LIKE_LIGHT = 0.04, 0.45
"""Distances between lightings, which are mean logarithms of a ratio."""
STALE_SECONDS = 7 * 86400
"""After which a look is renewed, and a change becomes the scene."""


@dataclass(frozen=True)
class Sight:
    """A period's picture, in 8 bits."""

    period: str
    picture: Image
    frames: Sequence[Image] = ()
    """A few small ones, from all over the period."""

    @cached_property
    def small(self) -> Image:
        return shrink(self.picture, PIXELS)

    @cached_property
    def as_look(self) -> Look:
        light = light_of(self.small).round(3).tolist()
        return Look(
            period=self.period,
            is_colour=is_colour(self.small),
            light=light,
            blur=blur_of(self.picture),
            pose=[],
        )

    @property
    def mode(self) -> str:
        return "colour" if self.as_look.is_colour else "night"


def unlikeness(a: Look, b: Look) -> float:
    """Of their lightings."""
    return remoteness(np.subtract(a.light, b.light)) + (a.is_colour != b.is_colour)


class Looks:
    def __init__(self, health: Health, folder: Location) -> None:
        self._health, self._folder = health, folder
        self._pictures: dict[str, Image | None] = {}
        self._dropped: list[str] = []

    def nearest(self, sight: Sight, before: str = "~") -> list[Look]:
        """Up to and with the period `before`, the most alike first."""
        earlier = (
            look for look in self._health.looks if look.period <= before and look.period != sight.period
        )
        ordered = sorted(earlier, key=lambda look: unlikeness(look, sight.as_look))
        return [look for look in ordered[:COMPARED] if self._read(look) is not None]

    def alike(self, sight: Sight, before: str = "~") -> list[Look]:
        return [look for look in self.nearest(sight, before) if unlikeness(look, sight.as_look) < LIKE_LIGHT]

    def picture_of(self, look: Look) -> Image:
        picture = self._read(look)
        assert picture is not None
        return picture

    def pose_of(self, sight: Sight, looks: Sequence[Look]) -> Array | None:
        """The matrix from the first of all looks to the sight, by the first of these that shares its view."""
        if min(shape_of(sight.small)) < LEAST_SIDE:
            return np.eye(3)
        for look in looks:
            if match := Aligner(self.picture_of(look)).match(sight.small):
                return (match.pose.matrix if match.moved else np.eye(3)) @ np.reshape(look.pose, (3, 3))
        return None

    def in_pose(self, look: Look, pose: Array) -> tuple[Image, Array]:
        """Its picture, and where that has anything to show."""
        picture = self.picture_of(look)
        back = Pose(np.reshape(look.pose, (3, 3)) @ np.linalg.inv(pose), shape_of(picture))
        if back.travel() < 0.01:
            return picture, np.ones(shape_of(picture), bool)
        # Its caption would move with the scene.
        is_hidden = back.unseen() + (back.align(between_captions(back.shape)) == 0)
        return back.align(picture), cv2.dilate(is_hidden, np.ones((5, 5), np.uint8)) < 0.01

    def learn(self, sight: Sight, pose: Array, keep_until: str) -> None:
        """Takes a new lighting, or renews an old look. Those up to `keep_until` are needed as they are."""
        self.drop(lambda look: look.period == sight.period and look.period > keep_until)
        looks, new = self._health.looks, sight.as_look.model_copy(update={"pose": pose.ravel().tolist()})
        nearest = min(looks, key=lambda look: unlikeness(look, new), default=None)
        if nearest and unlikeness(nearest, new) < NEW_LIGHT:
            if (
                nearest.period <= keep_until
                or named_time(new.period) - named_time(nearest.period) < STALE_SECONDS
            ):
                return
            new.blur = min(new.blur, nearest.blur)  # or a lens could go out of focus week by week
            self.drop(lambda look: look is nearest)
        write_image(self._file(new.period), sight.small)
        self._health.looks.append(new)
        self._pictures[new.period] = sight.small
        if len(self._health.looks) > MOST_LOOKS:
            older, newer = min(combinations(self._health.looks, 2), key=lambda pair: unlikeness(*pair))
            self.drop(lambda look: look is (newer if older.period <= keep_until else older))

    def drop(self, is_unwanted: Callable[[Look], bool]) -> None:
        self._dropped += [look.period for look in self._health.looks if is_unwanted(look)]
        self._health.looks = [look for look in self._health.looks if not is_unwanted(look)]

    def tidy(self) -> None:
        """Once the state that no longer names them is saved."""
        for period in {*self._dropped} - {look.period for look in self._health.looks}:
            self._file(period).remove()
        self._dropped.clear()
        self._pictures = {
            look.period: self._pictures[look.period]
            for look in self._health.looks
            if look.period in self._pictures
        }

    def _file(self, period: str) -> Location:
        return self._folder / f"looks/{period}.png"

    def _read(self, look: Look) -> Image | None:
        if look.period not in self._pictures:
            try:
                self._pictures[look.period] = read_image(self._file(look.period))
            except MissingError:
                self._pictures[look.period] = None
        return self._pictures[look.period]
