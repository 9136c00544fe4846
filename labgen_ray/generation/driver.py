"""The driver of `jobs.generate_all`."""

from collections.abc import Sequence
from contextlib import nullcontext, suppress
from dataclasses import asdict, dataclass, field, replace

from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.core.arrays import is_deep
from labgen_ray.core.digest import digest
from labgen_ray.core.frames import VERY_SHORT, Viewed
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.video import Video
from labgen_ray.errors import LabgenError, UnreachableError
from labgen_ray.generation.outcome import PICTURES, Generated, stored_picture, with_metrics
from labgen_ray.generation.submission import SUBMISSION, write_submission
from labgen_ray.generation.views import VIEWS, diagnose, write_views
from labgen_ray.methods.auto import UNRECOGNISED
from labgen_ray.methods.base import Method, Workbench
from labgen_ray.scene.fixes.layers import LAYER, write_layers
from labgen_ray.scene.fixes.listed import Fixes
from labgen_ray.scene.fixes.requests import PEOPLE
from labgen_ray.scene.fixes.retoucher import Retoucher
from labgen_ray.scoring.metrics import Metrics, best_truth, on_one_scale, score_background
from labgen_ray.scoring.metrics_file import update_metrics
from labgen_ray.semantics.recogniser import Recogniser
from labgen_ray.semantics.settings import RecogniserSettings
from labgen_ray.semantics.stamps import network_stamp
from labgen_ray.storage.delivery import delivering
from labgen_ray.storage.inventory import Inventory
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import DONE, Receipt, stored_result, work_stamp
from labgen_ray.video.images import write_image
from labgen_ray.video.own_pictures import as_seen, rendering, usual_suffix, write_signed

PREVIOUS = ("background.previous.png", "background.previous.tif")
LAYERS = "layers"
VIDEO_FILES = (
    f"{LAYERS}/{LAYER}#.png",
    *PICTURES,
    *PREVIOUS,
    "confidence.png",
    DONE,
    *(f"views/{name}.jpg" for name in VIEWS),
)


@dataclass(frozen=True)
class Finish:
    """What is done about people, and for an editor."""

    recogniser: RecogniserSettings = field(default_factory=RecogniserSettings)
    in_bursts: bool = True
    removes_people: bool = False
    layers: bool = False

    def stamp(self) -> tuple[object, ...]:
        return network_stamp(self.recogniser), self.in_bursts, self.removes_people, self.layers


def generate_all(
    videos: Sequence[Video],
    output: OutputFolder,
    *,
    method: Method,
    cluster: ClusterSettings,
    tiles: int | None = None,
    diagnostics: bool = False,
    submission: bool = False,
    finish: Finish | None = None,
    redo: bool = False,
    progress: Progress = SILENT,
) -> Outcomes[Video, Generated]:
    """Write every video's background and views, and metrics.parquet for those that have a true one."""
    (output.location / SUBMISSION).remove()  # it would hold an earlier run's pictures
    with connect(cluster) if submission else nullcontext():
        with pool_for([method], videos, cluster, tiles) as (pool, (matched,)):
            work = _Work(
                matched,
                recipe_for(method, videos[0]),
                output,
                diagnostics,
                finish := finish or Finish(),
                redo,
            )
            costs = pool.measure(lambda video: video.frames().estimate_length(), videos)
            few = [video for video, cost in zip(videos, costs, strict=True) if cost <= VERY_SHORT]
            if (
                finish.removes_people
                or any(video.setup.removes_people for video in videos)
                or (method.knows_people and finish.in_bursts and few and any(pool.measure(_is_burst, few)))
            ):
                pool.recognise(finish.recogniser)
            outcomes = pool.map(work, videos, progress, costs)
        update_metrics(output.location, method.name, videos, with_metrics(outcomes))
        if submission and not outcomes.failed:
            run_tasks(write_submission, [(output, videos)], cluster)
    return outcomes


def _is_burst(video: Video) -> bool:
    return video.frames().is_burst()


def recipe_for(method: Method, video: Video) -> str:
    """The same for all videos of a run, which are read alike."""
    changed = video.reading.changed()
    return digest((method.stamp(), changed)) if changed else method.stamp()


@dataclass(frozen=True)
class _Work:
    """On one video."""

    method: Method
    recipe: str
    output: OutputFolder
    diagnostics: bool
    finish: Finish
    redo: bool

    def __call__(self, video: Video, bench: Workbench) -> Generated:
        folder = self.output.folder_of(video.key)
        inventory = self.output.inventory(folder, VIDEO_FILES)
        try:
            stamp = work_stamp(
                video.stamp(),
                self.method.stamp(video.key),
                self.recipe,
                self.diagnostics,
                self.finish.stamp(),
                video.setup.stamp("start", "end", "fps", "fixes"),
            )
            receipt = Receipt(folder / DONE, stamp)
            stored = None if self.redo else receipt.result()
            if (
                stored
                and inventory.is_whole()
                and not any(note.startswith(UNRECOGNISED) for note in stored["notes"])
            ):
                return Generated(
                    **stored | {"metrics": stored["metrics"] and Metrics(**stored["metrics"]), "reused": True}
                )
            with inventory.replacing():
                receipt.file.remove()
                generated = self._generate(video, folder, bench)
                receipt.write(asdict(generated))
        except UnreachableError:
            raise
        except Exception:
            with suppress(LabgenError):  # the first cause is the one to report
                if (
                    stored_picture(folder)
                    and (stored_result(folder / DONE) or {}).get("recipe") != self.recipe
                ):
                    with inventory.replacing():
                        _set_aside(folder)
            raise
        return generated

    def _generate(self, video: Video, folder: Location, bench: Workbench) -> Generated:
        subject = video.subject(frames := video.frames())
        fixes = Fixes(frames, [(PEOPLE, None)] * self.finish.removes_people)
        background = self.method.run(
            subject, bench if self.finish.in_bursts else replace(bench, recogniser=None)
        )
        retoucher = Retoucher(
            frames, bench.tiles.cores, bench.recogniser or Recogniser.in_process(self.finish.recogniser)
        )
        background = fixes.applied_to(background, retoucher)
        with delivering() as delivery:
            if self.finish.layers:
                write_layers(folder / LAYERS, retoucher, background, delivery)
            else:  # they would be of an earlier picture
                delivery.remove(Inventory(folder, VIDEO_FILES[:1]).files())
        if background.confidence is None:
            (folder / "confidence.png").remove()  # it would describe an earlier run's picture
        else:
            write_image(folder / "confidence.png", background.confidence)
        suffix = usual_suffix(background.picture.dtype, metadata := frames.metadata(background.reference))
        write_signed(folder / f"background{suffix}", background.picture, metadata)
        for name in {*PICTURES, *PREVIOUS} - {f"background{suffix}"}:
            (folder / name).remove()
        shown, truth = rendering(background.picture, metadata), None
        if truths := [frames.fitted(one, "the true background") for one in video.truths()]:
            shown, truths = on_one_scale(as_seen(background.picture, metadata), truths)
            truth = best_truth(shown, truths)
        diagnosis = (
            diagnose(self.method, replace(subject, frames=Viewed(frames)), background, bench)
            if self.diagnostics
            else {}
        )
        is_png_for_show = suffix == ".png" and not is_deep(background.picture) and not metadata.tags
        return Generated(
            None if truth is None else score_background(shown, [truth]),
            self.method.trained_on(video),
            None if background.confidence is None else float(background.confidence.mean() / 255),
            write_views(folder, Viewed(frames), background, shown, truth, diagnosis, is_png_for_show),
            list(background.notes),
            self.method.name,
            self.recipe,
        )


def _set_aside(folder: Location) -> None:
    """An earlier run's picture must not pass for this one's, and is not thrown away either."""
    if picture := stored_picture(folder):
        (folder / f"background.previous{picture.suffix}").write(picture.read())
    for name in (DONE, *PICTURES, "confidence.png"):
        (folder / name).remove()
