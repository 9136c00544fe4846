"""The paper's online mode (equation 7)."""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from labgen_ray.core.arrays import Image, Plane, Shape
from labgen_ray.core.frames import VERY_SHORT, size_text
from labgen_ray.core.settings import LabgenPSettings, SemanticSettings
from labgen_ray.errors import SettingsError, TooFewFramesError, VideoError
from labgen_ray.generation.machine import Budget, load_method, memory_in_use
from labgen_ray.generation.options import Options
from labgen_ray.selection.motion import MAX_DIFFERENCE, frame_differences
from labgen_ray.selection.samples import Selection, SelectionRecipe
from labgen_ray.selection.strips import cut_strips
from labgen_ray.selection.window import window_radius, window_sums
from labgen_ray.semantics.grid import MAX_SCORE
from labgen_ray.semantics.semantic import DEFAULT_S, DEFAULT_S_SHORT
from labgen_ray.video.blanks import LiveBlanks
from labgen_ray.video.given_frames import as_rgb


class OnlineSelection:
    """Steps 1 to 4 a frame at a time, with the whole picture's state in memory."""

    def __init__(self, options: Options, budget: Budget) -> None:
        settings = options.method
        if not isinstance(settings, LabgenPSettings | SemanticSettings):
            raise SettingsError(
                f"the online mode is for the methods labgen_p and semantic, not {settings.name}"
            )
        if isinstance(settings, SemanticSettings) and settings.priors == "scene":
            raise SettingsError("the online mode needs its priors beforehand: universal ones, or a file")
        self._settings, self._budget = settings, budget
        self._method, self._segmenter = load_method(options, budget)
        self._max_score = MAX_SCORE if self._method.priors else MAX_DIFFERENCE
        self._latest: list[Image] = []
        self._max_age = options.max_age
        self._selections: deque[Selection] = deque(maxlen=2)
        self._count = 0

    def forget(self) -> None:
        self._selections.clear()
        self._latest, self._count = [], 0

    def follow(self, frames: Iterable[Image]) -> Iterator[Image]:
        """Take the frames in, and yield each that has a motion score once it counts."""
        if isinstance(self._settings, SemanticSettings) and self._method.priors:
            scored = self._segmenter.motion_scores(
                self._noted(frames), self._method.priors, self._settings.score
            )
        else:
            scored = frame_differences(chain(self._latest, self._noted(frames)))
        for frame, scores in scored:
            # What a selection has dropped cannot come back when its betters expire. So two take turns.
            if not self._selections:
                self._selections.append(self._start(scores.shape))
            elif self._max_age and self._count % (self._max_age // 2) == 0:
                self._selections.append(self._selections[-1].emptied())
            for selection in self._selections:
                selection.add([frame], [scores])
            self._scores: Plane = scores
            self._count += 1
            yield frame

    def background(self) -> Image:
        if not self._selections:
            raise TooFewFramesError("there is no background yet: labgen_p needs two frames, and semantic one")
        default = DEFAULT_S_SHORT if self._count <= VERY_SHORT else DEFAULT_S
        return np.ascontiguousarray(self._selections[0].median(self._settings.s or default))

    def motion(self) -> tuple[Plane, Plane]:
        """The latest frame's motion scores, from 0 to 1, and their sums over the window."""
        scores = self._scores / self._max_score
        return scores, window_sums(scores, self._settings.n)

    def _noted(self, frames: Iterable[Image]) -> Iterator[Image]:
        for frame in frames:
            self._latest = [frame]
            yield frame

    def _start(self, shape: Shape) -> Selection:
        self._budget.check(shape)
        radius = window_radius(shape, self._settings.n)
        recipe = SelectionRecipe(self._settings.s or DEFAULT_S, radius, self._max_score, expected_frames=0)
        needed, left = (
            (1 + bool(self._max_age)) * recipe.s * recipe.bytes_per_slot * shape[0] * shape[1],
            self._budget.for_tiles(shape),
        )
        if needed > left:
            raise SettingsError(
                f"the online mode needs {needed / 1e9:.2f} GB for S={recipe.s} at {size_text(shape)}, but "
                f"{left / 1e9:.2f} GB is left: lower S, scale the frames down, or allow more memory"
            )
        return recipe.build(cut_strips(shape, 1, radius)[0])


class OnlineBackground:
    """Takes frames one at a time, and gives the current background on demand.

    That background is what `generate_background` gives for the frames so far. `method` is "labgen_p" or
    "semantic", and the keywords are that function's. Memory stays at 8 × `s` bytes per pixel.

    With `max_age`, only the latest frames count: at most that many, and at least half as many. That doubles
    the time and the memory.
    """

    def __init__(
        self,
        method: str = "labgen_p",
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
        memory_gb: float | None = None,
        max_age: int | None = None,
    ) -> None:
        network = {
            "segmenter": segmenter,
            "model": model,
            "labels": labels,
            "float32": float32,
            "device": device,
        }
        options = Options.of(
            method, n=n, s=s, score=score, priors=priors, memory_gb=memory_gb, max_age=max_age, **network
        )
        self._selection = OnlineSelection(options, Budget.of(options.memory_gb, baseline=memory_in_use()))
        self._blanks = LiveBlanks()
        self._shape: tuple[int, ...] = ()

    def add(self, frame: Any) -> None:
        """Take an 8-bit RGB or grey frame. One that is refused changes nothing."""
        pixels = as_rgb(frame, "the frame")
        if pixels.dtype != np.uint8:
            raise VideoError("the online mode takes 8-bit frames: one frame cannot show a video's depth")
        if self._shape and pixels.shape != self._shape:
            raise VideoError(
                f"the frame is {size_text(pixels.shape)}, but earlier frames are {size_text(self._shape)}"
            )
        self._shape = pixels.shape
        if self._blanks.ends_a_lead_in(pixels):
            self._selection.forget()
        if self._blanks.counts(pixels):
            deque(self._selection.follow([pixels]), maxlen=0)

    def background(self) -> Image:
        """(height, width, 3) uint8 RGB."""
        return self._selection.background()
