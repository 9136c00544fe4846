"""What a parameter sweep compares, and its work on one video."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache, partial
from importlib.metadata import version

from labgen_ray.core.arrays import Array
from labgen_ray.core.digest import digest
from labgen_ray.core.frames import is_very_short
from labgen_ray.core.settings import SemanticSettings
from labgen_ray.core.spool import Spool
from labgen_ray.datasets.video import Video
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.parameters.cells import GridFolder
from labgen_ray.parameters.grid import Grid, cqm_grid
from labgen_ray.parameters.summary import VideoGrid
from labgen_ray.selection.motion import Motion
from labgen_ray.semantics.estimation import scene_priors
from labgen_ray.semantics.grid import MAX_SCORE
from labgen_ray.semantics.recording import RecordedScores
from labgen_ray.video.blanks import WithoutBlanks


@dataclass(frozen=True)
class Variant:
    method: Method
    """Its N and S play no part."""

    @property
    def name(self) -> str:
        settings = self.method.settings
        if isinstance(settings, SemanticSettings):
            return f"{settings.score.upper()}+{'S' if self.needs_labels else 'U'}"
        return settings.name

    @property
    def needs_labels(self) -> bool:
        return self.method.needs_network and self.method.priors is None


def sweep_video(
    variants: Sequence[Variant], grid: Grid, store: GridFolder, video: Video, bench: Workbench
) -> list[VideoGrid]:
    """Nothing without a true background, and no scene-specific variants without motion labels."""
    footage = video.footage
    if not (truths := footage.truths()):
        return []
    frames, footage_stamp = WithoutBlanks(footage.frames()), footage.stamp()
    variants = [variant for variant in variants if not variant.needs_labels or footage.labelled_frames()]
    motions: dict[str, Motion] = {}
    stamps: dict[str, str] = {}
    found: dict[str, Array] = {}
    with ExitStack() as cleanup:
        for variant in variants:
            stamp = variant.method.stamp(bench.segmenter.settings)
            if not variant.method.needs_network:
                motions[variant.name] = cleanup.enter_context(variant.method.motion(frames, video.key))
                stamp += motions[variant.name].stamp
            stamps[variant.name] = digest((footage_stamp, stamp, grid, version("labgen-ray")))
            if (stored := store.load(video, variant.name, stamps[variant.name])) is not None:
                found[variant.name] = stored

        waiting = [variant for variant in variants if variant.name not in found]
        semantic = [
            (v, v.method.settings.score) for v in waiting if isinstance(v.method.settings, SemanticSettings)
        ]
        own = cache(lambda: scene_priors(footage.labelled_frames(), bench.segmenter))
        questions = [(variant.method.priors or own(), score) for variant, score in semantic]
        scores = RecordedScores(frames, bench.segmenter, questions, cleanup.enter_context(Spool()))
        motions |= {
            v.name: Motion(partial(scores.read, index), MAX_SCORE) for index, (v, _) in enumerate(semantic)
        }
        for index, variant in enumerate(waiting):
            progress = bench.progress.part(index / len(waiting), (index + 1) / len(waiting))
            found[variant.name] = cqm_grid(frames, motions[variant.name], truths, grid, bench.tiles, progress)
            store.save(video, variant.name, stamps[variant.name], found[variant.name])
    key, short = (video.dataset, video.category, video.name), is_very_short(frames)
    return [VideoGrid(*key, v.name, short, v.method.trained_on(video), found[v.name]) for v in variants]
