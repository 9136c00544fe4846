"""The driver of `jobs.generate_all`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import partial

from labgen_ray.cluster.pool import WorkerPool, pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.core.digest import digest
from labgen_ray.core.outcomes import Generated, Outcomes, with_metrics
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.video import Video
from labgen_ray.errors import StorageError
from labgen_ray.generation.submission import SUBMISSION, write_submission
from labgen_ray.generation.views import diagnose, write_views
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.scoring.metrics import Metrics, best_truth, score_background
from labgen_ray.scoring.metrics_file import update_metrics
from labgen_ray.semantics.settings import SegmenterSettings
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import DONE, Receipt, stored_result
from labgen_ray.video.images import write_image

PREVIOUS = "background.previous.png"


def generate_all(
    videos: Sequence[Video],
    output: OutputFolder,
    *,
    method: Method,
    segmenter: SegmenterSettings,
    cluster: ClusterSettings,
    tiles: int | None = None,
    diagnostics: bool = False,
    submission: bool = False,
    redo: bool = False,
    progress: Progress = SILENT,
) -> Outcomes[Generated]:
    """Write every video's background and views, and metrics.parquet for those that have a true one."""
    (output.location / SUBMISSION).remove()  # it would hold an earlier run's pictures
    recipe = method.stamp(segmenter)
    with connect(cluster):
        with pool_for([method], videos, segmenter, cluster, tiles) as (pool, (method,)):
            work = partial(_generate, method, recipe, output, diagnostics, redo)
            outcomes = pool.map(work, videos, progress, lengths_of(videos, pool))
        update_metrics(output.location, method.settings.name, videos, with_metrics(outcomes))
        if submission and not outcomes.failed:
            run_tasks(write_submission, [(output, videos)], cluster)
    return outcomes


def lengths_of(videos: Sequence[Video], pool: WorkerPool) -> list[int]:
    lengths = {str(video): length for video, length in pool.map(_length, videos).done}
    return [lengths.get(str(video), 0) for video in videos]


def _generate(
    method: Method,
    recipe: str,
    output: OutputFolder,
    diagnostics: bool,
    redo: bool,
    video: Video,
    bench: Workbench,
) -> Generated:
    folder = output.folder_of(video)
    try:
        return _unless_done(method, recipe, folder, diagnostics, redo, video, bench)
    except Exception:
        with suppress(StorageError):  # the first cause is the one to report
            if (stored_result(folder / DONE) or {}).get("recipe") != recipe:
                _set_aside(folder)
        raise


def _set_aside(folder: Location) -> None:
    """An earlier run's picture must not pass for this one's, and is not thrown away either."""
    if (picture := folder / "background.png").exists():
        (folder / PREVIOUS).write(picture.read())
    for name in (DONE, "background.png", "confidence.png"):
        (folder / name).remove()


def _unless_done(
    method: Method,
    recipe: str,
    folder: Location,
    diagnostics: bool,
    redo: bool,
    video: Video,
    bench: Workbench,
) -> Generated:
    stamps = (
        video.footage.stamp(),
        method.stamp(bench.segmenter.settings),
        method.motion_stamp(video),
        diagnostics,
        recipe,
    )
    receipt = Receipt(folder / DONE, digest(stamps))
    if not redo and (stored := receipt.result()) and (folder / "background.png").exists():
        return Generated(
            **stored | {"metrics": stored["metrics"] and Metrics(**stored["metrics"]), "reused": True}
        )
    receipt.file.remove()
    generated = _generate_afresh(method, recipe, folder, diagnostics, video, bench)
    receipt.write(asdict(generated))
    return generated


def _generate_afresh(
    method: Method, recipe: str, folder: Location, diagnostics: bool, video: Video, bench: Workbench
) -> Generated:
    background = method.run(video.footage, bench, video.key)
    if background.confidence is None:
        (folder / "confidence.png").remove()  # it would describe an earlier run's picture
    else:
        write_image(folder / "confidence.png", background.confidence)
    write_image(folder / "background.png", background.picture)
    (folder / PREVIOUS).remove()
    truths = video.footage.truths()
    truth = best_truth(background.picture, truths) if truths else None
    diagnosis = diagnose(method, video, background, bench.segmenter) if diagnostics else {}
    return Generated(
        None if truth is None else score_background(background.picture, [truth]),
        method.trained_on(video),
        None if background.confidence is None else float(background.confidence.mean() / 255),
        write_views(folder, video, background, truth, diagnosis),
        list(background.notes),
        method.settings.name,
        recipe,
    )


def _length(video: Video, bench: Workbench) -> int:
    return video.footage.frames().estimate_length()
