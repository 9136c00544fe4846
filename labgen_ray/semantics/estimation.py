"""Run the estimators over one video's labelled frames."""

from functools import reduce
from operator import add

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.core.frames import IGNORED, LabelledFrames, evenly_spaced
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.errors import VideoError
from labgen_ray.semantics.priors import ClassCounts, Priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.vocabulary import SCENE_SIZE, fit_vocabulary

SCENE_VOCABULARY_FRAMES = 48
UNIVERSAL_FRAMES_PER_VIDEO = 16
UNIVERSAL_FEATURES = 100_000
"""Over all videos, so that the driver's memory does not grow with their number."""


def sample_features(
    labelled: LabelledFrames, segmenter: Segmenter, frames: int, progress: Progress = SILENT
) -> Array:
    """The (samples, dimensions) features of some evenly spaced frames."""
    picks = evenly_spaced(len(labelled), frames)
    features = progress.track(segmenter.features(labelled[index][0] for index in picks), len(picks))
    return np.concatenate([grid.reshape(-1, grid.shape[-1]) for grid in features])


def universal_sample(
    labelled: LabelledFrames, segmenter: Segmenter, videos: int, progress: Progress = SILENT
) -> Array:
    """This video's part of the features to which a vocabulary for so many videos is fitted."""
    features = sample_features(labelled, segmenter, UNIVERSAL_FRAMES_PER_VIDEO, progress)
    return np.random.default_rng(0).permutation(features)[: max(1, UNIVERSAL_FEATURES // videos)]


def count_video(
    labelled: LabelledFrames,
    segmenter: Segmenter,
    vocabulary: Array | None,
    max_frames: int | None = None,
    progress: Progress = SILENT,
) -> ClassCounts:
    picks = evenly_spaced(len(labelled), max_frames or len(labelled))
    pairs = (labelled[index] for index in progress.track(picks, len(picks)))
    counts = segmenter.count_classes((pair for pair in pairs if (pair[1] != IGNORED).any()), vocabulary)
    if (first := next(counts, None)) is None:
        raise VideoError("its motion labels mark every pixel as not to be counted")
    return reduce(add, counts, first)


def scene_priors(labelled: LabelledFrames, segmenter: Segmenter, progress: Progress = SILENT) -> Priors:
    """Scene-specific priors, over a vocabulary fitted to the video if the segmenter needs one."""
    vocabulary, share = None, 0.0
    if segmenter.classes.need_vocabulary:
        share = min(0.5, SCENE_VOCABULARY_FRAMES / (SCENE_VOCABULARY_FRAMES + len(labelled)))
        features = sample_features(labelled, segmenter, SCENE_VOCABULARY_FRAMES, progress.part(0, share))
        vocabulary = fit_vocabulary(features, SCENE_SIZE)
    counts = count_video(labelled, segmenter, vocabulary, progress=progress.part(share, 1))
    return Priors.from_counts([counts], segmenter.classes, vocabulary)
