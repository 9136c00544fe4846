"""The driver of `jobs.sweep_combinations`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from labgen_ray.cluster.resident import fitting_nodes, local_memory, with_residents
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.combination.counts import PatternCounts
from labgen_ray.combination.counts_file import StoredCounts, count_video
from labgen_ray.combination.journal import JournalFolder
from labgen_ray.combination.lineup import Lineup
from labgen_ray.combination.scoring import Scoring
from labgen_ray.combination.searcher import Evidence, Searcher, check_memory
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.combination.study import Alone, Study, Sweep
from labgen_ray.core.digest import digest
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.mask_files import list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.video import Video
from labgen_ray.errors import DatasetError
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder


@dataclass(frozen=True)
class SweepOutcome:
    study: Study
    alone: list[Alone]
    left_out: list[Video]
    """They have no foreground or no background."""
    recounted: int


def sweep_combinations(
    videos: Sequence[Video],
    sources: Mapping[str, Location],
    output: OutputFolder,
    counts: OutputFolder,
    *,
    settings: SearchSettings,
    cluster: ClusterSettings,
    progress: Progress = SILENT,
) -> SweepOutcome:
    lineup = Lineup.of(list(sources), settings)
    settings = settings.model_copy(update={"max_size": min(settings.max_size, len(lineup.combined))})

    def check(videos: int, most_pixels: int, memory: float, threads: int) -> None:
        size = {"algorithms": len(lineup.combined), "max_size": settings.max_size}
        check_memory(memory, **size, videos=videos, threads=threads, most_pixels=most_pixels)

    if not cluster.joins:
        check(len(videos), 0, local_memory(cluster), 1)
    with connect(cluster):
        fitting_nodes(cluster, partial(check, len(videos), 0))
        keys = [video.key for video in videos]
        masks = run_tasks(
            _find_masks,
            [(name, sources[name], keys, counts) for name in lineup.everyone],
            cluster,
            progress.part(0, 0.02),
        )
        stored = run_tasks(
            _count,
            [(video, own, counts) for video, *own in zip(videos, *masks, strict=True)],
            cluster,
            progress.part(0.02, 0.3),
        )
        usable = [one for one in stored if all(one.video.totals)]
        if not usable:
            raise DatasetError("no video has both foreground and background among its counted pixels")
        evidence = _evidence(usable, lineup.combined)
        journal = JournalFolder(output.location / "searches")
        study = with_residents(
            lambda hosts: Sweep(evidence, settings, hosts, journal).run(progress.part(0.3, 1)),
            partial(Searcher, evidence, settings.max_size),
            partial(fitting_nodes, cluster, partial(check, len(usable), evidence.most_pixels)),
        )

    scoring = Scoring.of(evidence.videos, settings.averaging)
    alone = [
        Alone(
            name,
            name in lineup.combined,
            scoring.indicators(np.array([one.detected[name] for one in usable]).T),
        )
        for name in lineup.everyone
    ]
    left_out = [video for video, one in zip(videos, stored, strict=True) if not all(one.video.totals)]
    return SweepOutcome(study, alone, left_out, sum(one.rebuilt for one in stored))


def _find_masks(algorithm: str, source: Location, videos: Sequence[str], counts: OutputFolder) -> list[Masks]:
    folders = list_masks(source, counts.shared() / ".zips")
    return [Masks.find(algorithm, video, folders) for video in videos]


def _count(video: Video, masks: Sequence[Masks], counts: OutputFolder) -> StoredCounts:
    return count_video(video, masks, counts.shared() / f"{video.key}.parquet")


def _load(stored: Sequence[StoredCounts], algorithms: Sequence[str], video: int) -> PatternCounts:
    return stored[video].load(algorithms)


def _evidence(stored: Sequence[StoredCounts], algorithms: tuple[str, ...]) -> Evidence:
    stamps = [(one.video, one.labels_stamp, [(a, one.stamps[a]) for a in algorithms]) for one in stored]
    return Evidence(
        algorithms, tuple(one.video for one in stored), partial(_load, stored, algorithms), digest(stamps)
    )
