"""Search every combination of some motion detectors' masks."""

from jobs._command_line import open_output, output_location, run_job
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.combination.demo import write_demo
from labgen_ray.combination.driver import sweep_combinations
from labgen_ray.combination.report import REPORT_FILES, write_combination_report
from labgen_ray.combination.results import RESULT_FILES, write_sweep
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.core.settings import Text
from labgen_ray.datasets.layouts import dataset_root, find_videos, pick, with_labels
from labgen_ray.datasets.mask_files import find_algorithms
from labgen_ray.datasets.placement import check_placement
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import Video
from labgen_ray.errors import SettingsError
from labgen_ray.report.console import progress_bar, say, show_table
from labgen_ray.storage.location import Location
from labgen_ray.storage.marker import is_output_folder
from labgen_ray.storage.output import OutputFolder


class SweepCombinationsSettings(SearchSettings):
    dataset: DatasetSettings | None = None
    cluster: ClusterSettings
    data: Text | None
    masks: Text | None
    counts: Text | None
    output: Text | None


def main(settings: SweepCombinationsSettings) -> bool:
    if (dataset := settings.dataset) is None:
        raise SettingsError("choose a dataset with motion labels: +dataset=cdnet or demo")
    location = output_location(settings.output, f"sweep_combinations/{dataset.name}")
    inputs = [
        dataset_root(dataset, settings.data),
        *([Location.parse(settings.masks)] if settings.masks else []),
    ]
    videos: list[Video] = []
    notes: list[str] = []
    sources = find_algorithms(Location.parse(settings.masks)) if settings.masks else {}
    if dataset.name != "demo":
        videos, notes = with_labels(find_videos(dataset, settings.data))
        if not settings.masks:
            raise SettingsError("masks=DIR must be given: it holds a folder or an archive per algorithm")
    counts = Location.parse(settings.counts) if settings.counts else location / "counts"
    check_placement(counts, inputs, videos, [])
    files = [*REPORT_FILES, *RESULT_FILES, "searches/"] + ["demo/"] * (dataset.name == "demo")
    files += [] if settings.counts or is_output_folder(counts) else ["counts/"]
    with open_output(settings, location, inputs, videos, files, ["searches", "winners"]) as output:
        if dataset.name == "demo":
            videos, masks = write_demo(location / "demo")
            videos, sources = (
                pick(videos, dataset.include, dataset.exclude),
                sources or find_algorithms(masks),
            )
        sweep(settings, dataset.name, videos, sources, output, OutputFolder.create(counts), notes)
    return True


def sweep(
    settings: SweepCombinationsSettings,
    name: str,
    videos: list[Video],
    sources: dict[str, Location],
    output: OutputFolder,
    counts: OutputFolder,
    notes: list[str],
) -> None:
    location = output.location
    search = SearchSettings(**settings.model_dump(include=set(SearchSettings.model_fields)))
    with progress_bar(f"combinations on {name}") as progress:
        outcome = sweep_combinations(
            videos, sources, output, counts, settings=search, cluster=settings.cluster, progress=progress
        )
    notes += [f"left out {video}: its counted pixels are all of one kind" for video in outcome.left_out]
    if search.held_out_size and not outcome.study.held_out:
        notes.append("no held-out F1: that needs two categories, and held_out_size to cover the required")
    winners = write_combination_report(location, outcome.study, outcome.alone, notes)
    write_sweep(location, outcome.study, outcome.alone, search)
    show_table(winners)
    say(
        "\n".join(
            [
                *notes,
                f"counted {outcome.recounted} of {len(videos)} videos afresh; see {location / 'report.html'}",
            ]
        )
    )


if __name__ == "__main__":
    run_job("sweep_combinations", SweepCombinationsSettings, main)
