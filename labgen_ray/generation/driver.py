"""The driver of `jobs.generate_all`."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass

from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.video import Video
from labgen_ray.errors import StorageError
from labgen_ray.generation.outcome import Generated, with_metrics
from labgen_ray.generation.submission import SUBMISSION, write_submission
from labgen_ray.generation.views import diagnose, write_views
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.scoring.metrics import Metrics, best_truth, score_background
from labgen_ray.scoring.metrics_file import update_metrics
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import DONE, Receipt, stored_result, work_stamp
from labgen_ray.video.images import write_image

PREVIOUS = "background.previous.png"


def generate_all(
    videos: Sequence[Video],
    output: OutputFolder,
    *,
    method: Method,
    cluster: ClusterSettings,
    tiles: int | None = None,
    diagnostics: bool = False,
    submission: bool = False,
    redo: bool = False,
    progress: Progress = SILENT,
) -> Outcomes[Video, Generated]:
    """Write every video's background and views, and metrics.parquet for those that have a true one."""
    (output.location / SUBMISSION).remove()  # it would hold an earlier run's pictures
    with connect(cluster) if submission else nullcontext():
        with pool_for([method], videos, cluster, tiles) as (pool, (matched,)):
            work = _Work(matched, method.stamp(), output, diagnostics, redo)
            costs = pool.measure(lambda video: video.frames().estimate_length(), videos)
            outcomes = pool.map(work, videos, progress, costs)
        update_metrics(output.location, method.name, videos, with_metrics(outcomes))
        if submission and not outcomes.failed:
            run_tasks(write_submission, [(output, videos)], cluster)
    return outcomes


@dataclass(frozen=True)
class _Work:
    """On one video."""

    method: Method
    recipe: str
    output: OutputFolder
    diagnostics: bool
    redo: bool

    def __call__(self, video: Video, bench: Workbench) -> Generated:
        folder = self.output.folder_of(video.key)
        try:
            stamp = work_stamp(video.stamp(), self.method.stamp(video.key), self.recipe, self.diagnostics)
            receipt = Receipt(folder / DONE, stamp)
            if not self.redo and (stored := receipt.result()) and (folder / "background.png").exists():
                return Generated(
                    **stored | {"metrics": stored["metrics"] and Metrics(**stored["metrics"]), "reused": True}
                )
            receipt.file.remove()
            generated = self._generate(video, folder, bench)
            receipt.write(asdict(generated))
        except Exception:
            with suppress(StorageError):  # the first cause is the one to report
                if (stored_result(folder / DONE) or {}).get("recipe") != self.recipe:
                    _set_aside(folder)
            raise
        return generated

    def _generate(self, video: Video, folder: Location, bench: Workbench) -> Generated:
        subject = video.subject()
        background = self.method.run(subject, bench)
        if background.confidence is None:
            (folder / "confidence.png").remove()  # it would describe an earlier run's picture
        else:
            write_image(folder / "confidence.png", background.confidence)
        write_image(folder / "background.png", background.picture)
        (folder / PREVIOUS).remove()
        truths = video.truths()
        truth = best_truth(background.picture, truths) if truths else None
        diagnosis = diagnose(self.method, subject, background, bench.segmenter) if self.diagnostics else {}
        return Generated(
            None if truth is None else score_background(background.picture, [truth]),
            self.method.trained_on(video),
            None if background.confidence is None else float(background.confidence.mean() / 255),
            write_views(folder, subject.frames, background, truth, diagnosis),
            list(background.notes),
            self.method.name,
            self.recipe,
        )


def _set_aside(folder: Location) -> None:
    """An earlier run's picture must not pass for this one's, and is not thrown away either."""
    if (picture := folder / "background.png").exists():
        (folder / PREVIOUS).write(picture.read())
    for name in (DONE, "background.png", "confidence.png"):
        (folder / name).remove()
