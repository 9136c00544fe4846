"""The driver of `jobs.generate_all +dataset=cameras`."""

from collections.abc import Sequence
from functools import partial

from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.update import Status, update_camera
from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.video import Video
from labgen_ray.methods.base import Method
from labgen_ray.semantics.settings import SegmenterSettings
from labgen_ray.storage.output import OutputFolder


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
