"""The driver of `jobs.generate_all`."""

from collections.abc import Sequence
from functools import partial

from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.workers import worker_pool
from labgen_ray.data.footage import Video
from labgen_ray.data.images import write_image
from labgen_ray.data.results import OutputFolder
from labgen_ray.evaluation.metrics import Metrics, score_background
from labgen_ray.generation import Method, Workbench
from labgen_ray.outcomes import Outcomes
from labgen_ray.progress import SILENT, Progress
from labgen_ray.settings import ClusterSettings, SegmenterSettings


def generate_all(
    videos: Sequence[Video],
    output: OutputFolder,
    *,
    method: Method,
    segmenter: SegmenterSettings,
    cluster: ClusterSettings,
    tiles: int | None = None,
    progress: Progress = SILENT,
) -> Outcomes[Metrics | None]:
    """Write every video's background, and metrics.parquet for those that have a true one."""
    with (
        connect(cluster),
        worker_pool(
            cluster, segmenter, videos=len(videos), needs_network=method.needs_network, tiles=tiles
        ) as pool,
    ):
        if method.priors is not None:
            method = method.matched_to(pool.segmenter.classes)  # a mismatch is one error, not one per video
        lengths = {str(video): length for video, length in pool.map(_length, videos).done}
        costs = [lengths.get(str(video), 0) for video in videos]
        outcomes = pool.map(partial(_generate, method, output), videos, progress, costs)
    output.write_metrics([(video, metrics) for video, metrics in outcomes.done if metrics])
    return outcomes


def _generate(method: Method, output: OutputFolder, video: Video, bench: Workbench) -> Metrics | None:
    """Write the video's background, and score it if there is a true one."""
    folder = output.folder_of(video)
    background = method.run(video.footage, bench)
    if background.confidence is None:
        (folder / "confidence.png").remove()  # it would describe an earlier run's picture
    else:
        write_image(folder / "confidence.png", background.confidence)
    write_image(folder / "background.png", background.picture)
    truths = video.footage.truths()
    return score_background(background.picture, truths) if truths else None


def _length(video: Video, bench: Workbench) -> int:
    return video.footage.frames().estimate_length()
