"""One video's background from the settings: the same function in-process and on a Ray worker."""

from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, replace

from labgen_ray.core.arrays import Image, Plane
from labgen_ray.core.digest import digest
from labgen_ray.core.frames import FrameSource
from labgen_ray.core.plugins import load_class, source_stamp
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import (
    AutoSettings,
    CustomSettings,
    LabgenPSettings,
    MedianSettings,
    MethodSettings,
    SemanticSettings,
)
from labgen_ray.datasets.video import Material, Video, plain_name
from labgen_ray.errors import PriorsError, SettingsError, VideoError
from labgen_ray.methods.auto.pipeline import auto
from labgen_ray.methods.own_motion import custom_motion
from labgen_ray.selection.labgen_p import select_background
from labgen_ray.selection.motion import Motion, difference_motion
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.estimation import scene_priors
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.semantic import semantic
from labgen_ray.semantics.settings import SegmenterSettings
from labgen_ray.storage.location import Location
from labgen_ray.video.blanks import WithoutBlanks


@dataclass(frozen=True)
class Workbench:
    """What a video is worked on with."""

    segmenter: Segmenter
    tiles: TilePool
    progress: Progress = SILENT


@dataclass(frozen=True)
class Background:
    picture: Image
    confidence: Plane | None = None
    priors: Priors | None = None
    """Those that `semantic` used."""
    notes: tuple[str, ...] = ()
    """What did not go into it."""


@dataclass(frozen=True)
class Method:
    """A method's settings, with the priors that they name already read."""

    settings: MethodSettings
    priors: Priors | None = None

    @classmethod
    def load(cls, settings: MethodSettings, segmenter: SegmenterSettings) -> "Method":
        if isinstance(settings, CustomSettings):
            _check_detector(settings)
        if not isinstance(settings, AutoSettings | SemanticSettings):
            return cls(settings)
        from labgen_ray.semantics.priors_file import read_priors, universal_priors

        if isinstance(settings, AutoSettings) or settings.priors == "universal":
            return cls(settings, universal_priors(segmenter.name))
        return cls(
            settings, None if settings.priors == "scene" else read_priors(Location.parse(settings.priors))
        )

    @property
    def needs_network(self) -> bool:
        return isinstance(self.settings, AutoSettings | SemanticSettings)

    def network(self, segmenter: SegmenterSettings) -> SegmenterSettings:
        """`auto` keeps to float32: it shows the network few frames, and rounding can tip its close calls."""
        is_auto = isinstance(self.settings, AutoSettings)
        return segmenter.model_copy(update={"float32": True}) if is_auto else segmenter

    def matched_to(self, classes: Classes) -> "Method":
        """An error if the priors are for other classes, except for `auto`, which can do without them."""
        try:
            return replace(self, priors=self.priors and self.priors.matched_to(classes))
        except PriorsError:
            if isinstance(self.settings, AutoSettings):
                return Method(self.settings)
            raise

    def trained_on(self, video: Video) -> bool:
        """Whether the video's own labels went into the priors."""
        if self.priors is None:
            return isinstance(self.settings, SemanticSettings)
        if not self.priors.videos:  # the paper's, from videos of these two datasets that it does not name
            return video.dataset in ("sbi", "sbmnet")
        return plain_name(video.name) in {plain_name(name.rpartition("/")[2]) for name in self.priors.videos}

    def stamp(self, segmenter: SegmenterSettings) -> str:
        """Changes when the settings, the priors or the network do."""
        facts: list[object] = [self.settings.model_dump()]
        if isinstance(self.settings, AutoSettings):  # which has no choice of precision
            segmenter = segmenter.model_copy(update={"float32": False})
        if self.needs_network:
            facts.append(network_stamp(segmenter))
        if priors := self.priors:
            facts += [
                array.tobytes() for array in (priors.cv, priors.mp, priors.vocabulary) if array is not None
            ]
        return digest(facts)

    def motion_stamp(self, video: Video) -> str:
        """Changes when a user's detector, or its maps of this video, do."""
        if not isinstance(self.settings, CustomSettings):
            return ""
        with self.motion(video.footage.frames(), video.key) as motion:
            return motion.stamp

    def motion(self, frames: FrameSource, key: str) -> AbstractContextManager[Motion]:
        """For the methods without a network. `key` finds the video's saved maps."""
        if isinstance(self.settings, CustomSettings):
            return custom_motion(self.settings, frames, key)
        return nullcontext(difference_motion(frames))

    def run(self, footage: Material, bench: Workbench, key: str = "") -> Background:
        frames = WithoutBlanks(footage.frames())
        return replace(self._run(frames, footage, bench, key), notes=tuple(frames.notes()))

    def _run(self, frames: FrameSource, footage: Material, bench: Workbench, key: str) -> Background:
        progress = bench.progress
        match self.settings:
            case AutoSettings():
                return Background(
                    *auto(frames, bench.segmenter, bench.tiles, universal=self.priors, progress=progress)
                )
            case MedianSettings():
                return Background(temporal_median(frames, bench.tiles, progress=progress))
            case LabgenPSettings(n=n, s=s) | CustomSettings(n=n, s=s):
                with self.motion(frames, key) as motion:
                    return Background(
                        select_background(frames, motion, bench.tiles, n=n, s=s, progress=progress)
                    )
            case SemanticSettings():
                return self._run_semantic(self.settings, frames, footage, bench)

    def _run_semantic(
        self, settings: SemanticSettings, frames: FrameSource, footage: Material, bench: Workbench
    ) -> Background:
        priors, progress = self.priors, bench.progress
        if priors is None:
            if not (labelled := footage.labelled_frames()):
                raise VideoError("method.priors=scene needs motion labels, and this video has none")
            priors = scene_priors(labelled, bench.segmenter, progress.part(0, 0.7))
            progress = progress.part(0.7, 1)
        options = settings.model_dump(include={"score", "n", "s", "s_short"})
        picture = semantic(frames, bench.segmenter, bench.tiles, priors=priors, progress=progress, **options)
        return Background(picture, priors=priors)


def network_stamp(segmenter: SegmenterSettings) -> str:
    model, files = Location.parse(segmenter.model), None
    if segmenter.name == "custom":
        files = source_stamp(segmenter.model)
    elif model.exists():
        files = digest(model.stamps()) if model.is_folder() else model.stamp()
    # Stored cameras would start afresh if the stamp of the default settings changed.
    ignored = {"cache_gb", "device"} | (set() if segmenter.float32 else {"float32"})
    return digest((segmenter.model_dump(exclude=ignored), files))


def _check_detector(settings: CustomSettings) -> None:
    """Once, instead of failing every video."""
    if settings.detector:
        load_class(settings.detector)
    elif not (masks := Location.parse(str(settings.masks))).exists():
        raise SettingsError(f"method.masks: {masks} does not exist")
