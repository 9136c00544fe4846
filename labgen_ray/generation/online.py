"""The paper's online mode (equation 7)."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import cast

import numpy as np

from labgen_ray.core.arrays import Image, Pixel, Plane, Shape
from labgen_ray.core.frames import VERY_SHORT
from labgen_ray.core.memory import memory_in_use
from labgen_ray.core.tone import Viewer
from labgen_ray.errors import SettingsError, TooFewFramesError
from labgen_ray.generation.machine import Budget, load_method
from labgen_ray.generation.options import Options
from labgen_ray.methods import names_where
from labgen_ray.methods.base import PixelMethod
from labgen_ray.selection.samples import Selection, SelectionRecipe
from labgen_ray.selection.strips import cut_strips
from labgen_ray.selection.window import window_radius, window_sums


class OnlineSelection:
    """Steps 1 to 4 a frame at a time, with the whole picture's state in memory."""

    def __init__(self, options: Options, budget: Budget) -> None:
        if not options.method.runs_online:
            able = names_where(lambda kind: kind.runs_online)
            raise SettingsError(
                f"the online mode is for the methods {' and '.join(able)}, not {options.method.name}"
            )
        if options.method.needs_labels:
            raise SettingsError("the online mode needs its priors beforehand: universal ones, or a file")
        method, self._segmenter = load_method(options, budget)
        self._method, self._budget = cast(PixelMethod, method), budget.beside(method.running_bytes)
        self._held_before = memory_in_use()
        self._latest: list[Image] = []
        self._max_age = options.max_age
        self._selections: deque[Selection] = deque(maxlen=2)
        self._count = 0

    def forget(self) -> None:
        self._selections.clear()
        self._latest, self._count = [], 0

    def follow(self, frames: Iterable[Image], view: Viewer = np.asarray) -> Iterator[Image]:
        """Take the frames in, and yield each that has a motion score once it counts."""
        motion = self._method.live_motion(self._noted(frames), self._latest, self._segmenter, view)
        self._max_score = motion.max_score
        for frame, scores in motion.read():
            # What a selection has dropped cannot come back when its betters expire. So two take turns.
            if not self._selections:
                self._selections.append(self._start(scores.shape, Pixel.of(frame)))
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
        s = self._method.samples(very_short=self._count <= VERY_SHORT)
        return np.ascontiguousarray(self._selections[0].median(s))

    def motion(self) -> tuple[Plane, Plane]:
        """The latest frame's motion scores, from 0 to 1, and their sums over the window."""
        scores = self._scores / self._max_score
        return scores, window_sums(scores, self._method.n)

    def _noted(self, frames: Iterable[Image]) -> Iterator[Image]:
        for frame in frames:
            self._latest = [frame]
            yield frame

    def _start(self, shape: Shape, pixel: Pixel) -> Selection:
        radius = window_radius(shape, self._method.n)
        s = max(self._method.samples(very_short=short) for short in (False, True))
        recipe = SelectionRecipe(s, radius, self._max_score, expected_frames=0, pixel=pixel)
        needed = (1 + bool(self._max_age)) * recipe.s * recipe.bytes_per_slot * shape[0] * shape[1]
        # The frames that are on their way by now are in the budget already.
        budget = self._budget.beside(self._held_before - memory_in_use())
        budget.check(shape, needed, f"lower S from {recipe.s}, or make the frames smaller")
        return recipe.build(cut_strips(shape, 1, radius)[0])
