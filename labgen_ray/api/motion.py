"""What moved in one video."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Unpack

from labgen_ray.api.keywords import MotionKeywords, SavingKeywords, with_keywords
from labgen_ray.core.memory import memory_in_use
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import split_off
from labgen_ray.datasets.claims import Claims
from labgen_ray.detection.detector import PICTURES, Detector
from labgen_ray.detection.kinds import Kinds
from labgen_ray.detection.moments import Moment
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.errors import warn_of
from labgen_ray.generation.machine import Budget, recogniser_for
from labgen_ray.generation.options import Options
from labgen_ray.generation.single import open_for
from labgen_ray.motion.saving import Outputs
from labgen_ray.motion.settings import MotionFiles
from labgen_ray.storage.delivery import delivering
from labgen_ray.tracking.events import Event
from labgen_ray.video.opened import OpenVideo, rendering_notes
from labgen_ray.video.opening import VideoInput


@with_keywords
def detect_motion(
    video: VideoInput, *, progress: Callable[[float], None] | None = None, **settings: Unpack[MotionKeywords]
) -> Iterator[Moment]:
    """What moved in a fixed camera's video, frame by frame.

    It first finds the empty scene in a sample of the video. Shake, changes of lighting, leaves, water and
    shadows are not objects, and someone who stands still is one. Memory does not grow with the length.
    With `kinds` or `only`, it reads the whole video once before it yields.

    Args:
        video: As for `generate_background`.
        progress: Called with the share of the frames that are done, from 0 to 1.
        {settings}

    Yields:
        For each frame: its `frame` number, `time`, `picture`, `mask` and `objects`, and on demand the picture
        without them, `erased()`, or them alone, `matte()`. Track numbers are given without a look ahead,
        so they swap more often than in the table that `save_motion` writes.

    Raises:
        LabgenError: The video or a setting cannot be used.

    Example:
        >>> import numpy as np
        >>> frames = np.full((30, 96, 128, 3), 200, np.uint8)
        >>> for t, frame in enumerate(frames):
        ...     frame[40:49, 3 * t : 3 * t + 9] = 90, 40, 20  # a mouse runs past
        >>> (mouse,) = list(detect_motion(frames))[10].objects
        >>> mouse.frame, mouse.track, round(mouse.x), round(mouse.y)
        (11, 1, 34, 44)
    """
    given = {**settings}
    arrays, looking = _arrays_among(given), split_off(MotionSettings, given)
    opened, budget, options = _open(video, given)
    detector = Detector(opened, looking, arrays, recogniser=recogniser_for(options, budget))
    detector.notes += opened.timing_notes() if opened.files else []  # who hands over arrays knows that
    reporting = Progress(progress) if progress else SILENT
    read = _reader(opened, budget, detector)

    def told() -> Iterator[Moment]:
        yield from _with_kinds(read, detector.kinds, reporting) if detector.kinds else read(reporting)
        warn_of(dict.fromkeys(opened.notes() + detector.notes))

    return told()


@with_keywords
def save_motion(
    video: VideoInput, *, progress: Callable[[float], None] | None = None, **settings: Unpack[SavingKeywords]
) -> list[Event]:
    """Write any of the masks, the tables, the videos and the cut-outs, as `labgen` does.

    The erased video also lacks the people who never move. If someone is left in it, nothing is written.

    Args:
        video: As for `generate_background`.
        progress: Called with the share of the frames that are done, from 0 to 1.
        {settings}

    Returns:
        The spells of motion, as the rows of `events`.
    """
    arrays = _arrays_among(given := {**settings})
    files, looking = split_off(MotionFiles, given), split_off(MotionSettings, given)
    opened, budget, options = _open(video, given)
    outputs = Outputs.claim(files, Claims(opened, [looking.background, looking.region, looking.arenas]))
    seeks_people = bool(files.erase) and not options.moving_only
    detector = Detector(
        opened, looking, arrays, recogniser=recogniser_for(options, budget), seeks_people=seeks_people
    )
    read = _reader(opened, budget, detector, outputs.bytes_needed(opened.shape()), erases=bool(files.erase))
    with delivering() as delivery:
        moments = read(Progress(progress) if progress else SILENT)
        events = outputs.save(moments, opened, detector, delivery).events
    timing = opened.timing_notes() if outputs.need_objects else []
    notes = opened.notes() + detector.notes + timing
    warn_of(notes + rendering_notes(opened, files.erase, files.matte, files.overlay), depth=2)
    return events


def _arrays_among(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: settings.pop(key) for key in PICTURES if hasattr(settings.get(key), "__array__")}


def _open(video: VideoInput, settings: dict[str, Any]) -> tuple[OpenVideo, Budget, Options]:
    options = Options.of("auto", **settings)
    budget = Budget.of(options.memory_gb, baseline=memory_in_use())
    return *open_for(video, options, budget), options


def _reader(
    video: OpenVideo, budget: Budget, detector: Detector, writing_bytes: int = 0, *, erases: bool = False
) -> Callable[[Progress], Iterator[Moment]]:
    budget.check(shape := video.whole_shape(), detector.bytes_needed + writing_bytes)
    return lambda progress: detector.moments(budget.tiles(shape), budget.threads, progress, erases=erases)


def _with_kinds(
    read: Callable[[Progress], Iterator[Moment]], kinds: Kinds, progress: Progress
) -> Iterator[Moment]:
    """A track's best frames may be its last, so the video is read twice."""
    deque(kinds.learn(read(progress.part(0, 0.5))), maxlen=0)
    known = kinds.of()
    for one in read(progress.part(0.5, 1)):
        yield replace(one, followed=replace(one.followed, kinds=known))
