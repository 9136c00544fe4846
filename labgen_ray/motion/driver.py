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
from labgen_ray.datasets.mask_output import MASK, MATTE, Reel
from labgen_ray.datasets.video import RESULTS, Video
from labgen_ray.detection.detector import PICTURES, Detector
from labgen_ray.detection.moments import Moment
from labgen_ray.detection.settings import MotionSettings
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.base import Workbench
from labgen_ray.motion.others import OURS, folder_name, is_own, start_detector
from labgen_ray.motion.pictures import VIEW_FILES, ReportPictures
from labgen_ray.motion.saving import Outputs
from labgen_ray.semantics.recogniser import Recogniser
from labgen_ray.semantics.settings import NetworkSettings, PeopleSettings
from labgen_ray.semantics.stamps import network_stamp
from labgen_ray.storage.delivery import Delivery, delivering
from labgen_ray.storage.inventory import Inventory
from labgen_ray.storage.location import Location
from labgen_ray.storage.names import results_path
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import DONE, Receipt, stored_result, work_stamp
from labgen_ray.video.opened import OpenVideo

TAKEAWAYS = "motion"
"""A folder beside the detectors'. It is marked as an output, so that no job takes it for one of them."""
RECEIPT, ERASED, OVERLAY, MATTES = ".detector.json", "erased.mp4", "overlay.mp4", "matte"
TAKEAWAY_FILES = (
    "objects.csv",
    "objects.parquet",
    "events.csv",
    "events.parquet",
    "summary.csv",
    "summary.parquet",
    "objects.dlc.csv",
    "objects.txt",
    OVERLAY,
    ERASED,
    f"{MATTES}/{MATTE}#.png",
)
MASK_FILES = (f"{MASK}#.png", RECEIPT)


class DetectionSettings(MotionSettings, PeopleSettings):
    detectors: tuple[Text, ...] = Field(min_length=1)
    options: dict[str, Any]
    foreground: bool
    tables: Literal["csv", "parquet"]
    exports: tuple[Literal["dlc.csv", "txt"], ...]
    overlay: bool
    erase: bool
    matte: bool

    @property
    def seeks_people(self) -> bool:
        return self.erase and not self.moving_only

    def pictures(self) -> dict[str, Location]:
        return {key: Location.parse(name) for key in PICTURES if (name := getattr(self, key))}

    def looking(self) -> MotionSettings:
        """Hydra gives every setting, so only those that differ from the default overrule a setup file."""
        return MotionSettings(
            **self.model_dump(include={*MotionSettings.model_fields}, exclude_defaults=True)
        )


@dataclass(frozen=True)
class Detected:
    """Without our own detector, only its frames and notes."""

    frames: int
    notes: list[str]
    seconds: float | None = None
    tracks: int | None = None
    events: list[Sequence[Any]] = field(default_factory=list)
    views: list[tuple[str, str]] = field(default_factory=list)
    summary: list[dict[str, Any]] = field(default_factory=list)
    basis: str = ""
    """Changes with the video and with what is found in it, but not with what is written."""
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
    looking = settings.model_dump(include={*MotionSettings.model_fields})
    recipes: dict[str, object] = {
        name: (source_stamp(name), settings.options) if is_own(name) else (name,)
        for name in settings.detectors
    }
    recogniser = settings.recogniser_like(NetworkSettings())
    recognises = OURS in recipes and (
        settings.needs_kinds or settings.seeks_people or any(video.setup.removes_people for video in videos)
    )
    if OURS in recipes:
        recipes[OURS] = (
            looking,
            [file.stamp() for file in pictures.values()],
            settings.needs_kinds and network_stamp(recogniser),
        )
        OutputFolder.create(output.location / TAKEAWAYS)
    settings = settings.model_copy(update={key: str(file) for key, file in pictures.items()})  # as full paths
    with pool_for([Auto()], videos, cluster) as (pool, _):
        costs = pool.measure(lambda video: video.frames().estimate_length(), videos)
        if recognises:
            pool.recognise(recogniser)
        seeker = network_stamp(recogniser) * settings.seeks_people
        return pool.map(_Work(settings, recipes, seeker, output, redo), videos, progress, costs)


@dataclass(frozen=True)
class _Record:
    """Of one detector on one video."""

    receipt: Receipt
    inventories: Sequence[Inventory]

    def result(self) -> dict[str, Any] | None:
        """None too if files have been deleted since."""
        result = self.receipt.result()
        return result if result and all(one.is_whole() for one in self.inventories) else None


@dataclass(frozen=True)
class _Work:
    """On one video. Each detector has a receipt, so adding one does not run the others again."""

    settings: DetectionSettings
    recipes: Mapping[str, object]
    seeker: str
    """The stamp of the recogniser that erasing uses."""
    output: OutputFolder
    redo: bool

    def __call__(self, video: Video, bench: Workbench) -> Detected:
        stamp, takeaways = video.stamp(), self.output.shared() / takeaway_path(video)
        bases = {
            name: work_stamp(stamp, recipe, video.setup.stamp(*("start", "end", "fps") * (name != OURS)))
            for name, recipe in self.recipes.items()
        }
        records = {name: self._record(name, video, basis) for name, basis in bases.items()}
        results = {name: None if self.redo else record.result() for name, record in records.items()}
        if stale := [name for name, result in results.items() if not result]:
            with ExitStack() as working:
                for inventory in (one for name in stale for one in records[name].inventories):
                    working.enter_context(inventory.replacing())
                outdated: Sequence[Inventory] = []
                if OURS in stale:  # what is not asked for again stays only if it is still true
                    is_same = (stored_result(takeaways / DONE) or {}).get("basis") == bases[OURS]
                    outdated = [Inventory(takeaways, VIEW_FILES)] if is_same else records[OURS].inventories
                for name in stale:
                    records[name].receipt.file.remove()
                with delivering() as delivery:
                    delivery.remove(file for inventory in outdated for file in inventory.files())
                    detected = self._detect(video, stale, bench, delivery)
                for name in stale:
                    own = detected if name == OURS else Detected(detected.frames, detected.notes)
                    results[name] = asdict(replace(own, basis=bases[name]))
                    records[name].receipt.write(results[name])
        return replace(Detected(**results.get(OURS) or next(iter(results.values())) or {}), reused=not stale)

    def _record(self, name: str, video: Video, basis: str) -> _Record:
        settings, root = self.settings, self.output.location
        masks = self.output.inventory(root / mask_path(name, video), MASK_FILES)
        if name != OURS:
            return _Record(Receipt(masks.folder / RECEIPT, basis), [masks])
        takeaways = self.output.inventory(root / takeaway_path(video), (*TAKEAWAY_FILES, *VIEW_FILES, DONE))
        wishes = (
            settings.foreground,
            settings.tables,
            settings.erase,
            settings.matte,
            self.seeker,
            settings.exports,
            settings.overlay,
        )
        return _Record(
            Receipt(takeaways.folder / DONE, work_stamp(basis, wishes)),
            [takeaways, masks] if settings.foreground or masks.files() else [takeaways],
        )

    def _detect(self, video: Video, names: Sequence[str], bench: Workbench, delivery: Delivery) -> Detected:
        frames = video.frames()
        with ExitStack() as opened:
            others = [
                (
                    start_detector(name, self.settings.options),
                    opened.enter_context(self._masks(name, video).writer(frames.rate(), delivery)),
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
            recogniser = bench.recogniser or Recogniser.in_process(
                self.settings.recogniser_like(NetworkSettings())
            )
            detector = Detector(
                frames, self.settings.looking(), recogniser=recogniser, seeks_people=bool(self.seeker)
            )
            moments = detector.moments(
                bench.tiles, bench.tiles.cores, bench.progress, erases=self.settings.erase, share=shared
            )
            detected = self._take_away(video, frames, moments, detector, delivery)
        return replace(detected, notes=frames.notes() + detector.notes + frames.timing_notes())

    def _masks(self, name: str, video: Video) -> Reel:
        return Reel(self.output.location / mask_path(name, video), MASK)

    def _take_away(
        self,
        video: Video,
        frames: OpenVideo,
        moments: Iterator[Moment],
        detector: Detector,
        delivery: Delivery,
    ) -> Detected:
        settings, folder = self.settings, self.output.location / takeaway_path(video)
        outputs = Outputs(
            [folder / f"objects.{ending}" for ending in (settings.tables, *settings.exports)],
            folder / f"events.{settings.tables}",
            folder / f"summary.{settings.tables}",
            Reel(folder / OVERLAY) if settings.overlay else None,
            Reel(folder / ERASED) if settings.erase else None,
            self._masks(OURS, video) if settings.foreground else None,
            Reel(folder / MATTES, MATTE) if settings.matte else None,
        )
        with TemporaryDirectory() as scratch:
            views = ReportPictures(Path(scratch))
            found = outputs.save(views.watch(moments), frames, detector, delivery)
            shown = views.write(folder, found, delivery)
        tracks = sum(1 for _ in found.tracks.each())
        return Detected(views.frames, [], views.seconds, tracks, list(found.events), shown, found.summary)
