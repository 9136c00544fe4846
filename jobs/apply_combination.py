"""Combine new masks with a winner that a sweep saved."""

from jobs._command_line import open_output, output_location, run_job
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.combination.apply import apply_combiner
from labgen_ray.combination.combiner_file import read_combiner
from labgen_ray.core.settings import Settings, Text
from labgen_ray.datasets.layouts import dataset_root, find_videos, with_labels
from labgen_ray.datasets.mask_files import find_algorithms
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import RESULTS, Video
from labgen_ray.report.console import progress_bar, say
from labgen_ray.report.page import write_page
from labgen_ray.report.tables import Table
from labgen_ray.storage.location import Location


class ApplyCombinationSettings(Settings):
    combiner: Text
    masks: Text
    dataset: DatasetSettings | None = None
    cluster: ClusterSettings
    data: Text | None
    output: Text | None


def main(settings: ApplyCombinationSettings) -> bool:
    file, masks = Location.parse(settings.combiner), Location.parse(settings.masks)
    combiner, sources = read_combiner(file), find_algorithms(masks)
    dataset = settings.dataset
    inputs = [masks, *(sources[name] for name in sources.keys() & combiner.algorithms)]
    videos: list[Video] = []
    notes: list[str] = []
    if dataset and dataset.name != "demo":
        videos, notes = with_labels(find_videos(dataset, settings.data))
        inputs.append(dataset_root(dataset, settings.data))
    location = output_location(settings.output, f"apply_combination/{file.stem}")
    with open_output(settings, location, inputs, videos, [f"{RESULTS}/"], [RESULTS]) as output:
        with progress_bar(file.stem) as progress:
            frames = apply_combiner(
                combiner, sources, output, videos=videos, cluster=settings.cluster, progress=progress
            )
        algorithms = ", ".join(combiner.algorithms)
        note = f"{combiner.strategy} of {algorithms}, at the threshold {combiner.threshold:.4g}."
        written = Table(
            "Masks written", [{"video": video, "masks": count} for video, count in frames.items()], note
        )
        write_page(location, file.stem, [written], notes)
    say(
        "\n".join(
            [*notes, f"{sum(frames.values())} masks of {len(frames)} videos are in {location / RESULTS}"]
        )
    )
    return True


if __name__ == "__main__":
    run_job("apply_combination", ApplyCombinationSettings, main)
