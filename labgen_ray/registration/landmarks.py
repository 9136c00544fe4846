"""The rough pose of one picture against another, however far apart they are."""

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, shape_of
from labgen_ray.core.pictures import between_captions
from labgen_ray.registration.pose import IDENTITY
from labgen_ray.registration.tracking import MIN_POINTS, texture

LANDMARKS = 800
"""Per picture, at most."""
CELLS = 6
"""Along each side, for telling how far landmarks are spread."""
MAX_STRETCH = 3
"""The strongest zoom that is believed."""


class Landmarks:
    def __init__(self, picture: Image) -> None:
        self._shape = shape_of(picture)
        sift = cv2.SIFT.create(LANDMARKS, contrastThreshold=0.03)
        points, self._looks = sift.detectAndCompute(texture(picture), between_captions(self._shape))
        self._points = np.array([point.pt for point in points], np.float32)

    def pose_of(
        self,
        other: Landmarks,
        *,
        distinct: float = 0.75,
        still_pixels: int = 1,
        agreement: float = 0.006,
        least_still: int = 3,
        least_moving: int = 9,
    ) -> Array | None:
        """The homography from this picture to the other, or None if nothing shows that they share a scene.

        distinct: the most that a match's distance may be of the second best's (Lowe 2004).
        still_pixels: within which a landmark has stayed put.
        agreement: with a homography, in shares of the long side.
        least_still: cells with landmarks that stay put, for a camera at rest.
        least_moving: cells that move together. In fewer, it is an object and not the camera.
        """
        if min(len(self._points), len(other._points)) < MIN_POINTS:
            return None
        distances = _squared_distances(self._looks, other._looks)
        nearest, (best, second) = distances.argmin(axis=1), np.partition(distances, 1, axis=1)[:, :2].T
        is_distinct = best < distinct**2 * second
        start, end = self._points[is_distinct], other._points[nearest[is_distinct]]
        if len(start) < MIN_POINTS:
            return None
        still = self._cells(start[np.linalg.norm(end - start, axis=1) < still_pixels])
        matrix, agree = cv2.findHomography(start, end, cv2.USAC_MAGSAC, agreement * max(self._shape))
        if matrix is not None and _is_plausible(matrix):
            agreeing = agree.ravel() == 1
            moving = max(self._cells(start[agreeing]), self._cells(end[agreeing]))
            # The centre of a zoom stays put too.
            if moving >= max(least_moving, 2 * still):
                return matrix
        return IDENTITY if still >= least_still else None

    def _cells(self, points: Array) -> int:
        cells = (points * CELLS // self._shape[::-1]) @ [1, CELLS]
        return len(np.unique(cells)) if len(points) >= MIN_POINTS else 0


def _squared_distances(a: Array, b: Array) -> Array:
    """Exact, since SIFT gives small whole numbers."""
    return np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T


def _is_plausible(matrix: Array) -> bool:
    stretches = np.linalg.svd(matrix[:2, :2] / matrix[2, 2], compute_uv=False)
    return bool(stretches[0] < min(MAX_STRETCH, 1.6 * stretches[1]) and stretches[1] > 1 / MAX_STRETCH)
