"""A search on masks that a caller hands over, on this machine's threads."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any

import cv2

from labgen_ray.combination.counts import PatternCounts, count_patterns
from labgen_ray.combination.lineup import Lineup
from labgen_ray.combination.scoring import CountedVideo
from labgen_ray.combination.search import Findings
from labgen_ray.combination.searcher import Evidence, Searcher, check_memory
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.combination.study import Scored, Sweep
from labgen_ray.core.arrays import Plane
from labgen_ray.core.hosts import ThreadHost
from labgen_ray.core.memory import free_memory
from labgen_ray.core.progress import Progress
from labgen_ray.datasets.given_masks import beside_given_labels
from labgen_ray.errors import MaskError


class _NoJournal:
    def load(self, search: str) -> Findings:
        return Findings()

    def save(self, search: str, findings: Findings) -> None:
        pass


def search_here(
    masks: Mapping[str, Any], labels: Any, settings: SearchSettings, progress: Progress
) -> tuple[list[Scored], list[str]]:
    """The leaders, and the videos that were left out."""
    if not (isinstance(masks, Mapping) and masks):
        raise MaskError("masks must be a mapping from each algorithm's name to its masks")
    if not isinstance(labels, Mapping):
        masks, labels = {name: {"the video": own} for name, own in masks.items()}, {"the video": labels}
    names, threads = Lineup.of(list(masks), settings).combined, cv2.getNumberOfCPUs()
    settings = settings.model_copy(update={"max_size": min(settings.max_size, len(names))})
    check = partial(
        check_memory, free_memory(), algorithms=len(names), max_size=settings.max_size, threads=threads
    )
    check(videos=len(labels))
    counted = {key: _count(key, {name: masks[name] for name in names}, labels[key]) for key in labels}
    if not (usable := [pair for pair in counted.values() if all(pair[0].totals)]):
        raise MaskError("the labels must have both foreground and background")
    evidence = Evidence(names, tuple(video for video, _ in usable), lambda index: usable[index][1], "")
    check(videos=len(usable), most_pixels=evidence.most_pixels)
    searcher = Searcher(evidence, settings.max_size, threads)
    hosts = [ThreadHost(searcher) for _ in range(threads)]
    sweep = Sweep(evidence, settings, lambda: hosts, _NoJournal())
    return sweep.leaders(progress), [key for key, (video, _) in counted.items() if not all(video.totals)]


def _count(key: str, masks: Mapping[str, Any], labels: Iterable[Any]) -> tuple[CountedVideo, PatternCounts]:
    for name, videos in masks.items():
        if not isinstance(videos, Mapping) or key not in videos:
            raise MaskError(f"{name} has no masks for {key}")
    frames = 0

    def each_frame() -> Iterator[tuple[Plane, list[Plane]]]:
        nonlocal frames
        for frame in beside_given_labels({name: videos[key] for name, videos in masks.items()}, labels):
            frames += 1
            yield frame

    counts, (category, _, name) = count_patterns(each_frame()), str(key).rpartition("/")
    background, foreground = counts.pixels.sum(axis=0).tolist()
    return CountedVideo(category, name, frames, (background, foreground)), counts
