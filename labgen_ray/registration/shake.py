"""Camera shake: find each frame's pose from tracked corners, and warp it to the mean pose."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from labgen_ray.core.arrays import Array, Image, Plane, Shape, shape_of
from labgen_ray.core.frames import ArrayFrames, evenly_spaced
from labgen_ray.core.pictures import grey, shrink
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool

CORNERS = 200
MIN_CORNERS = 12
AGREEMENT_PIXELS = 0.7
STILL_PIXELS = 0.3
MIN_SPREAD = 0.12
"""Corners that move together but lie closer than this share of the picture are an object, not the camera."""
SCOUTS = 24
MEDIAN_FRAMES = 41
BLUR_CELLS = 300
IDENTITY = np.eye(3)


@dataclass(frozen=True)
class Pose:
    """Where a frame shows each point of the scene, as measured on a picture of this shape."""

    matrix: Array
    shape: Shape

    def align(self, frame: Image) -> Image:
        return self._warp(frame, cv2.INTER_LANCZOS4, cv2.BORDER_REPLICATE)

    def unseen(self) -> Plane:
        """1 where the scene was outside this frame."""
        return 1 - self._warp(np.ones(self.shape, np.float32), cv2.INTER_LINEAR, cv2.BORDER_CONSTANT)

    def _warp(self, image: Array, interpolation: int, border: int) -> Array:
        y, x = np.divide(shape_of(image), self.shape)
        enlarge = np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])
        matrix = (enlarge @ self.matrix @ np.linalg.inv(enlarge))[:2]
        flags = interpolation | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(image, matrix, shape_of(image)[::-1], flags=flags, borderMode=border)


@dataclass(frozen=True)
class _Match:
    matrix: Array
    moved: bool


def find_poses(frames: Sequence[Image]) -> list[Pose | None]:
    """None for a frame that stays untouched, which is every frame of a steady video."""
    shape = shape_of(frames[0])
    scouts = frames[:: max(1, len(frames) // SCOUTS)]
    # A shaky video has a blurred median, and a crowded one has no clean frame: try both kinds.
    candidates = [
        _Tracker(typical_frame(frames)),
        *(_Tracker(scouts[len(scouts) * k // 4]) for k in (1, 2, 3)),
    ]
    votes = [[tracker.match(frame) for frame in scouts] for tracker in candidates]
    if any(sum(not match.moved for match in matches if match) > len(scouts) / 2 for matches in votes):
        tracker = candidates[0]
        return [
            Pose(m.matrix, shape) if (m := tracker.match(frame)) and m.moved else None for frame in frames
        ]

    found = max(votes[1:], key=lambda matches: sum(match is not None for match in matches))
    aligned = [
        Pose(match.matrix, shape).align(frame) for frame, match in zip(scouts, found, strict=True) if match
    ]
    if len(aligned) <= len(scouts) / 2:
        return [None] * len(frames)
    tracker = _Tracker(typical_frame(aligned))
    matches = [tracker.match(frame) for frame in frames]
    if not any(match and match.moved for match in matches):
        return [None] * len(frames)
    from_mean = np.linalg.inv(np.mean([match.matrix for match in matches if match], axis=0))
    return [Pose(match.matrix @ from_mean, shape) if match else None for match in matches]


def typical_frame(frames: Sequence[Image]) -> Image:
    """The median of some of the frames: good enough to measure the others against."""
    some = [frames[index] for index in evenly_spaced(len(frames), MEDIAN_FRAMES)]
    return temporal_median(ArrayFrames(some), TilePool(tiles=1))


def motion_blur(aligned: Sequence[Image]) -> Array:
    """Per frame, the logarithm of how much weaker the scene's edges are than in the sharpest frames."""
    slopes = (cv2.Laplacian(cv2.blur(grey(frame), (3, 3)), cv2.CV_32F) for frame in aligned)
    detail = np.log1p(np.stack([shrink(np.abs(slope), BLUR_CELLS).ravel() for slope in slopes]))
    usual = np.median(detail, axis=0)
    sharpness = np.median((detail - usual)[:, usual >= np.quantile(usual, 0.75)], axis=1)
    return np.maximum(0, np.quantile(sharpness, 0.95) - sharpness)


class _Tracker:
    def __init__(self, reference: Image) -> None:
        self._reference = texture(reference)
        spacing = max(3, min(shape_of(reference)) // 20)
        self._corners = cv2.goodFeaturesToTrack(self._reference, CORNERS, 0.02, spacing)

    def match(self, frame: Image) -> _Match | None:
        """None if too little of the reference is in the frame."""
        if self._corners is None or len(self._corners) < MIN_CORNERS:
            return None
        tracked, found, _ = cv2.calcOpticalFlowPyrLK(
            self._reference,
            texture(frame),
            self._corners,
            self._corners.copy(),
            winSize=(15, 15),
            maxLevel=3,
        )
        start, end = self._corners[found == 1], tracked[found == 1]
        if len(start) < MIN_CORNERS:
            return None
        matrix, agree = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=AGREEMENT_PIXELS)
        if matrix is None:
            return None
        agreeing = start[agree.ravel() == 1]
        still = int((np.linalg.norm(end - start, axis=1) < STILL_PIXELS).sum())
        spread = (agreeing.std(axis=0) / self._reference.shape[::-1]).min()
        if len(agreeing) < max(MIN_CORNERS, len(self._corners) / 5) or spread < MIN_SPREAD:
            return _Match(IDENTITY, moved=False) if still >= MIN_CORNERS else None
        shifts = np.linalg.norm(agreeing @ matrix[:, :2].T + matrix[:, 2] - agreeing, axis=1)
        if np.median(shifts) < STILL_PIXELS:
            return _Match(np.vstack([matrix, IDENTITY[2]]), moved=False)
        if still >= max(MIN_CORNERS, len(agreeing) / 3):
            return _Match(IDENTITY, moved=False)
        return _Match(np.vstack([matrix, IDENTITY[2]]), moved=True)


def texture(frame: Image) -> Plane:
    """Local contrast, which a change of lighting leaves alone."""
    level = np.log(grey(frame).astype(np.float32) + 16)
    return (128 + 200 * (level - cv2.blur(level, (31, 31)))).clip(0, 255).astype(np.uint8)
