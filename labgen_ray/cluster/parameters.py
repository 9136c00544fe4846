"""The driver of `jobs.sweep_parameters`."""

from collections.abc import Sequence
from functools import partial

from labgen_ray.cluster.generate import lengths_of
from labgen_ray.cluster.pool import worker_pool
from labgen_ray.cluster.startup import connect
from labgen_ray.data.footage import Video
from labgen_ray.data.grids import GridFolder
from labgen_ray.data.results import OutputFolder
from labgen_ray.outcomes import Outcomes
from labgen_ray.parameters.grid import Grid
from labgen_ray.parameters.summary import VideoGrid
from labgen_ray.progress import SILENT, Progress
from labgen_ray.settings import ClusterSettings, SegmenterSettings
from labgen_ray.variants import Variant, sweep_video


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
    needs_network = any(variant.method.needs_network for variant in variants)
    with (
        connect(cluster),
        worker_pool(cluster, segmenter, needs_network=needs_network) as pool,
    ):
        if needs_network:
            classes = pool.classes(videos[0])
            variants = [Variant(variant.method.matched_to(classes)) for variant in variants]
        work = partial(sweep_video, variants, grid, GridFolder(output))
        return pool.map(work, videos, progress, lengths_of(videos, pool))
