"""What users import."""

import warnings
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from labgen_ray.core.arrays import Image, is_deep
from labgen_ray.core.frames import of_one_size
from labgen_ray.core.memory import memory_in_use
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import split_off
from labgen_ray.core.tone import BYTES, fit_tone
from labgen_ray.datasets.claims import Claims
from labgen_ray.errors import LabgenWarning
from labgen_ray.generation.machine import Budget
from labgen_ray.generation.online import OnlineSelection
from labgen_ray.generation.options import KEYWORDS, Options, keywords_of, with_keywords
from labgen_ray.generation.single import find_background, open_for
from labgen_ray.methods import METHODS
from labgen_ray.motion.detector import Detector
from labgen_ray.motion.events import Event
from labgen_ray.motion.moments import Moment
from labgen_ray.motion.saving import Outputs
from labgen_ray.motion.settings import MotionFiles, MotionSettings
from labgen_ray.selection.tiles import TilePool
from labgen_ray.video.blanks import LiveBlanks
from labgen_ray.video.given_frames import as_frame
from labgen_ray.video.opened import OpenVideo
from labgen_ray.video.opening import VideoInput

_SHARED = KEYWORDS["method"] | KEYWORDS["network"] | KEYWORDS["memory"]
_MOTION = keywords_of(MotionSettings) | KEYWORDS["input"] | {"memory_gb": KEYWORDS["memory"]["memory_gb"]}
_ONLINE_METHODS = [kind for kind in METHODS.values() if kind.runs_online]
_OFFLINE_ONLY = KEYWORDS["method"].keys() - {key for kind in _ONLINE_METHODS for key in kind.model_fields}


@with_keywords({key: one for key, one in (_SHARED | KEYWORDS["input"]).items() if key != "max_age"})
def generate_background(
    video: VideoInput,
    method: str = "auto",
    *,
    progress: Callable[[float], None] | None = None,
    **settings: Any,
) -> Image:
    """The empty scene of a fixed camera's video.

    For each place in the picture, it finds the frames in which nothing covers that place, and blends them.
    It runs on all cores, and gives the same result as the tool and the jobs, with any amount of memory.

    Args:
        video: A path or URL of a video file or of a folder of frames; a list of video files or of pictures;
            an array of shape (frames, H, W) or (frames, H, W, 3); or any iterable of such frames. Pixels are
            uint8 or uint16, in RGB order.
        method: "auto" needs no tuning. "labgen_p" is the fastest. The manual has more.
        progress: Called with the share of the work that is done, from 0 to 1.
        {settings}

    Returns:
        An (H, W, 3) uint8 RGB picture.

    Raises:
        LabgenError: The video or a setting cannot be used.

    Warns:
        LabgenWarning: Some frames were damaged or blank, and were left out.

    Example:
        >>> import numpy as np
        >>> scene = np.random.default_rng(0).integers(0, 200, (48, 64, 3), np.uint8)
        >>> frames = np.array([scene] * 12)
        >>> for t, frame in enumerate(frames):
        ...     frame[20:28, 5 * t : 5 * t + 8] = 255  # a square walks past
        >>> np.array_equal(generate_background(frames, "labgen_p", s=3), scene)
        True
    """
    options = Options.of(method, **settings)
    budget = Budget.of(options.memory_gb, baseline=memory_in_use())
    opened = open_for(video, options, budget)
    background = find_background(opened, options, budget, Progress(progress) if progress else SILENT)
    for note in background.notes:
        warnings.warn(note, LabgenWarning, stacklevel=3)
    return background.picture


@with_keywords(_MOTION)
def detect_motion(
    video: VideoInput, *, progress: Callable[[float], None] | None = None, **settings: Any
) -> Iterator[Moment]:
    """What moved in a fixed camera's video, frame by frame.

    It first finds the empty scene in a sample of the video. Shake, changes of lighting, leaves, water and
    shadows are not objects, and someone who stands still is one. Memory does not grow with the length.

    Args:
        video: As for `generate_background`.
        progress: Called with the share of the frames that are done, from 0 to 1.
        {settings}

    Yields:
        For each frame: its `frame` number, `time`, `picture`, `mask` and `objects`, and on demand the picture
        without them, `erased()`, or them alone, `matte()`. Track numbers can swap when objects touch.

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
    looking = split_off(MotionSettings, settings)
    return _moments(*_open(video, settings), looking, progress)


@with_keywords(keywords_of(MotionFiles) | _MOTION)
def save_motion(
    video: VideoInput, *, progress: Callable[[float], None] | None = None, **settings: Any
) -> list[Event]:
    """Write any of the masks, the tables, the erased video and the cut-outs, in one pass, as `labgen` does.

    Args:
        video: As for `generate_background`.
        progress: Called with the share of the frames that are done, from 0 to 1.
        {settings}

    Returns:
        The spells of motion, as the rows of `events`.
    """
    files, looking = split_off(MotionFiles, settings), split_off(MotionSettings, settings)
    opened, budget = _open(video, settings)
    outputs = Outputs.claim(files, Claims(opened, [looking.background, looking.region]))
    return outputs.save(_moments(opened, budget, looking, progress), opened)


def _open(video: VideoInput, settings: dict[str, Any]) -> tuple[OpenVideo, Budget]:
    options = Options.of("auto", **settings)
    budget = Budget.of(options.memory_gb, baseline=memory_in_use())
    return open_for(video, options, budget), budget


def _moments(
    video: OpenVideo, budget: Budget, looking: MotionSettings, progress: Callable[[float], None] | None
) -> Iterator[Moment]:
    detector, shape = Detector(video, looking), video.whole_shape()
    budget.check(shape, detector.bytes_needed)

    def moments() -> Iterator[Moment]:
        tiles = TilePool(memory=lambda: budget.for_tiles(shape))
        yield from detector.moments(tiles, budget.threads, Progress(progress) if progress else SILENT)
        for note in video.notes() + detector.notes:
            warnings.warn(note, LabgenWarning, stacklevel=2)

    return moments()


class OnlineBackground:
    """Takes frames one at a time, and gives the current background on demand.

    That background is what `generate_background` gives for the frames so far.

    Example:
        >>> import numpy as np
        >>> scene = np.random.default_rng(0).integers(0, 200, (48, 64, 3), np.uint8)
        >>> online = OnlineBackground("labgen_p", s=3)
        >>> for frame in (255 - scene, scene, scene, scene):
        ...     online.add(frame)
        >>> np.array_equal(online.background(), scene)
        True
    """

    @with_keywords({key: one for key, one in _SHARED.items() if key not in _OFFLINE_ONLY})
    def __init__(self, method: str = "labgen_p", **settings: Any) -> None:
        """Memory stays within 8 × `s` bytes per pixel.

        With `max_age`, at most that many of the latest frames count, and at least half as many. That doubles
        the time and the memory.

        Args:
            method: "labgen_p" or "semantic".
            {settings}
        """
        options = Options.of(method, **settings)
        self._selection = OnlineSelection(options, Budget.of(options.memory_gb, baseline=memory_in_use()))
        self._blanks = LiveBlanks()
        self._latest: list[Image] = []
        self._tone = BYTES

    def add(self, frame: Any) -> None:
        """Take a frame of shape (H, W) or (H, W, 3), as RGB. One that is refused changes nothing."""
        pixels = as_frame(frame, "the frame").copy()
        deque(of_one_size((("the frame", one) for one in (*self._latest, pixels)), ""), maxlen=0)
        self._latest = [pixels]
        if is_deep(pixels) and (self._tone is BYTES or self._tone.mostly_clips(pixels)):
            self._tone = fit_tone([pixels])
        if self._blanks.ends_a_lead_in(view := self._tone.view(pixels)):
            self._selection.forget()
        if self._blanks.counts(view):
            deque(self._selection.follow([pixels], self._tone.view), maxlen=0)

    def background(self) -> Image:
        """The picture so far, of the frames' type. "labgen_p" needs two frames first."""
        return self._selection.background()
