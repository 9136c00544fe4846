"""The driver of `jobs.evaluate`."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.mask_files import list_masks
from labgen_ray.datasets.masks import Masks
from labgen_ray.datasets.video import Video
from labgen_ray.errors import DatasetError, MaskError, SettingsError, UnreachableError, VideoError, describe
from labgen_ray.evaluation.outcome import Evaluation, views_path
from labgen_ray.evaluation.results import (
    Picture,
    find_picture,
    has_both_labels,
    holds_masks,
    score_masks,
    score_picture,
    start_views,
)
from labgen_ray.scoring.indicators import Indicators
from labgen_ray.scoring.metrics import Metrics
from labgen_ray.scoring.metrics_file import flagged_videos
from labgen_ray.storage.location import Location
from labgen_ray.storage.output import OutputFolder

Found = Picture | Masks | str
"""A video's result, or why there is none."""


@dataclass(frozen=True)
class _Listing:
    of_masks: bool
    results: list[Found]
    flagged: set[str]


def evaluate(
    videos: Sequence[Video],
    sources: Mapping[str, Location],
    output: OutputFolder,
    *,
    cluster: ClusterSettings,
    progress: Progress = SILENT,
) -> Evaluation:
    with connect(cluster):
        listings = run_tasks(
            _list, [(name, source, videos, output) for name, source in sources.items()], cluster
        )
        if len(kinds := {listing.of_masks for listing in listings}) > 1:
            raise SettingsError("some results are masks and others are not: evaluate each kind by itself")
        (of_masks,) = kinds
        work = [
            (video, output, of_masks, [one.results[i] for one in listings]) for i, video in enumerate(videos)
        ]
        answers = run_tasks(_score, work, cluster, progress)
    scored = [(video, scores) for video, scores in zip(videos, answers, strict=True) if scores]
    if not scored:
        raise DatasetError(f"no video has {'usable motion labels' if of_masks else 'a true background'}")
    return Evaluation(
        of_masks,
        scores={name: [(video, scores[i]) for video, scores in scored] for i, name in enumerate(sources)},
        folders={name: source.name for name, source in sources.items()},
        left_out=[video for video, scores in zip(videos, answers, strict=True) if not scores],
        flagged={name: listing.flagged for name, listing in zip(sources, listings, strict=True)},
    )


def _list(name: str, source: Location, videos: Sequence[Video], output: OutputFolder) -> _Listing:
    folders = list_masks(source, output.shared() / ".zips")
    of_masks = holds_masks(folders)
    results: list[Found] = []
    for video in videos:
        try:
            results.append(Masks.find(name, video.key, folders) if of_masks else find_picture(video, folders))
        except (MaskError, VideoError) as error:
            results.append(str(error))
    return _Listing(of_masks, results, flagged_videos(source))


def _score(
    video: Video, output: OutputFolder, of_masks: bool, results: Sequence[Found]
) -> list[Metrics | Indicators | str]:
    """Nothing for a video that cannot be scored at all."""
    try:
        if not (has_both_labels(video) if of_masks else (truths := video.truths())):
            return []
        if not of_masks:
            start_views(views := output.shared() / views_path(video), truths[0])
    except VideoError as error:
        return [str(error)] * len(results)
    scores: list[Metrics | Indicators | str] = []
    masks, together = [result for result in results if isinstance(result, Masks)], {}
    if masks:
        with suppress(Exception):  # each is then scored alone, to tell whose fault it is
            together = dict(zip((one.algorithm for one in masks), score_masks(video, masks), strict=True))
    for index, result in enumerate(results):
        try:
            if isinstance(result, Masks):
                scores.append(together.get(result.algorithm) or score_masks(video, [result])[0])
            else:
                scores.append(
                    result if isinstance(result, str) else score_picture(video, result, views, index)
                )
        except UnreachableError:
            raise
        except Exception as error:
            scores.append(describe(error))
    return scores
