"""Count P(foreground | class) on videos that have motion labels."""

from typing import Annotated

from pydantic import Field

from jobs._command_line import run_job
from labgen_ray.cluster.estimate import estimate_priors
from labgen_ray.data.datasets import dataset_root, find_videos, pick
from labgen_ray.data.results import OutputFolder
from labgen_ray.data.storage import Location
from labgen_ray.errors import SettingsError
from labgen_ray.report.console import progress_bar, say, show_failures
from labgen_ray.settings import (
    ClusterSettings,
    Count,
    DatasetSettings,
    Layout,
    SegmenterSettings,
    Settings,
    Text,
)


class EstimatePriorsSettings(Settings):
    dataset: DatasetSettings | None = None
    datasets: tuple[Layout, ...]
    include: tuple[str, ...]
    exclude: tuple[str, ...]
    segmenter: SegmenterSettings
    cluster: ClusterSettings
    data: Text | None
    output: Text | None
    vocabulary_size: Annotated[Count, Field(ge=2, le=1024)]
    max_frames: Count | None


def main(settings: EstimatePriorsSettings) -> bool:
    if bool(settings.dataset) == bool(settings.datasets):
        raise SettingsError("choose one dataset with +dataset=sbi, or several with 'datasets=[sbi,cdnet]'")
    several = [DatasetSettings(name=name) for name in dict.fromkeys(settings.datasets)]
    datasets = [settings.dataset] if settings.dataset else several
    found = [video for dataset in datasets for video in find_videos(dataset, settings.data)]
    videos = pick(found, settings.include, settings.exclude)
    name = "+".join(dataset.name for dataset in datasets)
    location = Location.parse(settings.output or f"outputs/estimate_priors/{name}")
    output = OutputFolder.create(location, [dataset_root(dataset, settings.data) for dataset in datasets])
    with progress_bar(f"priors on {name}") as progress:
        estimation = estimate_priors(
            videos,
            output,
            segmenter=settings.segmenter,
            cluster=settings.cluster,
            vocabulary_size=settings.vocabulary_size,
            max_frames=settings.max_frames,
            progress=progress,
        )
    for video, reason in estimation.left_out:
        say(f"left out {video}: {reason}")
    show_failures(estimation.outcomes.failed)
    priors = estimation.priors
    say(
        f"{len(priors.cv)} classes counted on {len(priors.videos)} of {len(videos)} videos, "
        f"{priors.mp @ priors.mp_share:.1%} foreground, in {location / 'priors.parquet'}"
    )
    return not estimation.outcomes.failed


if __name__ == "__main__":
    run_job("estimate_priors", EstimatePriorsSettings, main)
