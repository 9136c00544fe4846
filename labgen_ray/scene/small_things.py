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

FAINT, DIFFERENT = 8, 20
"""Grey levels at the working size, which dilutes a small thing, and at full size."""
LEAST_SHARE, LEAST_VIEWS = 0.03, 2
LARGEST = 10
"""Pixels across, at the working size."""
MAX_SPOTS, CONFIRMATIONS = 64, 15
CONTEXT, JUDGED_SHAPE = 5, (64, 64)
STRAY = 0.02
LEAST_ENLARGEMENT = 1.5
STABLE = 0.35
"""How far those frames may be from their median, in shares of its distance from the background."""
SURE = 1.5
"""Log-odds."""


@dataclass(frozen=True)
class Spot:
    """A small place that has a second state for a good part of the video."""

    box: tuple[slice, slice]
    """At full size, with its surroundings."""
    frames_used: set[int]
    """Views that show the other state."""
    crops: dict[int, Image] = field(default_factory=dict)

    def watch(self, place: int, frame: Image) -> None:
        if place in self.frames_used:
            self.crops[place] = frame[self.box].copy()

    def settle(self, background: Image, view: Viewer = np.asarray) -> None:
        """Puts the other state into `background`, if the judge is sure that the present one is a thing."""
        held = view(background[self.box])
        rim = np.ones(shape_of(held), bool)
        rim[len(rim) // 5 : -(len(rim) // 5), rim.shape[1] // 5 : -(rim.shape[1] // 5)] = False
        # A difference that reaches the rim is part of something large.
        originals = [
            crop
            for crop in self.crops.values()
            if (colour_distance(view(crop), held)[rim] > DIFFERENT).mean() < STRAY
        ]
        if len(originals) < LEAST_VIEWS:
            return
        replacement = as_type(np.median(originals, axis=0), background.dtype)
        crops, other = list(map(view, originals)), view(replacement)
        distance = colour_distance(held, other)
        if not (differs := distance > DIFFERENT).any():
            return
        if (
            np.median([colour_distance(crop, other)[differs].mean() for crop in crops])
            > STABLE * distance[differs].mean()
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
        if min(in_held[differs].mean(), -in_other[differs].mean()) > SURE:
            margin = np.ones((3 + 2 * (len(held) // 16),) * 2, np.uint8)
            thing = cv2.dilate((differs & (in_held > 0)).view(np.uint8), margin) > 0
            background[self.box][thing] = replacement[thing]


def find_spots(views: Sequence[AlignedFrame], shape: Shape, draft: Image) -> list[Spot]:
    """The most telling ones."""
    if (scale := shape[0] / len(draft)) < LEAST_ENLARGEMENT:
        return []
    distances = np.stack([colour_distance(view.picture, draft) for view in views])
    for plane, view in zip(distances, views, strict=True):
        if view.pose:
            plane[view.pose.unseen() > 0] = 0
    # What differs along with its wider surroundings is part of something large.
    stands_out = np.stack(
        [cv2.subtract(plane, cv2.multiply(cv2.blur(plane, (15, 15)), 2)) > FAINT for plane in distances]
    )
    often = stands_out.sum(axis=0, dtype=np.uint8) >= max(LEAST_VIEWS, LEAST_SHARE * len(distances))
    _, numbered, boxes, _ = cv2.connectedComponentsWithStats(often.view(np.uint8))
    found = []
    for number, (x, y, width, height, _) in enumerate(boxes[1:], 1):
        if max(width, height) <= LARGEST:
            box = np.s_[y : y + height, x : x + width]
            inside = numbered[box] == number
            strengths = (distances[:, *box] * stands_out[:, *box])[:, inside].mean(axis=1)
            showing = np.flatnonzero(strengths >= np.sort(strengths)[-LEAST_VIEWS] * 0.7)
            reach = CONTEXT / 2 * max(width, height, 2)
            around = (
                slice(max(0, int((c - reach) * scale)), int((c + reach) * scale) + 1)
                for c in (y + height / 2, x + width / 2)
            )
            spot = Spot(
                (next(around), next(around)), {showing[k] for k in evenly_spaced(len(showing), CONFIRMATIONS)}
            )
            found.append((strengths[showing].mean() * np.sqrt(len(showing)), spot))
    return [spot for _, spot in sorted(found, key=lambda pair: -pair[0])[:MAX_SPOTS]]
