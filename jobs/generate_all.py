"""Generate the background of every video of a dataset."""

from jobs._command_line import output_location, run_job
from labgen_ray.cluster.generate import generate_all
from labgen_ray.data.datasets import dataset_root, find_videos
from labgen_ray.data.results import OutputFolder
from labgen_ray.data.submission import SBMNET_VIDEOS, SUBMISSION
from labgen_ray.errors import SettingsError
from labgen_ray.generation import Method
from labgen_ray.report.console import progress_bar, say, show_failures, show_table
from labgen_ray.report.generation import metrics_table, write_generation_report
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
    diagnostics: bool
    submission: bool
    redo: bool


def main(settings: GenerateAllSettings) -> bool:
    if (dataset := settings.dataset) is None:
        raise SettingsError("choose a dataset: +dataset=demo, sbmnet, sbi, cdnet or folder")
    if settings.submission and dataset.name != "sbmnet":
        raise SettingsError("submission=true is for +dataset=sbmnet")
    videos = find_videos(dataset, settings.data)
    method = Method.load(settings.method, settings.segmenter)
    location = output_location(settings.output, f"generate_all/{dataset.name}")
    output = OutputFolder.create(location, [dataset_root(dataset, settings.data)])
    output.record(settings)
    with progress_bar(f"{settings.method.name} on {dataset.name}") as progress:
        outcomes = generate_all(
            videos,
            output,
            method=method,
            segmenter=settings.segmenter,
            cluster=settings.cluster,
            tiles=settings.tiles,
            diagnostics=settings.diagnostics,
            submission=settings.submission,
            redo=settings.redo,
            progress=progress,
        )
    write_generation_report(location, f"{settings.method.name} on {dataset.name}", outcomes)
    show_table(metrics_table(outcomes))
    show_failures(outcomes.failed)
    if settings.submission and outcomes.failed:
        say(f"no {SUBMISSION}, since it would lack videos", problem=True)
    elif settings.submission:
        say(f"{SUBMISSION} holds {len(videos)} videos; SBMnet's site expects all {SBMNET_VIDEOS}")
    done, reused = len(outcomes.done), sum(one.reused for _, one in outcomes.done)
    say(f"{done} of {len(videos)} videos done, {reused} of them earlier; see {location / 'report.html'}")
    return not outcomes.failed


if __name__ == "__main__":
    run_job("generate_all", GenerateAllSettings, main)
