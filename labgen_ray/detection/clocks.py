"""A clock that the camera has burnt into its frames: a line of text, of which some keeps changing."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Window
from labgen_ray.core.pictures import grey

STROKE, INK = 50, 35
"""Levels: by which a stroke stands out, and within which strokes have one ink."""
LOWEST, HIGHEST = 6, 0.1
"""A digit's height, in pixels and in shares of the picture's."""
CHANGING = 0.1, 0.9
"""The shares of the frames between which a place has a stroke, if it is a running digit's."""
LEAST_FRAMES = 4
"""Fewer cannot show that."""


@dataclass(frozen=True)
class Clock:
    window: Window
    """In the frames' pixels."""
    is_light: bool

    def keep_running(self, frame: Image, erased: Image, covered: Plane) -> None:
        """Puts it back into the `erased` frame. While something passes behind it, only its strokes."""
        rows, columns = self.window
        height = rows.stop - rows.start
        # The clock's own footprint ends within this distance.
        reach = height // 2 + len(frame) // 25
        around = covered[max(0, rows.start - reach) : rows.stop + reach, columns]
        if not (
            (rows.start >= reach and around[0].any())
            or (rows.stop + reach <= len(frame) and around[-1].any())
        ):
            erased[self.window] = frame[self.window]
            return
        text, ground = frame[self.window], _without_strokes(erased[self.window], height // 2, self.is_light)
        strokes = grey(cv2.absdiff(text, _without_strokes(text, height // 2, self.is_light)))
        share = (2 * strokes.astype(np.float32) / STROKE - 1).clip(0, 1)
        erased[self.window] = cv2.blendLinear(text, ground, share, 1 - share)


def find_clocks(frames: Sequence[Image], zoom: float = 1) -> list[Clock]:
    """From frames from all over a video, which is `zoom` times as large."""
    if len(frames) < LEAST_FRAMES:
        return []
    levels, clocks = np.stack([grey(one) for one in frames]), []
    for is_light in (True, False):
        side = max(5, len(frames[0]) // 50)
        strokes = np.stack(
            [cv2.absdiff(one, _without_strokes(one, side, is_light)) > STROKE for one in levels]
        )
        share = strokes.mean(axis=0, dtype=np.float32)
        changing = (share > CHANGING[0]) & (share < CHANGING[1]) & (np.ptp(levels, axis=0) > STROKE)
        digits = cv2.morphologyEx(changing.view(np.uint8), cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
        for x, y, width, height, _ in cv2.connectedComponentsWithStats(digits)[2][1:].tolist():
            rows, margin = slice(y, y + height), 2 + height // 4
            if LOWEST <= height <= HIGHEST * len(share) and (
                ends := _line(levels[:, rows], strokes[:, rows], x, width)
            ):
                top, bottom, left, right = (
                    max(0, round(zoom * one))
                    for one in (y - margin, y + height + margin, ends[0] - margin, ends[1] + margin)
                )
                beside = np.r_[
                    changing[max(0, y - height) : y, x : x + width].ravel(),
                    changing[y + height : y + 2 * height, x : x + width].ravel(),
                ]
                if (
                    beside.sum() < 0.1 * changing[rows, x : x + width].sum()
                ):  # or it is part of something larger
                    clocks.append(Clock(np.s_[top:bottom, left:right], is_light))
    return list({repr(one): one for one in clocks}.values())


def _line(levels: Array, strokes: Array, left: int, width: int) -> tuple[int, int] | None:
    """The ends of the text around these columns of some rows. None unless it has several glyphs that stay."""
    height, digit = levels.shape[1], np.s_[:, :, left : left + width]
    inked = strokes & (np.abs(levels - np.median(levels[digit][strokes[digit]])) < INK)
    share = inked.mean(axis=0)
    has_ink = (share > CHANGING[0]).any(axis=0)
    words = cv2.morphologyEx(
        has_ink[None].view(np.uint8), cv2.MORPH_CLOSE, np.ones((1, 2 * height + 1), np.uint8)
    )
    parts = cv2.connectedComponents(words)[1][0]
    columns = np.flatnonzero(has_ink & (parts == parts[left + width // 2]))
    if not len(columns):
        return None
    steady = (share > CHANGING[1])[:, columns[0] : columns[-1] + 1]
    glyphs = cv2.connectedComponentsWithStats(np.ascontiguousarray(steady).view(np.uint8))[2][1:]
    is_text = (
        np.sum((glyphs[:, cv2.CC_STAT_HEIGHT] > 0.7 * height) & (glyphs[:, cv2.CC_STAT_WIDTH] < 4 * height))
        >= 2
    )
    is_uniform = inked[digit].sum() > 0.5 * strokes[digit].sum()
    return (
        (min(left, int(columns[0])), max(left + width, int(columns[-1]) + 1))
        if is_text and is_uniform
        else None
    )


def _without_strokes(picture: Array, side: int, is_light: bool) -> Array:
    square = np.ones((side | 1,) * 2, np.uint8)
    return cv2.morphologyEx(picture, cv2.MORPH_OPEN if is_light else cv2.MORPH_CLOSE, square)
