"""What `labgen` does with its arguments."""

from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

from labgen_ray.arrays import Image
from labgen_ray.background.foreground import foreground_mask
from labgen_ray.data.images import write_image
from labgen_ray.data.storage import Location
from labgen_ray.data.video_writer import write_video
from labgen_ray.errors import SettingsError
from labgen_ray.generation import Background
from labgen_ray.local.api import find_background
from labgen_ray.local.machine import Budget
from labgen_ray.local.online import OnlineSelection
from labgen_ray.local.options import Options
from labgen_ray.local.sources import Source, open_source
from labgen_ray.local.targets import Targets
from labgen_ray.progress import SILENT, Progress
from labgen_ray.report.console import progress_bar
from labgen_ray.report.panels import four_panels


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
            if foreground:
                _subtract(source, background.picture, threshold, targets, progress.part(0.6, 1))
    if targets.confidence and background.confidence is not None:
        write_image(targets.confidence, background.confidence)
    write_image(targets.picture, background.picture)
    if not quiet:
        print(targets.picture)


def _follow(source: Source, budget: Budget, file: Location, panels: bool, progress: Progress) -> Background:
    selection, frames = OnlineSelection(source.options, budget), source.frames()

    def views() -> Iterator[Image]:
        for frame in selection.follow(progress.track(frames, frames.estimate_length())):
            background = selection.background()
            yield four_panels(frame, background, *selection.motion()) if panels else background

    write_video(file, views(), source.rate / source.options.step)
    return Background(selection.background())


def _subtract(
    source: Source, background: Image, threshold: int, targets: Targets, progress: Progress
) -> None:
    frames = source.frames()
    masks = (
        foreground_mask(frame, background, threshold)
        for frame in progress.track(frames, frames.estimate_length())
    )
    if targets.mask_video:
        write_video(targets.mask_video, masks, source.rate / source.options.step)
    elif targets.mask_folder:
        for mask, number in zip(masks, source.numbers, strict=False):
            write_image(targets.mask_folder / f"bin{number:06d}.png", mask)
