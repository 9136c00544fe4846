"""The driver of `jobs.generate_all +dataset=cameras`."""

from collections.abc import Sequence
from functools import partial

from labgen_ray.cameras.catalogue import Camera, Schedule
from labgen_ray.cameras.update import Status, update_camera
from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.methods.base import Method
from labgen_ray.storage.output import OutputFolder


def update_cameras(
    cameras: Sequence[Camera],
    output: OutputFolder,
    *,
    schedule: Schedule,
    method: Method,
    cluster: ClusterSettings,
    tiles: int | None = None,
    redo: bool = False,
    progress: Progress = SILENT,
) -> Outcomes[Camera, Status]:
    with pool_for([method], cameras, cluster, tiles) as (pool, (matched,)):
        return pool.map(partial(update_camera, matched, schedule, output, redo), cameras, progress)
