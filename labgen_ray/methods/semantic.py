"""LaBGen-P-Semantic (Laugraud, Piérard and Van Droogenbroeck, 2018)."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from labgen_ray.core.settings import SampleCount, Text, checked, setting
from labgen_ray.errors import VideoError
from labgen_ray.methods.base import MAX_RECORDED_BYTES, SAMPLES, PixelMethod, Workbench
from labgen_ray.scene.model import Scene
from labgen_ray.semantics.settings import Score

if TYPE_CHECKING:
    from labgen_ray.core.arrays import Image
    from labgen_ray.core.frames import Subject
    from labgen_ray.core.tone import Viewer
    from labgen_ray.selection.motion import Motion
    from labgen_ray.semantics.priors import Priors
    from labgen_ray.semantics.segmenter import Question, Segmenter


DEFAULT_S, DEFAULT_S_SHORT = 90, 4
"""Equation 27."""


Probability = Annotated[float, Field(ge=0, le=1)]


def _parsed(priors: Any) -> Any:
    return json.loads(priors) if isinstance(priors, str) and priors.startswith("{") else priors


class Semantic(PixelMethod):
    """LaBGen-P with, as its motion score, a network's probability that a pixel shows foreground.

    The score comes from one frame alone, so the first frame counts and a person who stands still is seen.
    """

    name: str = "semantic"
    s: SampleCount | None = setting(
        None, f"{SAMPLES}; {DEFAULT_S} if not given, or {DEFAULT_S_SHORT} for a very short video"
    )
    s_short: SampleCount | None = setting(None, "S for a very short video, one of up to 20 frames", "S")
    score: Score = setting("cv", "weigh all classes (cv), or take the most probable (mp)")
    priors: Annotated[Text | dict[str, Probability], BeforeValidator(_parsed)] = setting(
        "universal", "how likely each class is to be foreground: universal, scene, a file, or JSON by class"
    )
    needs_network = runs_online = True
    running_bytes = 350 * 10**6  # the network's activations, and the frames that wait for it

    def generate(self, subject: Subject, bench: Workbench) -> Scene:
        from labgen_ray.core.frames import is_very_short
        from labgen_ray.selection.labgen_p import select_background

        frames, share = subject.frames, 0.7 * self.needs_labels
        priors = self._priors_for(subject, replace(bench, progress=bench.progress.part(0, share)))
        s, progress = self.samples(very_short=is_very_short(frames)), bench.progress.part(share, 1)
        with self.with_priors(priors).motion(subject, bench) as motion:
            picture = select_background(frames, motion, bench.tiles, n=self.n, s=s, progress=progress)
        return Scene(picture, priors=priors)

    @contextmanager
    def motion(self, subject: Subject, bench: Workbench) -> Iterator[Motion]:
        from labgen_ray.core.spool import Spool
        from labgen_ray.semantics.recording import RecordedScores

        question = self.question(self._priors_for(subject, bench))
        with Spool() as spool:  # for strips that take turns
            yield RecordedScores(
                subject.frames, bench.segmenter, [question], spool, MAX_RECORDED_BYTES
            ).motion()

    def _priors_for(self, subject: Subject, bench: Workbench) -> Priors:
        from labgen_ray.semantics.estimation import scene_priors

        if self._priors:
            return self._priors
        if not (labelled := subject.labelled()):
            raise VideoError("method.priors=scene needs motion labels, and this video has none")
        return scene_priors(labelled, bench.segmenter, bench.progress)

    def samples(self, *, very_short: bool) -> int:
        return (self.s_short or self.s or DEFAULT_S_SHORT) if very_short else (self.s or DEFAULT_S)

    def live_motion(
        self, frames: Iterable[Image], before: Sequence[Image], segmenter: Segmenter, view: Viewer
    ) -> Motion:
        from labgen_ray.selection.motion import Motion
        from labgen_ray.semantics.grid import MAX_SCORE

        assert self._priors
        return Motion(partial(segmenter.motion_scores, frames, self._priors, self.score, view), MAX_SCORE)

    def read_priors(self, segmenter: str) -> Priors | None:
        from labgen_ray.semantics.priors_file import read_priors, stated_priors, universal_priors
        from labgen_ray.storage.location import Location

        if self.needs_labels:
            return None
        if isinstance(self.priors, dict):
            return stated_priors(self.priors)
        return (
            universal_priors(segmenter)
            if self.priors == "universal"
            else read_priors(Location.parse(self.priors))
        )

    def question(self, priors: Priors) -> Question:
        return priors, self.score

    @property
    def needs_labels(self) -> bool:
        return self.priors == "scene"

    @classmethod
    def variants(cls, given: Mapping[str, Any], universal_priors: str) -> Sequence[PixelMethod]:
        scores = [given["score"]] if "score" in given else get_args(Score)
        kinds = [given["priors"]] if "priors" in given else ["universal", "scene"]
        sources = [universal_priors if kind == "universal" else kind for kind in kinds]
        return [checked(cls, {"score": score, "priors": priors}) for score in scores for priors in sources]

    @property
    def variant(self) -> str:
        return f"{self.score.upper()}+{'S' if self.needs_labels else 'U'}"
