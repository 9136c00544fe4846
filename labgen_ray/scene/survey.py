"""A bounded sample of a video at a working size, with a steady camera and one lighting."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from labgen_ray.core.arrays import Image, Plane, Shape, shape_of
from labgen_ray.core.frames import VERY_SHORT, FrameSource, Place
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.registration.pose import Pose
from labgen_ray.scene.light import relit
from labgen_ray.scene.lighting import Lighting, Relighting, sort_by_lighting
from labgen_ray.scene.sample import MAX_FRAMES, Sample, at_working_size, read_sample
from labgen_ray.scene.sharpness import motion_blur
from labgen_ray.scene.standstill import find_standstills
from labgen_ray.scene.steadying import Steadied, steady
from labgen_ray.scene.steps import ALL_STEPS, Steps
from labgen_ray.scene.view import Appearance

SHORT = 1000
"""Frames. A video with no more is read whole for its mean pose, if it shakes."""
UNSEEN_COST = 400
"""Where a frame does not show the scene. Any other frame is better."""
FLAW_COST, MAX_FLAW_COST = 20, 4
"""Per unit of strangeness or blur. A flawed view of the scene still beats a fine one of a passer-by."""
NEGLIGIBLE_BLUR = 0.05
"""Sharp frames differ by this much among themselves."""
MOST_LIGHTINGS = 3
"""That get a picture of their own."""


@dataclass(frozen=True)
class AlignedFrame:
    """One sampled frame, corrected, and the corrections to repeat at full size."""

    index: int
    """Among the sampled frames."""
    place: Place
    picture: Image
    pose: Pose | None
    relighting: Relighting
    blur: float

    def correct(self, frame: Image, black: float = 0) -> Image:
        return relit(self.pose.align(frame) if self.pose else frame, self.relighting.gain, black=black)

    def penalty(self) -> Plane:
        """The cost of using it at all: small if blurred or otherwise lit, huge where it was out of frame."""
        return self._cost(self.relighting.strangeness + max(0, self.blur - NEGLIGIBLE_BLUR))

    def weight(self) -> Plane:
        """From 0 to 1, how much its pixels count. In other light, it differs everywhere."""
        return np.exp(-self._cost(self.relighting.strangeness))

    def _cost(self, flaws: float) -> Plane:
        unseen = self.pose.unseen() if self.pose else np.zeros(shape_of(self.picture), np.float32)
        return UNSEEN_COST * unseen + min(MAX_FLAW_COST, FLAW_COST * flaws)


@dataclass(frozen=True)
class Survey:
    sample: Sample
    frames: list[AlignedFrame]
    standstills: list[range]
    """The frames, grouped into runs in which nothing changes."""
    lightings: list[Lighting]
    """The first is the one that the frames were brought to."""
    elsewhere: float
    """The share of the sample that was left out because the camera showed another view."""

    @property
    def shape(self) -> Shape:
        """Of the video itself."""
        return self.sample.shape

    def reference(self) -> Place:
        """The first of the frames that were moved least."""
        return min(self.frames, key=lambda frame: frame.pose.travel() if frame.pose else 0).place

    def notes(self) -> list[str]:
        held = f"{1 - self.elsewhere:.0%} of the frames"
        note = f"the camera moves or cuts: this is the view that it holds longest, for {held}"
        return [note] * bool(self.elsewhere)


def survey_video(
    video: FrameSource,
    threads: int = 1,
    memory: float = 0,
    *,
    for_motion: bool = False,
    steps: Steps = ALL_STEPS,
    progress: Progress = SILENT,
) -> Survey:
    """With `memory` to spare, the sample holds frames at full size. `for_motion`, it keeps examples."""
    sample, sampled = read_sample(video, memory, progress.part(0, 0.6), for_motion=for_motion)
    count, steadied = len(sampled), Steadied(dict.fromkeys(range(len(sampled))))
    if steps.registration:
        weights = np.array([1 / len(run) for run in find_standstills(sampled) for _ in run])
        steadied = steady(
            sampled,
            weights,
            photographs=count <= VERY_SHORT,
            whole_video=_whole_if_short(video),
            threads=threads,
        )
    poses = dict(sorted(steadied.poses.items()))
    pictures = {t: pose.align(sampled[t]) if pose else sampled[t] for t, pose in poses.items()}
    del sampled
    lightings = [Lighting(dict.fromkeys(poses, Relighting(None, 0)))]
    if steps.lighting:
        appearances = dict(zip(poses, in_parallel(Appearance, pictures.values(), threads), strict=True))
        lightings = list(islice(sort_by_lighting(appearances), MOST_LIGHTINGS if for_motion else 1))
    main = lightings[0]
    pictures = {t: relit(pictures.pop(t), main.relightings[t].gain) for t in main.usable}
    # Noise that a gain has raised would pass for sharpness.
    blurs = (
        dict(zip(main.own, motion_blur([pictures[t] for t in main.own]), strict=True))
        if any(poses.values())
        else {}
    )
    frames = [
        AlignedFrame(t, sample.places[t], one, poses[t], main.relightings[t], float(blurs.get(t, 0)))
        for t, one in pictures.items()
    ]
    corrected = list(pictures.values())
    standstills = (
        find_standstills(corrected) if steps.standstills else [range(t, t + 1) for t in range(len(frames))]
    )
    progress.report(1)
    return Survey(sample, frames, standstills, lightings, steadied.has_other_views * (1 - len(poses) / count))


def _whole_if_short(video: FrameSource) -> Iterator[Image]:
    """The mean pose of a sample is off by a twentieth of the shake."""
    if MAX_FRAMES < video.estimate_length() <= SHORT:
        yield from (video.view(at_working_size(frame)) for frame in islice(video, SHORT))
