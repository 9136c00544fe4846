"""The driver of `jobs.estimate_priors`."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np

from labgen_ray.cluster.pool import worker_pool
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect
from labgen_ray.core.arrays import Array
from labgen_ray.core.outcomes import Outcomes
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.datasets.layouts import once_each
from labgen_ray.datasets.video import Video
from labgen_ray.errors import DatasetError
from labgen_ray.methods.base import Workbench
from labgen_ray.semantics.estimation import count_video, universal_sample
from labgen_ray.semantics.priors import ClassCounts, Priors
from labgen_ray.semantics.priors_file import write_priors
from labgen_ray.semantics.settings import SegmenterSettings
from labgen_ray.semantics.stamps import network_stamp
from labgen_ray.semantics.vocabulary import UNIVERSAL_SIZE, fit_vocabulary
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.receipts import Receipt, work_stamp


@dataclass(frozen=True)
class Estimation:
    priors: Priors
    outcomes: Outcomes[Video, ClassCounts]
    left_out: list[tuple[Video, str]]
    """Sound videos that do not count towards the universal priors, each with the reason."""


def estimate_priors(
    videos: Sequence[Video],
    output: OutputFolder,
    *,
    segmenter: SegmenterSettings,
    cluster: ClusterSettings,
    vocabulary_size: int = UNIVERSAL_SIZE,
    max_frames: int | None = None,
    progress: Progress = SILENT,
) -> Estimation:
    """Write the universal priors, and each video's scene-specific ones over the same classes."""
    with connect(cluster), worker_pool(cluster, segmenter, needs_network=True) as pool:
        pool.start(len(videos))
        classes = pool.classes(videos[0])
        survey = pool.map(_labelled_length, videos)
        failed, lengths = survey.failed, {str(video): length for video, length in survey.done}
        left_out = [(video, "it has no motion labels") for video, length in survey.done if not length]
        distinct, repeats = once_each([video for video, length in survey.done if length])

        vocabulary = None
        if classes.need_vocabulary and distinct:
            samples = pool.map(partial(_sample, len(distinct)), distinct, progress.part(0, 0.1))
            failed, distinct = failed + samples.failed, [video for video, _ in samples.done]
            if distinct:
                features = np.concatenate([features for _, features in samples.done])
                vocabulary = fit_vocabulary(features, vocabulary_size)
        costs = [min(lengths[str(video)], max_frames or math.inf) for video in distinct]
        counted = pool.map(
            partial(_count, output, vocabulary, max_frames), distinct, progress.part(0.1, 1), costs
        )
        failed = failed + counted.failed

    if not counted.done:
        reasons = "".join(f"\n{video}: {reason}" for video, reason in [*failed, *left_out][:10])
        raise DatasetError(f"no video has usable motion labels in groundtruth/{reasons}")
    for video, counts in counted.done:
        scene = Priors.from_counts([counts], classes, vocabulary, [str(video)])
        write_priors(output.location / f"scenes/{video}.parquet", scene)
    names = [str(video) for video, _ in counted.done]
    priors = Priors.from_counts([counts for _, counts in counted.done], classes, vocabulary, names)
    write_priors(output.location / "priors.parquet", priors)
    return Estimation(priors, Outcomes(counted.done, failed), left_out + repeats)


def _labelled_length(video: Video, bench: Workbench) -> int:
    return len(video.labelled_frames())


def _sample(videos: int, video: Video, bench: Workbench) -> Array:
    return universal_sample(video.labelled_frames(), bench.segmenter, videos, bench.progress)


def _count(
    output: OutputFolder, vocabulary: Array | None, max_frames: int | None, video: Video, bench: Workbench
) -> ClassCounts:
    classes = network_stamp(bench.segmenter.settings), None if vocabulary is None else vocabulary.tobytes()
    receipt = Receipt(
        output.shared() / f"counts/{video}.json", work_stamp(video.stamp(), classes, max_frames)
    )
    if stored := receipt.result():
        return ClassCounts(*np.array(stored))
    counts = count_video(video.labelled_frames(), bench.segmenter, vocabulary, max_frames, bench.progress)
    receipt.write(np.array(astuple(counts)).tolist())
    return counts
