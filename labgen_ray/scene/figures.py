"""People, animals and bicycles in photographs: from the recogniser's boxes to their outlines."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Box, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import resized_plane, shrink
from labgen_ray.scene.difference import ALIKE, colour_distance
from labgen_ray.scene.montage import FINENESS, MAX_PAIRS, cheapest_labels
from labgen_ray.scene.survey import UNSEEN_COST
from labgen_ray.semantics.recogniser import Recogniser, Sighting, distinct, overlap_of

LIKELY = 0.5
"""The score or verdict from which something is taken to be there."""
MARGIN, LEAST_MARGIN = 0.03, 2
"""Around a box, which may cut off hair and shoes: in shares of its sides, and in pixels."""
SAME_PLACE = 0.3
"""The overlap from which two boxes are one person."""
FIGURE_COST, OVERRULING, CUT_COST = np.float32(30), np.float32(60), 4000
"""Per cell: of a figure, of another picture where one stays, and of a seam through one."""
SCRAP_COST = 800
"""Per cell that no picture shows free, and that no whole figure covers."""
BESIDE = np.float32(0.3)
"""How much the rest of a box counts as its figure. A dark coat can pass for dark ground."""
SPINE, TRUNK = 0.15, 0.4
"""Of a box's width, on either side of its middle. The first is the figure even where it looks like the scene.
In the second only a picture without a box there says otherwise, since someone who rests passes for scene."""


@dataclass(frozen=True)
class Crowd:
    """The figures of a few aligned pictures."""

    pictures: Sequence[Image]
    sightings: list[list[Sighting]]
    shares: Array
    """(pictures, H, W): 1 on a figure, and less in the rest of its box."""

    @classmethod
    def of(cls, pictures: Sequence[Image], seen: Array, foreground: Array, recogniser: Recogniser) -> Crowd:
        """`foreground` is the judge's verdict on each."""
        sightings = [
            [
                one
                for one in found
                if one.score >= LIKELY and (one.kind in ("person", "animal") or one.label == "bicycle")
            ]
            for found in recogniser.look(pictures)
        ]
        return cls(
            pictures,
            sightings,
            _outlines(pictures, [[one.box for one in own] for own in sightings], seen, foreground),
        )

    def people_alone(self, seen: Array) -> Array:
        """Like `shares`, but without the judge's benefit of the doubt, and without parked bicycles."""
        boxes = [[one.box for one in own if one.kind == "person"] for own in self.sightings]
        return np.maximum(_outlines(self.pictures, boxes, seen, None), BESIDE * self.shares)

    def people_in(self, draft: Image, shown: float = 0.85) -> list[Box]:
        """Those of whose figure it has this share, the largest first."""
        found = []
        for picture, own, share in zip(self.pictures, self.sightings, self.shares, strict=True):
            is_shown = colour_distance(picture, draft) < ALIKE
            for one in (one for one in own if one.kind == "person"):
                figure = painted([one.box], shape_of(draft)) & (share == 1)
                found += [one] * bool(is_shown[figure].sum() > shown * figure.sum())
        return sorted((one.box for one in distinct(found)), key=lambda box: -box[2] * box[3])


def widened(box: Box, share: float = MARGIN) -> Box:
    across, down = (LEAST_MARGIN + round(share * side) for side in box[2:])
    return box[0] - across, box[1] - down, box[2] + 2 * across, box[3] + 2 * down


def painted(boxes: Iterable[Box], shape: Shape) -> Plane:
    canvas = np.zeros(shape, np.uint8)
    for box in boxes:
        cv2.rectangle(canvas, box, 1, cv2.FILLED)
    return canvas.view(bool)


def spines(boxes: Iterable[Box], shape: Shape, share: float = SPINE) -> Plane:
    canvas = np.zeros(shape, np.uint8)
    for x, y, width, height in boxes:
        middle, axes = (x + width // 2, y + height // 2), (round(share * width), round(0.45 * height))
        cv2.ellipse(canvas, middle, axes, 0, 0, 360, 1, cv2.FILLED)
    return canvas.view(bool)


def _outlines(
    pictures: Sequence[Image], boxes: Sequence[Sequence[Box]], seen: Array, foreground: Array | None
) -> Array:
    """A place in a box is no figure if another picture looks alike there, and has none."""
    shape, smooth = shape_of(pictures[0]), [cv2.blur(one, (3, 3)) for one in pictures]
    boxed = figures = np.stack([painted(map(widened, own), shape) for own in boxes]) & seen
    alike = [np.stack([colour_distance(one, other) < ALIKE for other in smooth]) for one in smooth]
    is_cleanest = (
        np.zeros_like(seen)
        if foreground is None
        else foreground <= np.where(seen, foreground, 1).min(axis=0).clip(max=LIKELY) + 0.05
    )
    shared = [_is_shared(k, likes & seen, boxes) for k, likes in enumerate(alike)]
    for _ in range(2):  # what is cleared in one picture can clear another
        free, outlines = seen & ~figures, []
        for k, own in enumerate(boxes):
            likes = alike[k] & seen
            is_likely = (likes & free).any(axis=0) | shared[k] | (is_cleanest[k] & ~free.any(axis=0))
            is_ground = (likes & ~boxed).any(axis=0) | (is_likely & ~spines(own, shape, TRUNK))
            outline: Plane = cv2.medianBlur((boxed[k] & ~is_ground).view(np.uint8), 5) | spines(own, shape)
            outlines.append(cv2.morphologyEx(outline, cv2.MORPH_CLOSE, np.ones((7, 7), np.uint8)).view(bool))
        figures = np.stack(outlines) & seen
    return np.maximum(figures, BESIDE * boxed)


def _is_shared(k: int, likes: Array, boxes: Sequence[Sequence[Box]]) -> Plane:
    """Where two pictures look like picture `k`, though they have nobody whom it has there."""
    strangers = likes.copy()
    for box in boxes[k]:
        x, y, width, height = widened(box)
        has_them = [any(overlap_of(box, other) > SAME_PLACE for other in own) for own in boxes]
        strangers[has_them, max(0, y) : y + height, max(0, x) : x + width] = False
    return strangers.sum(axis=0) >= 2


def costs_of_figures(shares: Array, costs: Array, *, cells: int = 16_000, sweeps: int = 100) -> Array:
    """What to add to the pictures' `costs`, so that a figure stays whole where it must, and all others go.

    cells: in which that is decided. A choice takes many sweeps to pass through a figure, so they are few.
    """
    figures = shares == 1
    x, y, width, height = cv2.boundingRect(figures.any(axis=0).view(np.uint8))
    if not width:
        return np.zeros_like(costs)
    box, count = np.s_[y : y + height, x : x + width], len(figures)
    cells = min(cells, MAX_PAIRS // 3 // count**2)
    inside, own = (
        np.stack([shrink(one[box].astype(np.float32), cells) for one in planes], -1)
        for planes in (figures, costs)
    )
    # The last label is the ground, from whichever picture shows it.
    is_hidden = ((inside > LIKELY) | (own > UNSEEN_COST / 2)).all(axis=2)
    own = np.dstack([own + FIGURE_COST * inside + 1, own.min(axis=2) + SCRAP_COST * is_hidden])
    is_figure = np.pad(inside > LIKELY, [(0, 0), (0, 0), (0, 1)])
    seams = np.where(is_figure[..., None] | is_figure[..., None, :], CUT_COST, 1) * ~np.eye(
        count + 1, dtype=bool
    )
    labels = cheapest_labels((FINENESS * own).astype(np.int32), seams.astype(np.uint16), sweeps)
    stays = np.zeros_like(figures)
    for k, (figure, plane) in enumerate(zip(figures, stays, strict=True)):
        chosen = ((labels == k) & is_figure[..., k]).view(np.uint8)
        plane[box] = (
            resized_plane(cv2.dilate(chosen, np.ones((3, 3), np.uint8)), (height, width)) & figure[box]
        )
    return FIGURE_COST * shares * ~stays + OVERRULING * (stays.any(axis=0) & ~stays)
