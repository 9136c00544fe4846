"""A bounded sample of a video at a working size, with a steady camera and one lighting."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from labgen_ray.core.arrays import Image, Plane, Shape, shape_of
from labgen_ray.core.frames import VERY_SHORT, FrameSource, Place
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.registration.pose import Pose
from labgen_ray.registration.steadying import Steadied, steady
from labgen_ray.scene.lighting import Relighting, find_lighting
from labgen_ray.scene.sample import MAX_FRAMES, Sample, at_working_size, read_sample
from labgen_ray.scene.sharpness import motion_blur
from labgen_ray.scene.standstill import find_moments
from labgen_ray.scene.steps import ALL_STEPS, Steps
from labgen_ray.selection.tiles import TilePool

SHORT = 1000
UNSEEN_COST = 400
STRANGE_LIGHT_COST, BLUR_COST = 20, 20
MAX_FLAW_COST = 4
"""Below the cost of foreground, so that a flawed view of the scene beats a fine one of a passer-by."""
NEGLIGIBLE_BLUR = 0.05


@dataclass(frozen=True)
class AlignedFrame:
    """One sampled frame, corrected, and the corrections to repeat at full size."""

    index: int
    """Among the sampled frames."""
    picture: Image
    pose: Pose | None
    relighting: Relighting | None
    blur: float

    def correct(self, frame: Image, black: float = 0) -> Image:
        frame = self.pose.align(frame) if self.pose else frame
        return self.relighting.apply(frame, black) if self.relighting else frame

    def out_of_frame_cost(self) -> Plane:
        return UNSEEN_COST * self.pose.unseen() if self.pose else np.zeros(shape_of(self.picture), np.float32)

    def penalty(self) -> Plane:
        """The cost of using it at all: small if blurred or otherwise lit, huge where it was out of frame."""
        flaws = self._light_cost() + BLUR_COST * max(0, self.blur - NEGLIGIBLE_BLUR)
        return self.out_of_frame_cost() + min(MAX_FLAW_COST, flaws)

    def weight(self) -> Plane:
        """From 0 to 1, how much its pixels count. In other light, it differs everywhere."""
        return np.exp(-self.out_of_frame_cost() - min(MAX_FLAW_COST, self._light_cost()))

    def _light_cost(self) -> float:
        return STRANGE_LIGHT_COST * self.relighting.strangeness if self.relighting else 0


@dataclass(frozen=True)
class Survey:
    sample: Sample
    views: list[AlignedFrame]
    moments: list[range]
    """The views, grouped into runs in which nothing changes."""
    elsewhere: float
    """The share of the frames that were left out because the camera showed another view."""

    @property
    def shape(self) -> Shape:
        """Of the video itself."""
        return self.sample.shape

    def place_of(self, view: AlignedFrame) -> Place:
        return self.sample.places[view.index]

    def reference(self) -> Place:
        """The first of the frames that were moved least."""
        return self.place_of(min(self.views, key=lambda view: view.pose.travel() if view.pose else 0))

    def notes(self) -> list[str]:
        held = f"{1 - self.elsewhere:.0%} of the frames"
        note = f"the camera moves or cuts: this is the view that it holds longest, for {held}"
        return [note] * bool(self.elsewhere)


def survey_video(
    frames: FrameSource, tiles: TilePool, steps: Steps = ALL_STEPS, progress: Progress = SILENT
) -> Survey:
    sample, sampled = read_sample(frames, tiles, progress.part(0, 0.6))
    count, photographs = len(sampled), len(sampled) <= VERY_SHORT
    steadied = Steadied(dict.fromkeys(range(count)))
    if steps.registration:
        weights = np.array([1 / len(moment) for moment in find_moments(sampled) for _ in moment])
        steadied = steady(
            sampled,
            weights,
            photographs=photographs,
            whole_video=_whole_if_short(frames),
            threads=tiles.cores,
        )
    indices = sorted(steadied.poses)
    poses, pictures = [steadied.poses[index] for index in indices], [sampled[index] for index in indices]
    del sampled
    for place, pose in enumerate(poses):
        if pose:
            pictures[place] = pose.align(pictures[place])
    relightings = find_lighting(pictures, tiles.cores) if steps.lighting else [None] * len(pictures)
    for place, relighting in enumerate(relightings):
        if relighting:
            pictures[place] = relighting.apply(pictures[place])
    blurs = motion_blur(pictures).tolist() if any(poses) else [0.0] * len(pictures)
    moments = find_moments(pictures) if steps.standstills else [range(t, t + 1) for t in range(len(pictures))]
    progress.report(1)
    views = list(map(AlignedFrame, indices, pictures, poses, relightings, blurs, strict=True))
    return Survey(sample, views, moments, steadied.has_other_views * (1 - len(views) / count))


def _whole_if_short(frames: FrameSource) -> Iterator[Image]:
    """The mean pose of a sample is off by a twentieth of the shake."""
    if MAX_FRAMES < frames.estimate_length() <= SHORT:
        yield from (frames.view(at_working_size(frame)) for frame in islice(frames, SHORT))
