"""One video's background from the settings: the same function in-process and on a Ray worker."""

from dataclasses import dataclass

from labgen_ray.arrays import Image
from labgen_ray.background.labgen_p import labgen_p
from labgen_ray.background.semantic import semantic
from labgen_ray.background.temporal_median import temporal_median
from labgen_ray.background.tiles import TilePool
from labgen_ray.data.footage import Footage, Video
from labgen_ray.data.images import write_png
from labgen_ray.data.priors_file import read_priors, universal_priors
from labgen_ray.data.results import OutputFolder
from labgen_ray.data.storage import Location
from labgen_ray.errors import VideoError
from labgen_ray.evaluation.metrics import Metrics, score_background
from labgen_ray.progress import SILENT, Progress
from labgen_ray.semantics.estimation import scene_priors
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.settings import (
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
class Method:
    """A method's settings, with the priors that they name already read."""

    settings: MethodSettings
    priors: Priors | None = None

    @classmethod
    def load(cls, settings: MethodSettings, segmenter: SegmenterSettings) -> "Method":
        if not isinstance(settings, SemanticSettings) or settings.priors == "scene":
            return cls(settings)
        if settings.priors == "universal":
            return cls(settings, universal_priors(segmenter.name))
        return cls(settings, read_priors(Location.parse(settings.priors)))

    @property
    def needs_network(self) -> bool:
        return isinstance(self.settings, SemanticSettings)

    def run(self, footage: Footage, bench: Workbench) -> Image:
        frames, progress = footage.frames(), bench.progress
        match self.settings:
            case MedianSettings():
                return temporal_median(frames, bench.tiles, progress=progress)
            case LabgenPSettings(n=n, s=s):
                return labgen_p(frames, bench.tiles, n=n, s=s, progress=progress)
            case SemanticSettings(score=score, n=n, s=s, s_short=s_short):
                priors = self.priors
                if priors is None:
                    if not (labelled := footage.labelled_frames()):
                        raise VideoError("method.priors=scene needs motion labels, and this video has none")
                    priors = scene_priors(labelled, bench.segmenter, progress.part(0, 0.7))
                    progress = progress.part(0.7, 1)
                return semantic(
                    frames,
                    bench.segmenter,
                    bench.tiles,
                    priors=priors,
                    score=score,
                    n=n,
                    s=s,
                    s_short=s_short,
                    progress=progress,
                )


def generate_video(method: Method, output: OutputFolder, video: Video, bench: Workbench) -> Metrics | None:
    """Write the video's background, and score it if there is a true one."""
    folder = output.folder_of(video)
    background = method.run(video.footage, bench)
    write_png(folder / "background.png", background)
    truths = video.footage.truths()
    return score_background(background, truths) if truths else None
