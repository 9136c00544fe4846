"""The driver of `jobs.generate_all`."""

from collections.abc import Sequence
from functools import partial

from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.cluster.workers import WorkerPool, worker_pool
from labgen_ray.data.footage import Video
from labgen_ray.data.images import write_image
from labgen_ray.data.results import OutputFolder
from labgen_ray.data.submission import SUBMISSION, write_submission
from labgen_ray.evaluation.metrics import score_background
from labgen_ray.generation import Method, Workbench
from labgen_ray.outcomes import Generated, Outcomes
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
    progress: Progress = SILENT,
) -> Outcomes[Generated]:
    """Write every video's background and views, and metrics.parquet for those that have a true one."""
    (output.location / SUBMISSION).remove()  # it would hold an earlier run's pictures
    with connect(cluster):
        with worker_pool(
            cluster, segmenter, videos=len(videos), needs_network=method.needs_network, tiles=tiles
        ) as pool:
            if method.priors is not None:
                method = method.matched_to(
                    pool.segmenter.classes
                )  # a mismatch is one error, not one per video
            work = partial(_generate, method, output, diagnostics)
            outcomes = pool.map(work, videos, progress, lengths_of(videos, pool))
        output.write_metrics(outcomes.done)
        if submission and not outcomes.failed:
            run_tasks(write_submission, [(output, videos)])
    return outcomes


def lengths_of(videos: Sequence[Video], pool: WorkerPool) -> list[int]:
    lengths = {str(video): length for video, length in pool.map(_length, videos).done}
    return [lengths.get(str(video), 0) for video in videos]


def _generate(
    method: Method, output: OutputFolder, diagnostics: bool, video: Video, bench: Workbench
) -> Generated:
    folder = output.folder_of(video)
    background = method.run(video.footage, bench, video.key)
    if background.confidence is None:
        (folder / "confidence.png").remove()  # it would describe an earlier run's picture
    else:
        write_image(folder / "confidence.png", background.confidence)
    write_image(folder / "background.png", background.picture)
    truths = video.footage.truths()
    metrics = score_background(background.picture, truths) if truths else None
    diagnosis = diagnose(method, video, background, bench.segmenter) if diagnostics else {}
    return Generated(
        metrics,
        method.trained_on(video),
        None if background.confidence is None else float(background.confidence.mean() / 255),
        write_views(folder, video, background, diagnosis),
    )


def _length(video: Video, bench: Workbench) -> int:
    return video.footage.frames().estimate_length()
