"""The objects of each frame, as the frames go by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Array, Image
from labgen_ray.core.framing import Framing
from labgen_ray.tracking.animals import Build, Roster
from labgen_ray.tracking.blobs import Blob
from labgen_ray.tracking.bodies import MEASURES
from labgen_ray.tracking.follower import Follower
from labgen_ray.tracking.objects import NO_KIND, MovingObject
from labgen_ray.tracking.paths import STATES


@dataclass(frozen=True)
class Followed:
    bodies: Array
    blobs: Sequence[Blob]
    numbers: Array
    """As users get them. One that they do not get has 0."""
    framing: Framing
    arenas: Sequence[str | int] = ()
    kinds: Mapping[int, tuple[str, float]] | None = None
    """By the follower's track. Those that it lacks are left out."""

    def objects(self, frame: int, time: float) -> list[MovingObject]:
        bodies, zoom = self.bodies, self.framing.zoom.prod()
        facts = (
            self.numbers,
            self.framing.to_input(bodies["place"]).round(2),
            self.framing.boxes_to_input(bodies["box"]),
            *((zoom * bodies[name]).round().astype(int) for name in ("area", "changed")),
            *(bodies[name] for name in ("is_touching", "arena", "track")),
        )
        return [
            MovingObject._make(
                (
                    frame,
                    time,
                    number,
                    *place,
                    area,
                    *box,
                    STATES[is_touching],
                    changed,
                    self.arenas[arena] if self.arenas else None,
                    *(self.kinds or {}).get(track, NO_KIND),
                )
            )
            for number, place, box, area, changed, is_touching, arena, track in sorted(
                zip(*(one.tolist() for one in facts), strict=True)
            )
            if number and (self.kinds is None or track in self.kinds)
        ]


NOBODY = Followed(np.zeros(0, MEASURES), [], np.zeros(0, int), Framing(np.zeros(2), np.ones(2)))


class Following:
    def __init__(
        self, framing: Framing, arenas: Sequence[str | int], count: int | None, build: Build | None
    ) -> None:
        self.framing, self.arenas, self.count, self.build = framing, arenas, count, build
        self._follower, self._roster = Follower(count, build), Roster(count, build) if count else None

    def follow(self, blobs: Sequence[Blob], picture: Image, time: float) -> Followed:
        bodies, parts = self._follower.follow(blobs, picture, time)
        numbers = self._roster.numbers(bodies) if self._roster else bodies["track"]
        return Followed(bodies, parts, numbers, self.framing, self.arenas)
