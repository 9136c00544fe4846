"""A clock that the camera has burnt into its frames: a line of text, of which some keeps changing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Box, Image, Plane, Shape, shape_of
from labgen_ray.core.pictures import grey, scaled_box
from labgen_ray.scene.figures import painted

STROKE, INK = 40, 170
"""Levels: by which a stroke stands out, and the least of light ink. Dark ink is its negative."""
LOWEST, HIGHEST = 6, 0.1
"""A digit's height, in pixels and in shares of the picture's."""
ALWAYS, MOST_CHANGING = 0.88, 0.65
"""The share of the frames that have a stroke which stays, and that of a line's columns which may change."""
LEAST_FRAMES, LEAST_GLYPHS = 4, 3
"""That it takes to tell a clock, and of its glyphs, those that stay."""


@dataclass(frozen=True)
class Clock:
    box: Box
    is_light: bool
    """Its ink."""

    def keep_running(self, frame: Image, erased: Image, covered: Plane) -> None:
        """Puts it back into the `erased` frame. While something passes behind it, only its strokes."""
        x, y, width, height = self.box
        box, reach = np.s_[y : y + height, x : x + width], height // 3 + len(frame) // 25
        # The clock's own footprint ends within that reach.
        if not any(
            covered[row, box[1]].any() for row in (y - reach, y + height + reach) if 0 <= row < len(frame)
        ):
            erased[box] = frame[box]
            return
        new, old = (
            cv2.dilate(
                _strokes(one if self.is_light else ~one, height // 4).view(np.uint8),
                np.ones((3, 3), np.uint8),
            )
            for one in (grey(frame[box]), grey(erased[box]))
        )
        ground = cv2.copyTo(cv2.medianBlur(erased[box], min(255, height | 1)), old, erased[box].copy())
        erased[box] = cv2.copyTo(frame[box], new, ground)


def find_clocks(frames: Sequence[Image], shape: Shape) -> list[Clock]:
    """From frames from all over a video. The boxes are in a picture of this shape."""
    if len(frames) < LEAST_FRAMES:
        return []
    levels, own = np.stack([grey(one) for one in frames]), shape_of(frames[0])
    light = painted(_lines(levels), own)
    _, lines, boxes, _ = cv2.connectedComponentsWithStats(
        (light | painted(_lines(~levels), own)).view(np.uint8)
    )
    return [
        Clock(scaled_box(tuple(boxes[k, :4]), own, shape), light[lines == k].any())
        for k in range(1, len(boxes))
    ]


def _strokes(levels: Plane, side: int) -> Plane:
    """Of light ink, and thinner than this."""
    square = np.ones((max(5, side) | 1,) * 2, np.uint8)
    return (cv2.morphologyEx(levels, cv2.MORPH_TOPHAT, square) > STROKE) & (levels > INK)


def _lines(levels: Array) -> Iterator[Box]:
    """Those in light ink."""
    share = np.mean([_strokes(one, len(one) // 50) for one in levels], axis=0, dtype=np.float32)
    glyphs = cv2.connectedComponentsWithStats((share > ALWAYS).view(np.uint8))[2][1:]
    heights = glyphs[:, cv2.CC_STAT_HEIGHT]
    glyphs = glyphs[(heights >= LOWEST) & (heights <= HIGHEST * len(share)) & (glyphs[:, 2] <= 3 * heights)]
    for y, height in np.unique(glyphs[:, [1, 3]], axis=0).tolist():
        # The glyphs of one line begin and end in the same rows.
        offsets = np.abs([glyphs[:, 1] - y, glyphs[:, 1] + glyphs[:, 3] - y - height]).max(axis=0)
        if len(in_line := glyphs[offsets <= 1 + height // 16]) < LEAST_GLYPHS:
            continue
        rows = slice(y, y + height)
        low, high = np.quantile(levels[:, rows], [1 - ALWAYS, ALWAYS], axis=0)
        changing = (share[rows] > 1 - ALWAYS) & (share[rows] < ALWAYS) & (high - low > 1.5 * STROKE)
        has_ink = changing.any(axis=0) | (share[rows] > ALWAYS).any(axis=0)
        gap = np.ones((1, 2 * height + 1), np.uint8)
        words = cv2.connectedComponents(cv2.morphologyEx(has_ink[None].view(np.uint8), cv2.MORPH_CLOSE, gap))[
            1
        ][0]
        for word in np.flatnonzero(np.bincount(words[in_line[:, 0]]) >= LEAST_GLYPHS):
            own, columns = changing & (words == word), np.flatnonzero(words == word)
            # In a railing that shakes, every stroke changes.
            is_steady = own.any(axis=0).sum() < MOST_CHANGING * has_ink[columns].sum()
            if is_steady and own.sum() > height**2 / 16 and own.any(axis=1).mean() > 0.5:
                across, down = height, 2 + height // 4
                yield int(columns[0]) - across, y - down, len(columns) + 2 * across, height + 2 * down
