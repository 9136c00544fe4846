"""Where a frame shows each point of the scene."""

from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, Window, shape_of
from labgen_ray.core.pictures import places_of

IDENTITY = np.eye(3)
BAND_PIXELS = 1_000_000
"""A map of places takes eight bytes a pixel, so a large photograph is warped in bands."""


@dataclass(frozen=True)
class Pose:
    """As measured on a picture of this shape. It applies to the same frame at any size."""

    matrix: Array
    shape: Shape
    bend: Array | None = None
    """(rows, columns, 2): a smooth shift before the matrix, for parallax and a lens's distortion."""

    def align(self, frame: Image) -> Image:
        return self._warp(frame, cv2.INTER_LANCZOS4, cv2.BORDER_REPLICATE)

    def align_onto(self, frame: Image, scene: Image, top: int = 0, left: int = 0) -> Image:
        """Quickly, by the matrix alone, onto a copy of the part of the scene that has this corner."""
        matrix = self._matrix_at(shape_of(frame)) @ [[1, 0, left], [0, 1, top], [0, 0, 1]]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(
            frame, matrix, scene.shape[1::-1], scene.copy(), flags, cv2.BORDER_TRANSPARENT
        )

    def undo(self, part: Array, shape: Shape, top: int = 0, left: int = 0) -> Array:
        """The reverse of `align_onto`, for a part of a picture of this shape. Its border fills any gap."""
        corner = np.array([[1, 0, left], [0, 1, top], [0, 0, 1]])
        matrix = np.linalg.inv(corner) @ self._matrix_at(shape) @ corner
        return cv2.warpPerspective(part, matrix, part.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)

    def reach(self, shape: Shape) -> int:
        """The most pixels that it moves any place in a picture of this shape."""
        corners = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]) * shape[::-1]
        return 1 + int(np.abs(moved(corners, self._matrix_at(shape)) - corners).max())

    def travel(self) -> float:
        return travel(self.matrix, self.shape)

    def unseen(self) -> Plane:
        """1 where the scene was outside this frame."""
        return 1 - self._warp(np.ones(self.shape, np.float32), cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)

    def _matrix_at(self, shape: Shape) -> Array:
        enlarge = _enlarging(self.shape, shape)
        return enlarge @ self.matrix @ np.linalg.inv(enlarge)

    def places(self, shape: Shape, window: Window) -> Array:
        """For each pixel in a window of the scene, its x and y in the frame. Both have this shape."""
        return self._places(self._shifts(shape), shape, window)

    def _warp(self, image: Array, interpolation: int, border: int) -> Array:
        height, width = shape = shape_of(image)
        if self.bend is None:
            matrix, flags = self._matrix_at(shape), interpolation | cv2.WARP_INVERSE_MAP
            return cv2.warpPerspective(image, matrix, (width, height), flags=flags, borderMode=border)
        shifts, warped, rows = self._shifts(shape), np.empty_like(image), max(1, BAND_PIXELS // width)
        for top in range(0, height, rows):
            band = np.s_[top : min(height, top + rows), 0:width]
            warped[band] = cv2.remap(
                image, self._places(shifts, shape, band), None, interpolation, borderMode=border
            )
        return warped

    def _shifts(self, shape: Shape) -> Array:
        """At its own size, in the pixels of a picture of this shape."""
        enlarge, bent = _enlarging(self.shape, shape), (grid := places_of(self.shape))
        if self.bend is not None:
            bent = grid + cv2.resize(self.bend, self.shape[::-1], interpolation=cv2.INTER_CUBIC)
        return cv2.perspectiveTransform(bent, enlarge @ self.matrix) - cv2.perspectiveTransform(grid, enlarge)

    def _places(self, shifts: Array, shape: Shape, window: Window) -> Array:
        rows, columns = (np.arange(side.start, side.stop, dtype=np.float32) for side in window)
        to_window = _enlarging(self.shape, shape)[:2] - [[0, 0, columns[0]], [0, 0, rows[0]]]
        places: Array = cv2.warpAffine(
            shifts, to_window, (len(columns), len(rows)), borderMode=cv2.BORDER_REPLICATE
        )
        places[..., 0] += columns
        places[..., 1] += rows[:, None]
        return places


def moved(points: Array, matrix: Array) -> Array:
    return cv2.perspectiveTransform(points[None], matrix)[0]


def travel(matrix: Array, shape: Shape) -> float:
    """In pixels, the mean way of four points half way from the centre to the corners."""
    points = np.array([[1, 1], [1, 3], [3, 1], [3, 3]]) * shape[::-1] / 4
    return float(np.linalg.norm(moved(points, matrix) - points, axis=1).mean())


def _enlarging(small: Shape, large: Shape) -> Array:
    y, x = np.divide(large, small)
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
