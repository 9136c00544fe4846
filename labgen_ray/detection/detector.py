"""The detector over a whole video: its scene is fitted, and then each frame is read once."""

import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import chain, groupby, islice, repeat
from typing import Any

import numpy as np

from labgen_ray.core.arrays import EIGHT_BITS, Image, Pixel, is_deep, negative, to_keep
from labgen_ray.core.frames import ArrayFrames, FrameSource, Shot, Viewed
from labgen_ray.core.hosts import in_parallel
from labgen_ray.core.pictures import stretch
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.tone import BYTES, FULL_RANGE, rendering_tone
from labgen_ray.datasets.ground import Ground
from labgen_ray.detection.counted import with_animals
from labgen_ray.detection.erasing import Eraser, People
from labgen_ray.detection.frame import Detection, RegionOfInterest, by_network, by_threshold, unjudged
from labgen_ray.detection.kinds import Kinds
from labgen_ray.detection.moments import Moment, moments_of
from labgen_ray.detection.outlining import Outliner
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.detection.stretches import by_stretch
from labgen_ray.errors import ModelError, SettingsError
from labgen_ray.scene import SURVEY_BYTES
from labgen_ray.scene.fixes.listed import Fixes
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scene.lightings import check_view
from labgen_ray.scene.model import Scene, listed, with_leftover_notes
from labgen_ray.scene.pipeline import auto
from labgen_ray.scene.reference import MatchedFrame
from labgen_ray.scene.sample import EXAMPLES, example_bytes, finest
from labgen_ray.scene.survey import Survey, survey_video
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.recogniser import LOOKING_BYTES, Recogniser
from labgen_ray.semantics.settings import Kind
from labgen_ray.tracking.corrections import corrected
from labgen_ray.tracking.doubts import count_notes
from labgen_ray.tracking.following import Following
from labgen_ray.tracking.paths import ROWS
from labgen_ray.tracking.tracks import Ledger, Tracks
from labgen_ray.video.blanks import WithoutBlanks, colour_of
from labgen_ray.video.opened import OpenVideo

CHEAP_PIXELS = 1_000_000
"""Of larger frames, a sample for a picture would cost as much to decode as the video. So it takes fewer."""
LEAST_OTHER_VIEW = 4
"""Frames in a row. A jolt, a flash or something close blots the scene out for fewer."""
MOVING_ONLY = (
    "\nName a local copy with --recogniser, or erase only what moves with --moving-only. In Python and in "
    "jobs, those are recogniser and moving_only."
)
PICTURES = ("background", "region", "arenas")
type Rule = Callable[[Shot, RegionOfInterest | None], Detection]


class Detector:
    """It reads the pictures that the settings name at once, so that a bad one is refused before any work."""

    def __init__(
        self,
        video: OpenVideo,
        settings: MotionSettings,
        pictures: Mapping[str, Any] = {},
        *,
        recogniser: Recogniser | None = None,
        seeks_people: bool = False,
    ) -> None:
        """`pictures` can hold the background, the region and the arenas as arrays, in place of their files.

        The `recogniser` gives kinds, and if it `seeks_people`, finds those whom erasing must not leave.
        """
        settings = video.setup.beneath(settings)
        self._video, self._settings, self._frames = video, settings, WithoutBlanks(Viewed(video))
        background, region, arenas = (pictures.get(key, getattr(settings, key)) for key in PICTURES)
        self._given = None if background is None else _read_background(background, video)
        self.ground, self._recogniser = Ground.of(video, region, arenas), recogniser
        self._region = None if self.ground.inside is None else RegionOfInterest(self.ground.inside)
        self.notes: list[str] = []
        self._following: Following | None = None
        self.kinds = (
            Kinds(_loaded(recogniser, "telling kinds apart", None), settings.only)
            if settings.needs_kinds
            else None
        )
        self._seeker = _loaded(recogniser, "erasing", "person", MOVING_ONLY) if seeks_people else None

    @property
    def bytes_needed(self) -> float:
        looking = LOOKING_BYTES * bool(self.kinds or self._seeker)
        if self._settings.threshold is not None and not self._seeker:
            return looking + SURVEY_BYTES * (self._given is None)
        return looking + SURVEY_BYTES + 2 * example_bytes(self._video.shape(), self._video.estimate_length())

    def moments(
        self,
        tiles: TilePool,
        threads: int,
        progress: Progress = SILENT,
        *,
        scene: Scene | None = None,
        with_objects: bool = True,
        erases: bool = False,
        share: Callable[[Iterable[Shot]], Iterable[Shot]] = iter,
    ) -> Iterator[Moment]:
        """Against the user's picture, or the `scene`, or else its own. All frames pass through `share`.

        If it `erases`, the caller takes every erased picture, and a run that leaves someone ends in an error.
        """
        video, settings, is_own = self._video, self._settings, scene is None
        scene = self._shown(scene, tiles)
        notes, leftovers = scene.notes, [*scene.leftovers, *scene.people]
        if settings.threshold is None:
            scene = replace(scene, survey=(survey := scene.survey or self._survey(tiles.cores)))
            if self._given is not None:
                check_view(self._given, survey)
            del survey
        outliner = Outliner(settings.min_area * video.reading.scale**2, self.ground.arenas)
        rule, rules = self._rules(scene, tiles)
        if settings.count and with_objects:
            examples = [stretch(one, video.shape()) for one in self._examples(scene.survey)]
            detections = [rule(Shot(one, 0), self._region) for one in examples]
            own = scene.picture if self._given is None else None
            outliner, picture, stills = with_animals(outliner, detections, settings.count, own)
            if picture is not None:
                rule, rules = self._rules(scene := replace(scene, picture=picture), tiles)
            if stills:
                boxes = video.framing().boxes_to_input(np.array([one.box for one in stills])).tolist()
                self.notes.append(
                    f"what rests at {listed(boxes, 20)} looks like the others, and is taken for an animal"
                )
            del examples, detections
        eraser = self._eraser(scene, tiles.cores) if erases else Eraser(self._examples(None), video.shape())
        if with_objects:
            self._following = Following(video.framing(), self.ground.names, settings.count, outliner.build)
        del scene
        calls = map(
            partial(self._call_for, outliner if with_objects else None),
            share(Viewed(video).shots()),
            rules,
            strict=False,
        )
        found = self._without_other_views(in_parallel(operator.call, calls, threads))
        yield from moments_of(progress.track(found, video.estimate_length()), self._following, eraser)
        self.notes += eraser.finish()
        leftovers = [box for box in leftovers if not eraser.has_filled_in(box)]
        self.notes += with_leftover_notes(notes, leftovers) * is_own
        self.notes += ["what is left in the scene is not found, nor erased"] * bool(leftovers)

    def tracks(self, moments: Iterable[Moment], ledger: Ledger) -> Tracks:
        """Once all moments have passed: joined over the whole video, corrected, and with their kinds."""
        video = self._video
        for one in self.kinds.learn(moments) if self.kinds else moments:
            ledger.add(one.frame, one.time, one.followed.bodies, one.followed.blobs)
        if self._following is None:
            return Tracks(np.zeros(0, ROWS), np.zeros(0), np.zeros(0))
        tracks = ledger.tracks(self._following, video.shape())
        tracks, notes = corrected(tracks, video.setup.corrections)
        self.notes += notes + count_notes(tracks)
        return self.kinds.given_to(tracks, ledger.bodies["track"]) if self.kinds else tracks

    def _rules(self, scene: Scene, tiles: TilePool) -> tuple[Rule, Iterable[Rule]]:
        """For the video as a whole, and for each frame."""
        if (threshold := self._settings.threshold) is not None:
            return (rule := partial(by_threshold, scene.picture, threshold)), repeat(rule)
        assert scene.survey
        span = self._settings.settle * self._video.rate()
        # A counted animal must not become part of the scene, however long it sleeps.
        is_final = bool(self._settings.count) and "settle" not in self._settings.model_fields_set
        overall, stretches = by_stretch(scene, scene.survey, self._frames, span, tiles, is_final=is_final)
        return partial(by_network, overall), (partial(by_network, one) for one in stretches)

    def _eraser(self, scene: Scene, threads: int) -> Eraser:
        people = None
        if self._seeker:
            # The examples are at hand, where seeking other frames could take longer than all else.
            survey = scene.survey if scene.survey and scene.survey.sample.examples else self._survey(threads)
            examples = {survey.sample.places[index]: one for index, one in survey.sample.examples.items()}
            survey = replace(survey, frames=[one for one in survey.frames if one.place in examples])
            retoucher = Retoucher(self._video, threads, self._seeker, examples=examples)
            people = People(Scene(scene.picture, survey=survey), retoucher, self._region)
        return Eraser(self._examples(scene.survey), self._video.shape(), people)

    def _examples(self, survey: Survey | None) -> Iterator[Image]:
        """Read on demand, unless the survey has them."""
        kept = [*survey.sample.examples.values()][::2] if survey else []
        yield from kept or map(finest, self._frames.sample(EXAMPLES // 2))

    def _shown(self, scene: Scene | None, tiles: TilePool) -> Scene:
        """In 8 bits, as people see it."""
        if self._given is not None:
            return Scene(self._given)
        if not scene and self._video.setup.fixes:
            assert self._recogniser
            fixes, retoucher = Fixes(self._video), Retoucher(self._video, tiles.cores, self._recogniser, True)
            scene = fixes.applied_to(auto(WithoutBlanks(self._video), tiles, for_motion=True), retoucher)
        if scene:
            fitted = None if scene.fitted is None else self._video.shown(scene.fitted)
            return replace(scene, picture=self._video.shown(scene.picture), fitted=fitted)
        by_rule = self._settings.threshold is not None
        scene = auto(self._frames if by_rule else self._sampled(), tiles, for_motion=not by_rule)
        zoom = round(self._video.shape()[0] / len(scene.picture))
        boxes = ((zoom * x, zoom * y, zoom * w, zoom * h) for x, y, w, h in scene.leftovers)
        return replace(scene, leftovers=tuple(boxes))

    def _survey(self, threads: int) -> Survey:
        return survey_video(self._sampled(), threads, for_motion=True)

    def _sampled(self) -> FrameSource:
        if math.prod(self._video.shape()) <= CHEAP_PIXELS:
            return self._frames
        return ArrayFrames([to_keep(finest(frame)) for frame in self._frames.sample(EXAMPLES)])

    def _call_for(self, outliner: Outliner | None, shot: Shot, rule: Rule) -> Callable[[], Detection]:
        def judged() -> Detection:
            detection = rule(shot, self._region)
            return replace(detection, blobs=outliner(detection)) if outliner else detection

        if self._frames.counts(shot.pixels):
            return judged
        return partial(unjudged, shot, np.full_like(shot.pixels, colour_of(shot.pixels)))

    def _without_other_views(self, detections: Iterable[Detection]) -> Iterator[Detection]:
        count, first, last = 0, math.inf, 0.0
        for is_unfamiliar, run in groupby(detections, lambda one: one.is_unfamiliar):
            early = list(islice(run, LEAST_OTHER_VIEW if is_unfamiliar else 0))
            is_another_view = len(early) == LEAST_OTHER_VIEW
            for one in chain(early, run):
                if not (is_another_view and isinstance(one.scene, MatchedFrame)):
                    yield one
                    continue
                count, first = count + 1, min(first, last := one.shot.played or 0)
                # The pose and the light that were found mean nothing.
                yield unjudged(one.shot, one.scene.reference.levels[0], self._region)
        if count:
            self.notes.append(
                f"the camera shows another view, or is covered, in {count} frames from {first:.1f} s to "
                f"{last:.1f} s: they have no objects, and are erased whole"
            )


def _loaded(recogniser: Recogniser | None, purpose: str, kind: Kind | None, advice: str = "") -> Recogniser:
    assert recogniser
    try:
        recogniser.load(kind)
    except ModelError as error:
        raise ModelError(f"{purpose} needs the recogniser: {error}{advice}") from error
    return recogniser


def _read_background(given: Any, video: OpenVideo) -> Image:
    name = given if isinstance(given, str) else "the background"
    picture = video.picture(given, name)
    if is_deep(picture) and video.pixel() != EIGHT_BITS:
        return video.shown(picture)
    # Only a full range has a meaning in both depths.
    if (rendering_tone([picture]) if is_deep(picture) else video.tone) not in (BYTES, FULL_RANGE):
        raise SettingsError(
            f"{name} holds {Pixel.of(picture)}, but the frames {video.pixel()}: save it like them"
        )
    return negative(FULL_RANGE.view(picture)) if video.is_inverted() else FULL_RANGE.view(picture)
