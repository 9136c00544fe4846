"""Things that are too small to judge at the working size, such as an insect in full HD."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from labgen_ray.core.arrays import Image, Shape, as_type, shape_of
from labgen_ray.core.frames import evenly_spaced
from labgen_ray.core.pictures import stretch
from labgen_ray.core.tone import Viewer
from labgen_ray.scene.difference import colour_distance
from labgen_ray.scene.judge import judge
from labgen_ray.scene.survey import AlignedFrame

LEAST_FRAMES = 2
"""Frames. One alone may be a flaw."""
JUDGED_SHAPE = (64, 64)
"""To which a spot is scaled, so that it has a size that the judge knows."""


@dataclass(frozen=True)
class Spot:
    """A small place that has a second state for a good part of the video."""

    box: tuple[slice, slice]
    """At full size, with its surroundings."""
    frames_used: set[int]
    """Those that show the other state."""
    crops: dict[int, Image] = field(default_factory=dict)

    def watch(self, place: int, frame: Image) -> None:
        if place in self.frames_used:
            self.crops[place] = frame[self.box].copy()

    def settle(
        self,
        background: Image,
        view: Viewer = np.asarray,
        *,
        different: int = 20,
        stray: float = 0.02,
        stable: float = 0.35,
        sure: float = 1.5,
    ) -> None:
        """Puts the other state into `background`, if the judge is sure that the present one is a thing.

        different: levels, at full size.
        stray: the share of the rim that may differ.
        stable: how far the frames may be from their median, in shares of its distance from the background.
        sure: the log-odds of both verdicts.
        """
        held = view(background[self.box])
        rim = np.ones(shape_of(held), bool)
        rim[len(rim) // 5 : -(len(rim) // 5), rim.shape[1] // 5 : -(rim.shape[1] // 5)] = False
        # A difference that reaches the rim is part of something large.
        originals = [
            crop
            for crop in self.crops.values()
            if (colour_distance(view(crop), held)[rim] > different).mean() < stray
        ]
        if len(originals) < LEAST_FRAMES:
            return
        replacement = as_type(np.median(originals, axis=0), background.dtype)
        crops, other = list(map(view, originals)), view(replacement)
        distance = colour_distance(held, other)
        if not (differs := distance > different).any():
            return
        if (
            np.median([colour_distance(crop, other)[differs].mean() for crop in crops])
            > stable * distance[differs].mean()
        ):
            return
        logits = judge(
            *(
                cv2.resize(
                    one,
                    JUDGED_SHAPE,
                    interpolation=cv2.INTER_AREA if len(one) > JUDGED_SHAPE[0] else cv2.INTER_LINEAR,
                )
                for one in (held, other)
            )
        )
        in_held, in_other = (stretch(plane, shape_of(held)) for plane in logits)
        if min(in_held[differs].mean(), -in_other[differs].mean()) > sure:
            margin = np.ones((3 + 2 * (len(held) // 16),) * 2, np.uint8)
            thing = cv2.dilate((differs & (in_held > 0)).view(np.uint8), margin) > 0
            background[self.box][thing] = replacement[thing]


def find_spots(
    frames: Sequence[AlignedFrame],
    shape: Shape,
    draft: Image,
    *,
    least_enlargement: float = 1.5,
    faint: int = 8,
    least_share: float = 0.03,
    largest: int = 10,
    context: int = 5,
    averaged: int = 15,
    most: int = 64,
) -> list[Spot]:
    """The most telling ones.

    least_enlargement: of the video over the draft, which otherwise sees all that there is.
    faint: levels by which a spot stands out at the working size, which dilutes it.
    least_share: of the frames, in which it does so.
    largest: pixels across, at the working size.
    context: the side of what the judge sees, in sides of the spot.
    averaged: frames that show the other state.
    most: spots, which bounds the time.
    """
    if (scale := shape[0] / len(draft)) < least_enlargement:
        return []
    distances = np.stack([colour_distance(frame.picture, draft) for frame in frames])
    for plane, frame in zip(distances, frames, strict=True):
        if frame.pose:
            plane[frame.pose.unseen() > 0] = 0
    # What differs along with its wider surroundings is part of something large.
    stands_out = np.stack(
        [cv2.subtract(plane, cv2.multiply(cv2.blur(plane, (15, 15)), 2)) > faint for plane in distances]
    )
    often = stands_out.sum(axis=0, dtype=np.uint8) >= max(LEAST_FRAMES, least_share * len(distances))
    _, numbered, boxes, _ = cv2.connectedComponentsWithStats(often.view(np.uint8))
    found = []
    for number, (x, y, width, height, _) in enumerate(boxes[1:], 1):
        if max(width, height) <= largest:
            box = np.s_[y : y + height, x : x + width]
            inside = numbered[box] == number
            strengths = (distances[:, *box] * stands_out[:, *box])[:, inside].mean(axis=1)
            showing = np.flatnonzero(strengths >= np.sort(strengths)[-LEAST_FRAMES] * 0.7)
            reach = context / 2 * max(width, height, 2)
            around = (
                slice(max(0, int((c - reach) * scale)), int((c + reach) * scale) + 1)
                for c in (y + height / 2, x + width / 2)
            )
            spot = Spot(
                (next(around), next(around)), {showing[k] for k in evenly_spaced(len(showing), averaged)}
            )
            found.append((strengths[showing].mean() * np.sqrt(len(showing)), spot))
    return [spot for _, spot in sorted(found, key=lambda pair: -pair[0])[:most]]
