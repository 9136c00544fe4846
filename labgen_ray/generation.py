"""One video's background from the settings: the same function in-process and on a Ray worker."""

from dataclasses import dataclass, replace

from labgen_ray.arrays import Image, Plane
from labgen_ray.auto.method import auto
from labgen_ray.background.labgen_p import labgen_p
from labgen_ray.background.semantic import semantic
from labgen_ray.background.temporal_median import temporal_median
from labgen_ray.background.tiles import TilePool
from labgen_ray.data.footage import Footage
from labgen_ray.data.storage import Location
from labgen_ray.errors import PriorsError, VideoError
from labgen_ray.progress import SILENT, Progress
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.estimation import scene_priors
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.settings import (
    AutoSettings,
    LabgenPSettings,
    MedianSettings,
    MethodSettings,
    SegmenterSettings,
    SemanticSettings,
)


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


@dataclass(frozen=True)
class Method:
    """A method's settings, with the priors that they name already read."""

    settings: MethodSettings
    priors: Priors | None = None

    @classmethod
    def load(cls, settings: MethodSettings, segmenter: SegmenterSettings) -> "Method":
        if not isinstance(settings, AutoSettings | SemanticSettings):
            return cls(settings)
        from labgen_ray.data.priors_file import read_priors, universal_priors  # PyArrow is slow to import

        if isinstance(settings, AutoSettings) or settings.priors == "universal":
            return cls(settings, universal_priors(segmenter.name))
        return cls(
            settings, None if settings.priors == "scene" else read_priors(Location.parse(settings.priors))
        )

    @property
    def needs_network(self) -> bool:
        return isinstance(self.settings, AutoSettings | SemanticSettings)

    def matched_to(self, classes: Classes) -> "Method":
        """An error if the priors are for other classes, except for `auto`, which can do without them."""
        try:
            return replace(self, priors=self.priors and self.priors.matched_to(classes))
        except PriorsError:
            if isinstance(self.settings, AutoSettings):
                return Method(self.settings)
            raise

    def run(self, footage: Footage, bench: Workbench) -> Background:
        frames, progress = footage.frames(), bench.progress
        match self.settings:
            case AutoSettings():
                return Background(
                    *auto(frames, bench.segmenter, bench.tiles, universal=self.priors, progress=progress)
                )
            case MedianSettings():
                return Background(temporal_median(frames, bench.tiles, progress=progress))
            case LabgenPSettings(n=n, s=s):
                return Background(labgen_p(frames, bench.tiles, n=n, s=s, progress=progress))
            case SemanticSettings():
                return Background(self._run_semantic(self.settings, footage, bench))

    def _run_semantic(self, settings: SemanticSettings, footage: Footage, bench: Workbench) -> Image:
        priors, progress = self.priors, bench.progress
        if priors is None:
            if not (labelled := footage.labelled_frames()):
                raise VideoError("method.priors=scene needs motion labels, and this video has none")
            priors = scene_priors(labelled, bench.segmenter, progress.part(0, 0.7))
            progress = progress.part(0.7, 1)
        options = settings.model_dump(include={"score", "n", "s", "s_short"})
        return semantic(
            footage.frames(), bench.segmenter, bench.tiles, priors=priors, progress=progress, **options
        )
