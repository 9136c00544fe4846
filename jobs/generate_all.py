"""Generate the background of every video of a dataset."""

import time
from typing import Literal

from jobs._command_line import ReadingSettings, open_output, output_location, run_job
from labgen_ray.cameras.activity import Watching, with_setups
from labgen_ray.cameras.archive import BOOKMARKS, Archive
from labgen_ray.cameras.catalogue import Schedule
from labgen_ray.cameras.driver import update_cameras
from labgen_ray.cameras.report import CAMERA_TABLES, write_camera_report
from labgen_ray.cameras.update import Update, recipe_of
from labgen_ray.cluster.settings import ClusterSettings, TileCount
from labgen_ray.core.settings import Seconds, Text
from labgen_ray.datasets.layouts import dataset_root, find_dataset, pick
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.detection.settings import MotionSettings, SomeKinds
from labgen_ray.errors import SettingsError
from labgen_ray.generation.driver import Finish, generate_all, recipe_for
from labgen_ray.generation.report import metrics_table, write_generation_report
from labgen_ray.generation.submission import SBMNET_VIDEOS, SUBMISSION
from labgen_ray.methods import AnyMethod
from labgen_ray.report.console import progress_bar, say, show_failures, show_lines, show_table
from labgen_ray.semantics.settings import PeopleSettings, SegmenterSettings
from labgen_ray.setups.finding import setup_notes
from labgen_ray.storage.location import Location
from labgen_ray.storage.names import results_path

DEFAULT_LAST = 2 * 3600


class GenerateAllSettings(ReadingSettings, PeopleSettings):
    dataset: DatasetSettings | None = None
    method: AnyMethod
    segmenter: SegmenterSettings
    cluster: ClusterSettings
    data: Text | None
    output: Text | None
    tiles: TileCount | None
    diagnostics: bool
    submission: bool
    redo: bool
    last: Seconds | None
    every: Seconds | None
    accept: tuple[Text, ...]
    motion: bool
    kinds: bool
    only: SomeKinds | None
    remove: Literal["people"] | None
    layers: bool


def main(settings: GenerateAllSettings) -> bool:
    if (dataset := settings.dataset) is None:
        raise SettingsError("choose a dataset: +dataset=demo, sbmnet, sbi, cdnet, folder or cameras")
    if settings.submission and (dataset.name != "sbmnet" or settings.crop or settings.scale < 1):
        raise SettingsError("submission=true is for +dataset=sbmnet, without crop or scale")
    show_lines([f"WARNING {note}" for note in settings.method.unused(settings.segmenter)])
    if (settings.kinds or settings.only) and not settings.motion:
        raise SettingsError("kinds and only need motion=true")
    if dataset.name == "cameras":
        return update(settings, dataset)
    if settings.last or settings.every or settings.accept or settings.motion:
        raise SettingsError("last, every, accept and motion are for +dataset=cameras")
    found = find_dataset(dataset, settings.data, settings.reading())
    videos, notes = found.videos, found.notes()
    method = settings.method.prepared(settings.segmenter)
    location = output_location(settings.output, f"generate_all/{dataset.name}")
    inputs = [dataset_root(dataset, settings.data), *map(Location.parse, method.inputs())]
    parts = (results_path(video.key) for video in videos)
    with open_output(
        settings,
        location,
        inputs,
        videos,
        ["metrics.parquet", SUBMISSION],
        parts,
        recipe_for(method, videos[0]),
    ) as output:
        with progress_bar(f"{settings.method.name} on {dataset.name}") as progress:
            outcomes = generate_all(
                videos,
                output,
                method=method,
                cluster=settings.cluster,
                tiles=settings.tiles,
                diagnostics=settings.diagnostics,
                submission=settings.submission,
                finish=Finish(
                    settings.recogniser_like(settings.segmenter),
                    not settings.moving_only,
                    bool(settings.remove),
                    settings.layers,
                ),
                redo=settings.redo,
                progress=progress,
            )
        write_generation_report(location, f"{settings.method.name} on {dataset.name}", outcomes, notes)
    show_table(metrics_table(outcomes))
    show_lines([f"WARNING {video}: {text}" for video, one in outcomes.done for text in one.notes])
    show_lines(notes)
    show_failures(outcomes.failed)
    if settings.submission and outcomes.failed:
        say(f"no {SUBMISSION}, since it would lack videos", problem=True)
    elif settings.submission:
        say(f"{SUBMISSION} holds {len(videos)} videos; SBMnet's site expects all {SBMNET_VIDEOS}")
    done, reused = len(outcomes.done), sum(one.reused for _, one in outcomes.done)
    say(f"{done} of {len(videos)} videos done, {reused} of them earlier; see {location / 'report.html'}")
    return not outcomes.failed


def update(settings: GenerateAllSettings, dataset: DatasetSettings) -> bool:
    if settings.last and settings.every:
        raise SettingsError("give last or every, not both")
    if settings.remove or settings.layers:
        raise SettingsError("remove and layers are not for cameras")
    if given := settings.reading().changed():
        raise SettingsError(f"cameras are read as they are, so leave out {' and '.join(given)}")
    schedule = Schedule(settings.every or settings.last or DEFAULT_LAST, repeats=bool(settings.every))
    root, now = dataset_root(dataset, settings.data), time.time()
    archive, method = Archive(root, dataset, schedule, now), settings.method.prepared(settings.segmenter)
    location = output_location(settings.output, "generate_all/cameras")
    looking = MotionSettings(kinds=settings.kinds, only=settings.only)
    motion = Watching(looking, settings.recogniser_like(settings.segmenter)) if settings.motion else None
    archive.resume(location, recipe_of(method, schedule, motion), redo=settings.redo)
    cameras = pick(archive.cameras(), dataset.include, dataset.exclude)
    cameras = with_setups(cameras, root) if motion else cameras
    accepted = [camera.name for camera in pick(cameras, settings.accept, ())] if settings.accept else []
    parts = [results_path(camera.name) for camera in cameras]
    files = [BOOKMARKS, *CAMERA_TABLES, *(f"{part}/" for part in parts)]
    with open_output(settings, location, [root], [], files, parts) as output:
        work = Update(method, schedule, output, now, settings.redo, accepted, motion)
        with progress_bar(f"{settings.method.name} on {len(cameras)} cameras") as progress:
            outcomes = update_cameras(
                archive, cameras, work, cluster=settings.cluster, tiles=settings.tiles, progress=progress
            )
        notes = [
            *archive.notes,
            *setup_notes(one.setup for one in cameras),
            *(note for _, status in outcomes.done for note in status.notes),
        ]
        show_table(write_camera_report(location, outcomes, schedule, now, notes))
    computed = sum(status.computed for _, status in outcomes.done)
    say("\n".join([*notes, f"{computed} periods computed; see {location / 'report.html'}"]))
    return not (outcomes.failed or any(status.storage_failure for _, status in outcomes.done))


if __name__ == "__main__":
    run_job("generate_all", GenerateAllSettings, main)
