"""The driver of `jobs.generate_all +dataset=cameras`."""

from collections.abc import Sequence
from functools import partial

from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.update import Status, update_camera
from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.startup import connect
from labgen_ray.data.footage import Video
from labgen_ray.data.results import OutputFolder
from labgen_ray.generation import Method
from labgen_ray.outcomes import Outcomes
from labgen_ray.progress import SILENT, Progress
from labgen_ray.settings import ClusterSettings, SegmenterSettings


def update_cameras(
    cameras: Sequence[Video],
    output: OutputFolder,
    *,
    schedule: Schedule,
    method: Method,
    segmenter: SegmenterSettings,
    cluster: ClusterSettings,
    tiles: int | None = None,
    redo: bool = False,
    progress: Progress = SILENT,
) -> Outcomes[Status]:
    with connect(cluster), pool_for([method], cameras, segmenter, cluster, tiles) as (pool, (method,)):
        return pool.map(partial(update_camera, method, schedule, output, redo), cameras, progress)
