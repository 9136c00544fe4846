"""A bounded sample of a video at a working size, with a steady camera and one lighting."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from labgen_ray.core.arrays import Image, Plane, Shape, shape_of
from labgen_ray.core.frames import VERY_SHORT, FrameSource
from labgen_ray.core.pictures import shrink
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.methods.auto.lighting import Relighting, find_lighting
from labgen_ray.methods.auto.standstill import find_moments
from labgen_ray.methods.auto.steps import ALL_STEPS, Steps
from labgen_ray.registration.shake import Pose, find_poses, motion_blur

MAX_FRAMES = 240
PIXELS, PIXELS_OF_PHOTOGRAPHS = 110_000, 500_000
UNSEEN_COST = 400
STRANGE_LIGHT_COST, BLUR_COST = 20, 20
MAX_FLAW_COST = 4
"""Below the cost of foreground, so that a flawed view of the scene beats a fine one of a passer-by."""
NEGLIGIBLE_BLUR = 0.05


@dataclass(frozen=True)
class View:
    """One sampled frame, corrected, and the corrections to repeat at full size."""

    picture: Image
    pose: Pose | None
    relighting: Relighting | None
    blur: float

    def correct(self, frame: Image) -> Image:
        frame = self.pose.align(frame) if self.pose else frame
        return self.relighting.apply(frame) if self.relighting else frame

    def out_of_frame_cost(self) -> Plane:
        return UNSEEN_COST * self.pose.unseen() if self.pose else np.zeros(shape_of(self.picture), np.float32)

    def handicap(self) -> Plane:
        """The cost of using it at all: small if blurred or otherwise lit, huge where it was out of frame."""
        strangeness = self.relighting.strangeness if self.relighting else 0
        flaws = STRANGE_LIGHT_COST * strangeness + BLUR_COST * max(0, self.blur - NEGLIGIBLE_BLUR)
        return self.out_of_frame_cost() + min(MAX_FLAW_COST, flaws)


@dataclass(frozen=True)
class Survey:
    source: FrameSource
    shape: Shape
    """Of the video itself."""
    views: list[View]
    moments: list[range]
    """The views, grouped into runs in which nothing changes."""

    def full_size(self) -> Iterator[tuple[int, Image]]:
        """Read the video again: each view's index, and its corrected frame."""
        for index, (view, frame) in enumerate(zip(self.views, self.source.sample(MAX_FRAMES), strict=False)):
            yield index, view.correct(frame)


def survey_video(frames: FrameSource, steps: Steps = ALL_STEPS, progress: Progress = SILENT) -> Survey:
    pictures, shape = _read_small(frames, progress.part(0, 0.6))
    poses = find_poses(pictures) if steps.shake else [None] * len(pictures)
    for index, pose in enumerate(poses):
        if pose:
            pictures[index] = pose.align(pictures[index])
    relightings = find_lighting(pictures) if steps.lighting else [None] * len(pictures)
    for index, relighting in enumerate(relightings):
        if relighting:
            pictures[index] = relighting.apply(pictures[index])
    blurs = motion_blur(pictures).tolist() if any(poses) else [0.0] * len(pictures)
    moments = find_moments(pictures) if steps.standstills else [range(t, t + 1) for t in range(len(pictures))]
    progress.report(1)
    return Survey(frames, shape, list(map(View, pictures, poses, relightings, blurs)), moments)


def _read_small(frames: FrameSource, progress: Progress) -> tuple[list[Image], Shape]:
    pictures: list[Image] = []
    for frame in progress.track(frames.sample(MAX_FRAMES), min(MAX_FRAMES, frames.estimate_length())):
        shape = shape_of(frame)
        pictures.append(shrink(frame, PIXELS))
    if len(pictures) <= VERY_SHORT and shape_of(pictures[0]) != shape:
        pictures = [shrink(frame, PIXELS_OF_PHOTOGRAPHS) for frame in frames.sample(MAX_FRAMES)]
    return pictures, shape
