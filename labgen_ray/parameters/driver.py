"""The driver of `jobs.sweep_parameters`, and its work on one video."""

from collections.abc import Sequence
from contextlib import ExitStack
from functools import cache, partial

from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.arrays import negative
from labgen_ray.core.frames import Subject, is_very_short
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.spool import Spool
from labgen_ray.datasets.video import Video
from labgen_ray.methods.base import PixelMethod, Workbench
from labgen_ray.parameters.cells import GridFolder
from labgen_ray.parameters.grid import Grid, cqm_grid
from labgen_ray.parameters.summary import VideoGrid
from labgen_ray.semantics.estimation import scene_priors
from labgen_ray.semantics.recording import RecordedScores
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import work_stamp
from labgen_ray.video.blanks import WithoutBlanks


def sweep_parameters(
    videos: Sequence[Video],
    output: OutputFolder,
    *,
    variants: Sequence[PixelMethod],
    grid: Grid,
    cluster: ClusterSettings,
    progress: Progress = SILENT,
) -> Outcomes[Video, list[VideoGrid]]:
    """The variants' own N and S play no part."""
    with pool_for(variants, videos, cluster) as (pool, matched):
        costs = pool.measure(lambda video: video.frames().estimate_length(), videos)
        return pool.map(partial(sweep_video, matched, grid, GridFolder(output)), videos, progress, costs)


def sweep_video(
    variants: Sequence[PixelMethod], grid: Grid, store: GridFolder, video: Video, bench: Workbench
) -> list[VideoGrid]:
    """Nothing without a true background, and no scene-specific variants without motion labels."""
    if not (truths := video.truths()):
        return []
    frames, video_stamp = WithoutBlanks(video.frames()), video.stamp()
    truths = list(map(negative, truths)) if frames.is_inverted() else truths
    usable = {one.variant: one for one in variants if not one.needs_labels or video.labelled_frames()}
    stamps = {name: work_stamp(video_stamp, one.stamp(video.key), grid) for name, one in usable.items()}
    found = {name: cqm for name in usable if (cqm := store.load(video, name, stamps[name])) is not None}
    waiting = [one for name, one in usable.items() if name not in found]

    asking = [one for one in waiting if one.needs_network]
    own = cache(lambda: scene_priors(video.labelled_frames(), bench.segmenter))
    with ExitStack() as cleanup:
        questions = [one.question(one.class_priors or own()) for one in asking]
        scores = RecordedScores(frames, bench.segmenter, questions, cleanup.enter_context(Spool()))
        motions = {one.variant: scores.motion(index) for index, one in enumerate(asking)}
        for index, one in enumerate(waiting):
            name, progress = (
                one.variant,
                bench.progress.part(index / len(waiting), (index + 1) / len(waiting)),
            )
            motion = motions.get(name) or cleanup.enter_context(one.motion(Subject(frames, video.key), bench))
            found[name] = cqm_grid(frames, motion, truths, grid, bench.tiles, progress)
            store.save(video, name, stamps[name], found[name])
    key, short = (video.dataset, video.category, video.name), is_very_short(frames)
    return [VideoGrid(*key, name, short, one.trained_on(video), found[name]) for name, one in usable.items()]
