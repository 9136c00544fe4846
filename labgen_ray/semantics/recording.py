"""Motion scores that can be read again without running the network again."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from labgen_ray.core.arrays import Array, Image, Plane, shape_of
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.spool import Spool
from labgen_ray.selection.motion import Motion
from labgen_ray.semantics.grid import MAX_SCORE, to_pixels
from labgen_ray.semantics.segmenter import Question, Segmenter


@dataclass(frozen=True)
class RecordedScores:
    """The first reading answers all the questions, and keeps the network's coarse grids up to `max_bytes`."""

    frames: FrameSource
    segmenter: Segmenter
    questions: Sequence[Question]
    spool: Spool
    max_bytes: float = math.inf

    def motion(self, question: int = 0) -> Motion:
        return Motion(partial(self._read, question), MAX_SCORE)

    def _read(self, question: int) -> Iterator[tuple[Image, Plane]]:
        for frame, grids in self._grids():
            yield frame, to_pixels(grids[question], shape_of(frame), self.segmenter.settings)

    def _grids(self) -> Iterator[tuple[Image, Array]]:
        frames = iter(self.frames)
        for index, frame in zip(range(len(self.spool)), frames, strict=False):
            yield frame, self.spool[index]
        for frame, grids in self.segmenter.score_grids(frames, self.questions, self.frames.view):
            if len(self.spool) * grids.nbytes < self.max_bytes:
                self.spool.append(grids)
            yield frame, grids
