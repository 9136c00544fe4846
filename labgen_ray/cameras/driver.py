"""The driver of `jobs.generate_all +dataset=cameras`."""

from collections.abc import Sequence
from dataclasses import replace

from labgen_ray.cameras.archive import Archive
from labgen_ray.cameras.catalogue import Camera
from labgen_ray.cameras.update import Status, Update
from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress


def update_cameras(
    archive: Archive,
    cameras: Sequence[Camera],
    update: Update,
    *,
    cluster: ClusterSettings,
    tiles: int | None = None,
    progress: Progress = SILENT,
) -> Outcomes[Camera, Status]:
    """The archive's bookmarks move on only when the work is stored."""
    with pool_for([update.method], cameras, cluster, tiles) as (pool, (matched,)):
        if update.motion and update.motion.settings.needs_kinds:
            pool.recognise(update.motion.recogniser)
        outcomes = pool.map(replace(update, method=matched), cameras, progress)
    archive.save(
        update.output.location,
        {camera.name: status.newest_footage for camera, status in outcomes.done},
        [camera.name for camera, _ in outcomes.failed],
        [start for _, status in outcomes.done for start in status.again],
    )
    return outcomes
