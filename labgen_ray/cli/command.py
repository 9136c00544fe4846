"""What `labgen` does with its arguments."""

import sys
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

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
from labgen_ray.generation.single import find_background, open_for
from labgen_ray.methods import names_where
from labgen_ray.methods.base import Background
from labgen_ray.motion.foreground import foreground_mask
from labgen_ray.report.console import progress_bar
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import WithoutBlanks
from labgen_ray.video.images import is_image, read_image
from labgen_ray.video.opened import OpenVideo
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
    if keywords.get("detector") or keywords.get("segmenter") == "custom":
        sys.path.append(str(Path.cwd()))  # as under `python -m`
    if confidence and not options.method.gives_confidence:
        able = " or ".join(names_where(lambda kind: kind.gives_confidence))
        raise SettingsError(f"only the method {able} gives a confidence map")
    if (panels or options.max_age) and not online:
        raise SettingsError(f"{'--panels' if panels else '--max-age'} needs --online VIDEO")
    if not 0 <= threshold < 255:
        raise SettingsError("--threshold must be from 0 to 254")
    budget = Budget.of(options.memory_gb, baseline=0)
    video = open_for(videos, options, budget)
    targets = Targets.of(
        [Location.parse(text) for text in videos], video, output, confidence, online, foreground
    )
    with nullcontext(SILENT) if quiet else progress_bar(options.method.name) as progress:
        generating = progress.part(0, 0.6 if foreground else 1)
        if targets.online:
            background = _follow(video, OnlineSelection(options, budget), targets.online, panels, generating)
        else:
            background = find_background(video, options, budget, generating)
        notes = [note for note in background.notes if note not in video.notes()]
        if foreground:  # which reads every frame, and so may find more damage
            _subtract(video, background.picture, threshold, targets, progress.part(0.6, 1))
    if targets.confidence and background.confidence is not None:
        write_signed(targets.confidence, background.confidence)
    write_signed(targets.picture, background.picture)
    for note in video.notes() + notes:
        print(f"labgen: warning: {note}", file=sys.stderr)
    if not quiet:
        print(targets.picture)


def _follow(
    video: OpenVideo, selection: OnlineSelection, file: Location, panels: bool, progress: Progress
) -> Background:
    frames = WithoutBlanks(video)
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

    write_video(file, views(), video.rate())
    return Background(selection.background(), notes=tuple(frames.notes()))


def _subtract(
    video: OpenVideo, background: Image, threshold: int, targets: Targets, progress: Progress
) -> None:
    shape = _labelled_shape(video) or shape_of(background)
    masks = (
        replace(shot, pixels=resized_plane(foreground_mask(shot.pixels, background, threshold), shape))
        for shot in progress.track(video.shots(), video.estimate_length())
    )
    if targets.mask_video:
        write_video(targets.mask_video, masks, video.rate())
    elif targets.mask_folder:
        replace_masks(targets.mask_folder, ((mask.number, mask.pixels) for mask in masks))


def _labelled_shape(video: OpenVideo) -> Shape | None:
    """The size that a file stores, if its pixels are not square and its labels were drawn on them."""
    for folder in label_folders(video):
        labels = list(filter(is_image, folder.contents()[0])) if folder.is_folder() else []
        if labels and (shape := shape_of(read_image(labels[0]))) == video.stored_shape():
            return shape
    return None
