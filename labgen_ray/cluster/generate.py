"""The driver of `jobs.generate_all`."""

from collections.abc import Sequence
from dataclasses import asdict
from functools import partial

from labgen_ray.cluster.pool import WorkerPool, pool_for
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.data.footage import Video
from labgen_ray.data.images import write_image
from labgen_ray.data.receipts import Receipt
from labgen_ray.data.results import OutputFolder
from labgen_ray.data.storage import Location
from labgen_ray.data.submission import SUBMISSION, write_submission
from labgen_ray.digest import digest
from labgen_ray.evaluation.metrics import Metrics, best_truth, score_background
from labgen_ray.generation import Method, Workbench
from labgen_ray.outcomes import Generated, Outcomes, with_metrics
from labgen_ray.progress import SILENT, Progress
from labgen_ray.report.views import diagnose, write_views
from labgen_ray.settings import ClusterSettings, SegmenterSettings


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
    with connect(cluster):
        with pool_for([method], videos, segmenter, cluster, tiles) as (pool, (method,)):
            work = partial(_generate, method, output, diagnostics, redo)
            outcomes = pool.map(work, videos, progress, lengths_of(videos, pool))
        output.write_metrics(with_metrics(outcomes))
        if submission and not outcomes.failed:
            run_tasks(write_submission, [(output, videos)], cluster)
    return outcomes


def lengths_of(videos: Sequence[Video], pool: WorkerPool) -> list[int]:
    lengths = {str(video): length for video, length in pool.map(_length, videos).done}
    return [lengths.get(str(video), 0) for video in videos]


def _generate(
    method: Method, output: OutputFolder, diagnostics: bool, redo: bool, video: Video, bench: Workbench
) -> Generated:
    folder = output.folder_of(video)
    stamps = (
        video.footage.stamp(),
        method.stamp(bench.segmenter.settings),
        method.motion_stamp(video),
        diagnostics,
    )
    receipt = Receipt(folder / "done.json", digest(stamps))
    if not redo and (stored := receipt.result()) and (folder / "background.png").exists():
        return Generated(
            **stored | {"metrics": stored["metrics"] and Metrics(**stored["metrics"]), "reused": True}
        )
    receipt.file.remove()
    generated = _generate_afresh(method, folder, diagnostics, video, bench)
    receipt.write(asdict(generated))
    return generated


def _generate_afresh(
    method: Method, folder: Location, diagnostics: bool, video: Video, bench: Workbench
) -> Generated:
    background = method.run(video.footage, bench, video.key)
    if background.confidence is None:
        (folder / "confidence.png").remove()  # it would describe an earlier run's picture
    else:
        write_image(folder / "confidence.png", background.confidence)
    write_image(folder / "background.png", background.picture)
    truths = video.footage.truths()
    truth = best_truth(background.picture, truths) if truths else None
    diagnosis = diagnose(method, video, background, bench.segmenter) if diagnostics else {}
    return Generated(
        None if truth is None else score_background(background.picture, [truth]),
        method.trained_on(video),
        None if background.confidence is None else float(background.confidence.mean() / 255),
        write_views(folder, video, background, truth, diagnosis),
    )


def _length(video: Video, bench: Workbench) -> int:
    return video.footage.frames().estimate_length()
