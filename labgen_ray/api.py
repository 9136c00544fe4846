"""The background of one video, in one call."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike

from labgen_ray.core.arrays import Image
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.errors import LabgenWarning, TooFewFramesError, VideoError
from labgen_ray.generation.machine import (
    PICTURE_BYTES_PER_PIXEL,
    Budget,
    load_method,
    memory_in_use,
    workbench,
)
from labgen_ray.generation.options import Options
from labgen_ray.methods.base import Background
from labgen_ray.video.frame_files import FrameFiles
from labgen_ray.video.images import is_image
from labgen_ray.video.opening import Source, VideoInput, open_source


def generate_background(
    video: VideoInput,
    method: str = "auto",
    *,
    n: float | None = None,
    s: int | None = None,
    score: str | None = None,
    priors: str | PathLike[str] | None = None,
    segmenter: str = "dino",
    model: str | PathLike[str] | None = None,
    labels: str | Sequence[str] | None = None,
    float32: bool = False,
    device: str = "auto",
    start: float = 0,
    end: float | None = None,
    step: int = 1,
    fps: float | None = None,
    crop: Sequence[int] | None = None,
    scale: float = 1,
    accept_truncated: bool = False,
    memory_gb: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> Image:
    """The empty scene of a fixed camera's video, as (height, width, 3) uint8 RGB.

    `video` is a path or URL of a file or a folder of frames, a list of video files or of pictures, an array,
    or an iterable of RGB or grey frames.
    `method` is "auto", "labgen_p" (with `n` and `s`), "semantic" (also `score` and `priors`) or "median".
    `float32` keeps `semantic` from using 16-bit arithmetic where the machine has it.
    `device` is where the network runs: "cpu", "cuda", "cuda:1" or "mps"; by default a GPU if there is one.
    `start` and `end` are seconds; frames without times need their `fps` for them. `crop` is left, top, width
    and height, before `scale`. `memory_gb` bounds what the call adds to the process, and never changes the
    result. `progress` is called with a share from 0 to 1.

    Runs on all cores, with the same result as the jobs. Bad input raises a `labgen_ray.LabgenError`.
    Frames that had to be left out are reported with a `labgen_ray.LabgenWarning`.
    """
    options = Options.of(
        method,
        n=n,
        s=s,
        score=score,
        priors=priors,
        segmenter=segmenter,
        model=model,
        labels=labels,
        float32=float32,
        device=device,
        start=start,
        end=end,
        step=step,
        fps=fps,
        crop=crop,
        scale=scale,
        accept_truncated=accept_truncated,
        memory_gb=memory_gb,
    )
    budget = Budget.of(options.memory_gb, baseline=memory_in_use())
    with open_source(video, options, budget) as source:
        background = find_background(source, budget, Progress(progress) if progress else SILENT)
    for note in background.notes:
        warnings.warn(note, LabgenWarning, stacklevel=2)
    return background.picture


def find_background(source: Source, budget: Budget, progress: Progress) -> Background:
    shape = source.whole_shape  # a bad file fails before the network loads
    if isinstance(source.whole_frames, FrameFiles):
        budget = replace(budget, reading_bytes_per_pixel=PICTURE_BYTES_PER_PIXEL)
    method, segmenter = load_method(source.options, budget)
    try:
        background = method.run(source, workbench(method, segmenter, budget, shape, progress))
    except TooFewFramesError as error:
        raise VideoError(f"{source.name}: {error}") from error
    if source.whole_frames.estimate_length() == 1 and len(source.files) == 1 and is_image(source.files[0]):
        return replace(background, notes=(f"{source.name} gave a single picture, so nothing was removed",))
    return background
