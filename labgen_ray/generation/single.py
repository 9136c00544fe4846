"""One video's background on this machine, for the tool and the API."""

import logging
from dataclasses import replace

from labgen_ray.core.arrays import Shape
from labgen_ray.core.frames import VERY_SHORT, Subject, size_text
from labgen_ray.core.progress import Progress
from labgen_ray.datasets.video import Video
from labgen_ray.errors import TooFewFramesError, VideoError
from labgen_ray.generation.machine import Budget, load_method
from labgen_ray.generation.options import Options
from labgen_ray.methods.base import PixelMethod, Workbench
from labgen_ray.scene.model import Scene
from labgen_ray.semantics.recogniser import LOADING_BYTES, LOOKING_BYTES, Recogniser
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.opening import VideoInput, open_video

_log = logging.getLogger(__name__)

ONE_PASS_BYTES_PER_SAMPLE, ONE_PASS_SPARE_BYTES = 48, 2e9
"""Four times the most that selection takes, and room for a network, so that it surely needs only one turn."""


def open_for(
    video: VideoInput, options: Options, budget: Budget, *, is_read_again: bool = False
) -> tuple[OpenVideo, Budget]:
    """With the budget for frames of its size."""

    def is_read_once(shape: Shape) -> bool:
        if (
            is_read_again
            or options.setup
            or not (isinstance(method := options.method, PixelMethod) and method.runs_online)
        ):
            return False
        samples = method.samples(very_short=False) + VERY_SHORT
        return samples * ONE_PASS_BYTES_PER_SAMPLE * shape[0] * shape[1] < budget.size - ONE_PASS_SPARE_BYTES

    opened = open_video(video, options, threads=budget.threads, is_read_once=is_read_once)
    if (fitted := budget.reading(opened)).threads < budget.threads and opened.files:
        opened = open_video(video, options, threads=fitted.threads, setup=opened.setup)
    for file in opened.setup.files:
        _log.info("using %s", file)
    return opened, fitted


def subject_of(video: OpenVideo) -> Subject:
    labelled = Video.at(video.folder).labelled_frames if video.folder else list
    return Subject(video, video.key, labelled, video.is_burst())


def find_background(
    video: OpenVideo,
    options: Options,
    budget: Budget,
    progress: Progress,
    recogniser: Recogniser | None,
    *,
    for_motion: bool = False,
) -> Scene:
    """The `recogniser` is for a burst of photographs."""
    shape = video.whole_shape()  # a bad file fails before the network loads
    _log.info("%s: about %d frames of %s", video.name, video.estimate_length(), size_text(shape))
    method, segmenter = load_method(options, budget)
    budget = budget.beside(method.running_bytes)
    recogniser = recogniser if video.is_burst() and method.knows_people and not options.moving_only else None
    remedy = "make the frames smaller" + ", or leave people unrecognised with moving_only" * bool(recogniser)
    budget.check(
        shape, method.early_bytes(shape) + (LOADING_BYTES + LOOKING_BYTES) * bool(recogniser), remedy
    )
    _log.info("%r, within %.1f GB", method, budget.size / 1e9)
    try:
        background = method.run(
            subject_of(video),
            Workbench(
                segmenter,
                budget.tiles(shape),
                progress,
                for_motion,
                recogniser,
            ),
        )
    except TooFewFramesError as error:
        raise VideoError(f"{video.name}: {error}") from error
    if isinstance(video.frames, FrameFiles) and video.estimate_length() == 1:
        return replace(
            background,
            notes=(*background.notes, f"{video.name} gave a single picture, so nothing was removed"),
        )
    return background
