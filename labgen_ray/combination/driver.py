"""The driver of `jobs.sweep_combinations`."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import ray
from ray._private.utils import estimate_available_memory

from labgen_ray.cluster.searchers import fitting_nodes, searchers
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.combination.counts import PatternCounts
from labgen_ray.combination.counts_file import StoredCounts, count_video
from labgen_ray.combination.journal import JournalFolder
from labgen_ray.combination.lineup import Lineup
from labgen_ray.combination.scoring import Scoring
from labgen_ray.combination.searcher import Evidence, check_memory
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.combination.study import Alone, Study, Sweep
from labgen_ray.core.digest import digest
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.mask_files import list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.video import Video
from labgen_ray.errors import ClusterError, DatasetError
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder

ATTEMPTS = 10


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
    if not cluster.joins:
        memory = cluster.memory_gb * 1e9 if cluster.memory_gb else estimate_available_memory()
        check_memory(
            memory, algorithms=len(lineup.combined), max_size=settings.max_size, videos=len(videos), threads=1
        )

    with connect(cluster):
        nodes = partial(fitting_nodes, cluster, len(lineup.combined), settings.max_size)
        run_tasks(int, [()], cluster)  # brings a first node to a cluster that has none
        nodes(len(videos), 0)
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
        for attempt in range(1, ATTEMPTS + 1):
            try:
                with searchers(
                    evidence, settings.max_size, nodes(len(usable), evidence.most_pixels)
                ) as hosts:
                    study = Sweep(evidence, settings, hosts, journal).run(progress.part(0.3, 1))
                break
            except ray.exceptions.RayError as error:
                if attempt == ATTEMPTS:
                    raise ClusterError(f"searchers keep dying; the same command resumes. {error}") from error
                time.sleep(attempt)  # Ray takes a while to notice a lost node
                run_tasks(int, [()], cluster)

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
