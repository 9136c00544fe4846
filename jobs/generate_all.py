"""Generate the background of every video of a dataset."""

from jobs._command_line import run_job
from labgen_ray.cluster.generate import generate_all
from labgen_ray.data.datasets import dataset_root, find_videos
from labgen_ray.data.results import OutputFolder
from labgen_ray.data.storage import Location
from labgen_ray.errors import SettingsError
from labgen_ray.generation import Method
from labgen_ray.report.console import progress_bar, say, show_failures, show_metrics
from labgen_ray.settings import (
    ClusterSettings,
    DatasetSettings,
    MethodSettings,
    SegmenterSettings,
    Settings,
    Text,
    TileCount,
)


class GenerateAllSettings(Settings):
    dataset: DatasetSettings | None = None
    method: MethodSettings
    segmenter: SegmenterSettings
    cluster: ClusterSettings
    data: Text | None
    output: Text | None
    tiles: TileCount | None


def main(settings: GenerateAllSettings) -> bool:
    if (dataset := settings.dataset) is None:
        raise SettingsError("choose a dataset: +dataset=demo, sbmnet, sbi, cdnet or folder")
    videos = find_videos(dataset, settings.data)
    method = Method.load(settings.method, settings.segmenter)
    location = Location.parse(settings.output or f"outputs/generate_all/{dataset.name}")
    output = OutputFolder.create(location, [dataset_root(dataset, settings.data)])
    with progress_bar(f"{settings.method.name} on {dataset.name}") as progress:
        outcomes = generate_all(
            videos,
            output,
            method=method,
            segmenter=settings.segmenter,
            cluster=settings.cluster,
            tiles=settings.tiles,
            progress=progress,
        )
    show_metrics([(video, metrics) for video, metrics in outcomes.done if metrics])
    show_failures(outcomes.failed)
    say(f"{len(outcomes.done)} of {len(videos)} videos done, in {location}")
    return not outcomes.failed


if __name__ == "__main__":
    run_job("generate_all", GenerateAllSettings, main)
