"""The driver of `jobs.detect_motion`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pydantic import Field

from labgen_ray.cluster.pool import pool_for
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.frames import Shot, Viewed
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.plugins import source_stamp
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.core.settings import Text
from labgen_ray.datasets.mask_output import MASK, MATTE, Reel, earlier_masks
from labgen_ray.datasets.video import RESULTS, Video
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.base import Workbench
from labgen_ray.motion.detector import Detector
from labgen_ray.motion.moments import Moment
from labgen_ray.motion.others import OURS, folder_name, is_own, start_detector
from labgen_ray.motion.saving import Outputs
from labgen_ray.motion.settings import MotionSettings
from labgen_ray.motion.views import Views
from labgen_ray.storage.location import Location
from labgen_ray.storage.names import results_path
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import DONE, Receipt, work_stamp
from labgen_ray.video.opened import OpenVideo

TAKEAWAYS = "motion"
"""A folder beside the detectors'. It is marked as an output, so that no job takes it for one of them."""
RECEIPT, ERASED, MATTES = ".detector.json", "erased.mp4", "matte"


class DetectionSettings(MotionSettings):
    detectors: tuple[Text, ...] = Field(min_length=1)
    options: dict[str, Any]
    foreground: bool
    tables: Literal["csv", "parquet"]
    erase: bool
    matte: bool

    def pictures(self) -> dict[str, Location]:
        named = {"background": self.background, "region": self.region}
        return {key: Location.parse(name) for key, name in named.items() if name}


@dataclass(frozen=True)
class Detected:
    """Without our own detector, only its frames and notes."""

    frames: int
    notes: list[str]
    seconds: float | None = None
    tracks: int | None = None
    events: list[Sequence[float]] = field(default_factory=list)
    views: list[tuple[str, str]] = field(default_factory=list)
    reused: bool = False


def mask_path(detector: str, video: Video) -> str:
    return f"{folder_name(detector)}/{RESULTS}/{video.key}"


def takeaway_path(video: Video) -> str:
    return f"{TAKEAWAYS}/{results_path(video.key)}"


def detect_all(
    videos: Sequence[Video],
    output: OutputFolder,
    settings: DetectionSettings,
    *,
    cluster: ClusterSettings,
    redo: bool = False,
    progress: Progress = SILENT,
) -> Outcomes[Video, Detected]:
    """Write every detector's masks, and our own's tables and pictures."""
    pictures = settings.pictures()
    ours = settings.model_dump(include={*DetectionSettings.model_fields} - {"detectors", "options"})
    recipes: dict[str, object] = {
        name: (source_stamp(name), settings.options) if is_own(name) else (name,)
        for name in settings.detectors
    }
    if OURS in recipes:
        recipes[OURS] = ours, [file.stamp() for file in pictures.values()]
        OutputFolder.create(output.location / TAKEAWAYS)
    settings = settings.model_copy(update={key: str(file) for key, file in pictures.items()})  # as full paths
    with pool_for([Auto()], videos, cluster) as (pool, _):
        costs = pool.measure(lambda video: video.frames().estimate_length(), videos)
        return pool.map(_Work(settings, recipes, output, redo), videos, progress, costs)


@dataclass(frozen=True)
class _Work:
    """On one video. Each detector has a receipt, so adding one does not run the others again."""

    settings: DetectionSettings
    recipes: Mapping[str, object]
    output: OutputFolder
    redo: bool

    def __call__(self, video: Video, bench: Workbench) -> Detected:
        root, stamp = self.output.shared(), video.stamp()
        receipts = {
            name: Receipt(
                root / takeaway_path(video) / DONE
                if name == OURS
                else root / mask_path(name, video) / RECEIPT,
                work_stamp(stamp, recipe),
            )
            for name, recipe in self.recipes.items()
        }
        results: dict[str, Any] = {
            name: None if self.redo else self._stored(name, video, one) for name, one in receipts.items()
        }
        if stale := [name for name, result in results.items() if not result]:
            for name in stale:
                receipts[name].file.remove()
            detected = self._detect(video, stale, bench)
            for name in stale:
                results[name] = asdict(
                    detected if name == OURS else Detected(detected.frames, detected.notes)
                )
                receipts[name].write(results[name])
        return replace(Detected(**results.get(OURS) or next(iter(results.values()))), reused=not stale)

    def _stored(self, name: str, video: Video, receipt: Receipt) -> Any:
        """None too if masks have been deleted since."""
        result, masks = receipt.result(), self.output.location / mask_path(name, video)
        return (
            result
            if result and (not self.settings.foreground or len(earlier_masks(masks)) == result["frames"])
            else None
        )

    def _detect(self, video: Video, names: Sequence[str], bench: Workbench) -> Detected:
        frames = video.frames()
        detector = Detector(frames, self.settings)
        with ExitStack() as opened:
            others = [
                (
                    start_detector(name, self.settings.options),
                    opened.enter_context(self._masks(name, video).writer(frames.rate())),
                )
                for name in names
                if name != OURS
            ]

            def shared(shots: Iterable[Shot]) -> Iterator[Shot]:
                for shot in shots:
                    for mask_of, add in others:
                        add(replace(shot, pixels=mask_of(shot.pixels)))
                    yield shot

            if OURS not in names:
                shots = bench.progress.track(shared(Viewed(frames).shots()), frames.estimate_length())
                return Detected(sum(1 for _ in shots), frames.notes())
            moments = detector.moments(bench.tiles, bench.tiles.cores, bench.progress, share=shared)
            detected = self._take_away(video, frames, moments)
        return replace(detected, notes=frames.notes() + detector.notes)

    def _masks(self, name: str, video: Video) -> Reel:
        return Reel(self.output.location / mask_path(name, video), MASK)

    def _take_away(self, video: Video, frames: OpenVideo, moments: Iterator[Moment]) -> Detected:
        settings, folder = self.settings, self.output.location / takeaway_path(video)
        outputs = Outputs(
            folder / f"objects.{settings.tables}",
            folder / f"events.{settings.tables}",
            Reel(folder / ERASED) if settings.erase else None,
            self._masks(OURS, video) if settings.foreground else None,
            Reel(folder / MATTES, MATTE) if settings.matte else None,
        )
        with TemporaryDirectory() as scratch:
            views = Views(Path(scratch))
            events = outputs.save(views.watch(moments), frames)
            shown = views.write(folder, events)
        return Detected(views.frames, [], views.seconds, views.tracks, list(events), shown)
