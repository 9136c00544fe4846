"""What `labgen` does with its arguments."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from labgen_ray.api import find_background
from labgen_ray.cli.panels import four_panels
from labgen_ray.cli.targets import Targets, label_folders
from labgen_ray.core.arrays import Image, Shape, shape_of
from labgen_ray.core.frames import Shot
from labgen_ray.core.pictures import resized_plane
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.mask_output import replace_masks
from labgen_ray.errors import SettingsError
from labgen_ray.generation.machine import Budget
from labgen_ray.generation.online import OnlineSelection
from labgen_ray.generation.options import Options
from labgen_ray.methods.base import Background
from labgen_ray.motion.foreground import foreground_mask
from labgen_ray.report.console import progress_bar
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.file import VideoFile
from labgen_ray.video.images import is_image, read_image
from labgen_ray.video.opening import Source, open_source
from labgen_ray.video.own_pictures import write_signed
from labgen_ray.video.writer import write_video


def run(
    *,
    videos: list[str],
    output: str,
    confidence: str | None,
    foreground: str | None,
    threshold: int,
    online: str | None,
    panels: bool,
    quiet: bool,
    **keywords: Any,
) -> None:
    options = Options.of(**keywords)
    if confidence and options.method.name != "auto":
        raise SettingsError("only the method auto gives a confidence map")
    if (panels or options.max_age) and not online:
        raise SettingsError(f"{'--panels' if panels else '--max-age'} needs --online VIDEO")
    if not 0 <= threshold < 255:
        raise SettingsError("--threshold must be from 0 to 254")
    budget = Budget.of(options.memory_gb, baseline=0)
    with open_source(videos, options, budget) as source:
        targets = Targets.of(
            [Location.parse(video) for video in videos], source, output, confidence, online, foreground
        )
        with nullcontext(SILENT) if quiet else progress_bar(options.method.name) as progress:
            generating = progress.part(0, 0.6 if foreground else 1)
            if targets.online:
                background = _follow(source, budget, targets.online, panels, generating)
            else:
                background = find_background(source, budget, generating)
            notes = list(background.notes)
            if foreground:  # which reads every frame, and so may find more damage
                notes = [note for note in notes if note not in source.whole_frames.notes()]
                _subtract(source, background.picture, threshold, targets, progress.part(0.6, 1))
                notes += source.whole_frames.notes()
    if targets.confidence and background.confidence is not None:
        write_signed(targets.confidence, background.confidence)
    write_signed(targets.picture, background.picture)
    for note in notes:
        print(f"labgen: warning: {note}", file=sys.stderr)
    if not quiet:
        print(targets.picture)


def _follow(source: Source, budget: Budget, file: Location, panels: bool, progress: Progress) -> Background:
    selection, frames = OnlineSelection(source.options, budget), WithoutBlanks(source.frames())
    waiting: deque[Shot] = deque()

    def pictures() -> Iterator[Image]:
        for shot in progress.track(frames.shots(), frames.estimate_length()):
            waiting.append(shot)
            yield shot.pixels

    def views() -> Iterator[Shot]:
        for frame in selection.follow(pictures()):
            while (shot := waiting.popleft()).pixels is not frame:  # one without a motion score
                pass
            background = selection.background()
            yield replace(
                shot, pixels=four_panels(frame, background, *selection.motion()) if panels else background
            )

    write_video(file, views(), source.rate / source.options.step)
    return Background(selection.background(), notes=tuple(frames.notes()))


def _subtract(
    source: Source, background: Image, threshold: int, targets: Targets, progress: Progress
) -> None:
    frames, shape = source.frames(), _labelled_shape(source) or shape_of(background)
    masks = (
        replace(shot, pixels=resized_plane(foreground_mask(shot.pixels, background, threshold), shape))
        for shot in progress.track(frames.shots(), frames.estimate_length())
    )
    if targets.mask_video:
        write_video(targets.mask_video, masks, source.rate / source.options.step)
    elif targets.mask_folder:
        replace_masks(targets.mask_folder, ((mask.number, mask.pixels) for mask in masks))


def _labelled_shape(source: Source) -> Shape | None:
    """The size that a file stores, if its pixels are not square and its labels were drawn on them."""
    video = source.whole_frames
    if not isinstance(video, VideoFile) or source.options.crop or source.options.scale < 1:
        return None
    for folder in label_folders(source):
        labels = list(filter(is_image, folder.contents()[0])) if folder.is_folder() else []
        if labels and (shape := shape_of(read_image(labels[0]))) == video.stored_shape():
            return shape
    return None
