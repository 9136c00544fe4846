"""The empty scene of one video."""

from collections import deque
from collections.abc import Callable
from typing import Any, Unpack

from labgen_ray.api.keywords import BackgroundKeywords, OnlineKeywords, ReadingKeywords, with_keywords
from labgen_ray.api.plate import Plate
from labgen_ray.core.arrays import Image, is_deep
from labgen_ray.core.frames import of_one_size
from labgen_ray.core.memory import memory_in_use
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import split_off
from labgen_ray.core.tone import BYTES, fit_tone
from labgen_ray.errors import warn_of
from labgen_ray.generation.machine import Budget, recogniser_for
from labgen_ray.generation.online import OnlineSelection
from labgen_ray.generation.options import Options
from labgen_ray.generation.single import find_background, open_for
from labgen_ray.scene.fixes.listed import Fixes
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.video.blanks import LiveBlanks
from labgen_ray.video.given_frames import as_frame
from labgen_ray.video.opening import VideoInput, open_video
from labgen_ray.video.reading import Reading
from labgen_ray.video.users_frames import Frames


@with_keywords
def generate_background(
    video: VideoInput,
    method: str = "auto",
    *,
    progress: Callable[[float], None] | None = None,
    **settings: Unpack[BackgroundKeywords],
) -> Image:
    """The empty scene of a fixed camera's video.

    For each place in the picture, it finds the frames in which nothing covers that place, and blends them.
    It runs on all cores, and gives the same result as the tool and the jobs, with any amount of memory.

    Args:
        video: A path or URL of a video file or of a folder of frames; a list of video files or of pictures;
            an array of shape (frames, H, W) or (frames, H, W, 3); or any iterable of such frames. Pixels are
            uint8, uint16, int16 or floating point, in RGB order.
        method: "auto" needs no tuning. "labgen_p" is the fastest. The manual has more.
        progress: Called with the share of the work that is done, from 0 to 1.
        {settings}

    Returns:
        For 8-bit frames, an (H, W, 3) uint8 RGB picture. Deeper ones keep their type and their units, and
        are (H, W) if grey.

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
    return _plate(video, Options.of(method, **settings), progress, is_read_again=False).picture


@with_keywords
def make_plate(
    video: VideoInput,
    method: str = "auto",
    *,
    progress: Callable[[float], None] | None = None,
    **settings: Unpack[BackgroundKeywords],
) -> Plate:
    """The empty scene as a `Plate`: with its confidence, ready to be fixed by hand and saved with its EXIF.

    Args:
        video: As for `generate_background`.
        method: As for `generate_background`.
        progress: Called with the share of the work that is done, from 0 to 1.
        {settings}

    Example:
        >>> import numpy as np
        >>> frames = np.full((9, 96, 128), 3000, np.uint16)
        >>> frames[:, 40:50, 60:70] = 900  # an animal that never moves
        >>> plate = make_plate(frames)
        >>> int(plate.picture[45, 65]), int(plate.remove((55, 35, 20, 20)).picture[45, 65])
        (900, 3000)
    """
    return _plate(video, Options.of(method, **settings), progress, is_read_again=True)


def _plate(
    video: VideoInput, options: Options, progress: Callable[[float], None] | None, *, is_read_again: bool
) -> Plate:
    budget = Budget.of(options.memory_gb, baseline=memory_in_use())
    opened, budget = open_for(video, options, budget, is_read_again=is_read_again)
    recogniser = recogniser_for(options, budget)
    fixes, retoucher = Fixes(opened), Retoucher(opened, budget.threads, recogniser)
    background = find_background(
        opened, options, budget, Progress(progress) if progress else SILENT, recogniser
    )
    background = fixes.applied_to(background, retoucher)
    warn_of([*options.notes(), *background.notes], depth=3)
    return Plate(background, retoucher)


@with_keywords
def read_video(video: VideoInput, **settings: Unpack[ReadingKeywords]) -> Frames:
    """The frames of a video, of a folder or of a stack, as the methods get them. They are decoded on demand.

    Args:
        video: As for `generate_background`.
        {settings}

    Example:
        >>> import numpy as np
        >>> frames = read_video(np.zeros((10, 48, 64), np.uint16), step=2, scale=0.5)
        >>> np.array(frames).shape, frames.dtype
        ((5, 24, 32), dtype('uint16'))
    """
    return Frames(open_video(video, split_off(Reading, {**settings}), threads=Budget.of(None, 0).threads))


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

    @with_keywords
    def __init__(self, method: str = "labgen_p", **settings: Unpack[OnlineKeywords]) -> None:
        """Memory stays within 8 × `s` bytes per pixel.

        With `max_age`, at most that many of the latest frames count, and at least half as many. That doubles
        the time and the memory.

        Args:
            method: "labgen_p" or "semantic".
            {settings}
        """
        options = Options.of(method, **settings)
        self._selection = OnlineSelection(options, Budget.of(options.memory_gb, baseline=memory_in_use()))
        warn_of(options.notes(), depth=2)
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
