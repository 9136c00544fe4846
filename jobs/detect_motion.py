"""Find what moved in every video of a dataset."""

from jobs._command_line import ReadingSettings, open_output, output_location, run_job
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.settings import Text
from labgen_ray.datasets.layouts import dataset_root, find_dataset
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.errors import SettingsError
from labgen_ray.motion.driver import TAKEAWAYS, DetectionSettings, detect_all, mask_path, takeaway_path
from labgen_ray.motion.others import OURS, check_detectors, folder_name
from labgen_ray.motion.report import write_motion_report
from labgen_ray.report.console import progress_bar, say, show_failures, show_lines
from labgen_ray.report.page import table_files


class DetectMotionSettings(DetectionSettings, ReadingSettings):
    dataset: DatasetSettings | None = None
    cluster: ClusterSettings
    data: Text | None
    output: Text | None
    redo: bool


def main(settings: DetectMotionSettings) -> bool:
    if (dataset := settings.dataset) is None:
        raise SettingsError("choose a dataset: +dataset=demo, sbmnet, sbi, cdnet or folder")
    check_detectors(names := settings.detectors)
    if OURS not in names and (
        settings.erase or settings.matte or settings.overlay or settings.exports or settings.needs_kinds
    ):
        raise SettingsError(f"erase, matte, overlay, exports, kinds and only need {OURS} among the detectors")
    if not settings.foreground and names != (OURS,):
        raise SettingsError(f"only {OURS} writes anything but masks, so foreground=false is for it alone")
    for key, file in settings.pictures().items():
        if not file.exists():
            raise SettingsError(f"{key}: {file} does not exist")
    found = find_dataset(dataset, settings.data, settings.reading())
    videos, notes = found.videos, found.notes()
    location = output_location(settings.output, f"detect_motion/{dataset.name}")
    files = [f"{folder_name(name)}/" for name in names] + [
        f"{TAKEAWAYS}/",
        *table_files("events", "summary"),
    ] * (OURS in names)
    parts = [*map(takeaway_path, videos), *(mask_path(name, video) for name in names for video in videos)]
    title = f"{', '.join(map(folder_name, names))} on {dataset.name}"
    with open_output(
        settings, location, [dataset_root(dataset, settings.data)], videos, files, parts
    ) as output:
        with progress_bar(title) as progress:
            own = DetectionSettings(**settings.model_dump(include={*DetectionSettings.model_fields}))
            outcomes = detect_all(
                videos, output, own, cluster=settings.cluster, redo=settings.redo, progress=progress
            )
        write_motion_report(location, title, outcomes, notes, with_events=OURS in names)
    show_lines([f"WARNING {video}: {text}" for video, one in outcomes.done for text in one.notes])
    show_lines(notes)
    show_failures(outcomes.failed)
    done, reused = len(outcomes.done), sum(one.reused for _, one in outcomes.done)
    say(f"{done} of {len(videos)} videos done, {reused} of them earlier; see {location / 'report.html'}")
    return not outcomes.failed


if __name__ == "__main__":
    run_job("detect_motion", DetectMotionSettings, main)
