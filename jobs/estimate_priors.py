"""Count P(foreground | class) on videos that have motion labels."""

from typing import Annotated

from pydantic import Field

from jobs._command_line import open_output, output_location, run_job
from jobs._datasets import SeveralDatasets
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.settings import Count, Text
from labgen_ray.priors.driver import estimate_priors
from labgen_ray.priors.report import write_priors_report
from labgen_ray.report.console import progress_bar, say, show_failures
from labgen_ray.semantics.settings import SegmenterSettings


class EstimatePriorsSettings(SeveralDatasets):
    segmenter: SegmenterSettings
    cluster: ClusterSettings
    output: Text | None
    vocabulary_size: Annotated[Count, Field(ge=2, le=1024)]
    max_frames: Count | None


def main(settings: EstimatePriorsSettings) -> bool:
    videos = settings.videos()
    location = output_location(settings.output, f"estimate_priors/{settings.name}")
    files = ["priors.parquet", "priors.png", "scenes/", "counts/"]
    with open_output(settings, location, settings.roots(), videos, files, ["scenes", "counts"]) as output:
        with progress_bar(f"priors on {settings.name}") as progress:
            estimation = estimate_priors(
                videos,
                output,
                segmenter=settings.segmenter,
                cluster=settings.cluster,
                vocabulary_size=settings.vocabulary_size,
                max_frames=settings.max_frames,
                progress=progress,
            )
        notes = [f"left out {video}: {reason}" for video, reason in estimation.left_out]
        write_priors_report(location, estimation.priors, estimation.outcomes.failed, notes)
    for note in notes:
        say(note)
    show_failures(estimation.outcomes.failed)
    priors = estimation.priors
    say(
        f"{len(priors.cv)} classes counted on {len(priors.videos)} of {len(videos)} videos, "
        f"{priors.mp @ priors.mp_share:.1%} foreground, in {location / 'priors.parquet'}"
    )
    return not estimation.outcomes.failed


if __name__ == "__main__":
    run_job("estimate_priors", EstimatePriorsSettings, main)
