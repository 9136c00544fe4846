"""The driver of `jobs.sweep_parameters`."""

from collections.abc import Sequence
from functools import partial

from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.video import Video
from labgen_ray.generation.driver import lengths_of
from labgen_ray.parameters.cells import GridFolder
from labgen_ray.parameters.grid import Grid
from labgen_ray.parameters.summary import VideoGrid
from labgen_ray.parameters.variants import Variant, sweep_video
from labgen_ray.semantics.settings import SegmenterSettings
from labgen_ray.storage.output import OutputFolder


def sweep_parameters(
    videos: Sequence[Video],
    output: OutputFolder,
    *,
    variants: Sequence[Variant],
    grid: Grid,
    segmenter: SegmenterSettings,
    cluster: ClusterSettings,
    progress: Progress = SILENT,
) -> Outcomes[list[VideoGrid]]:
    methods = [variant.method for variant in variants]
    with connect(cluster), pool_for(methods, videos, segmenter, cluster) as (pool, methods):
        work = partial(sweep_video, list(map(Variant, methods)), grid, GridFolder(output))
        return pool.map(work, videos, progress, lengths_of(videos, pool))
