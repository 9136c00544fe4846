"""From class scores to motion scores and class counts, on the network's device and at its resolution."""

import numpy as np
import torch
from torch import Tensor

from labgen_ray.core.arrays import Array, Plane
from labgen_ray.semantics.grid import MAX_SCORE, labels_per_cell
from labgen_ray.semantics.priors import ClassCounts
from labgen_ray.semantics.settings import Score

SHARPNESS = 30
"""A vocabulary's class scores are this many times the cosine similarity."""


def class_scores(output: Tensor, vocabulary: Array | None) -> Tensor:
    """(rows, columns, classes) from one frame's network output."""
    return output if vocabulary is None else SHARPNESS * output @ _beside(output, vocabulary).T


def motion_scores(scores: Tensor, priors: Array, score: Score) -> Plane:
    """P(foreground) in 12 bits, by equation 12 (CV) or 19 (MP)."""
    per_class = _beside(scores, priors)
    probability = scores.softmax(dim=-1) @ per_class if score == "cv" else per_class[scores.argmax(dim=-1)]
    return (probability * MAX_SCORE).round().clamp(0, MAX_SCORE).cpu().numpy().astype(np.uint16)


def count_classes(scores: Tensor, labels: Plane) -> ClassCounts:
    """The sums of equations 14, 15, 21 and 22 for one frame. Each pixel has its nearest cell's scores."""
    rows, columns, classes = scores.shape
    pixels = labels_per_cell(labels, (rows, columns))
    # Rows are added up in float64: a whole frame in float32 would lose the small classes.
    per_row = torch.einsum("kyx,yxc->kyc", _beside(scores, pixels), scores.softmax(dim=-1))
    cv = per_row.cpu().numpy().sum(axis=1, dtype=np.float64)
    most_probable = scores.argmax(dim=-1).cpu().numpy().ravel()
    mp = [np.bincount(most_probable, weights.ravel(), classes) for weights in pixels]
    return ClassCounts(cv[0], cv[1], mp[0], mp[1])


def _beside(tensor: Tensor, array: Array) -> Tensor:
    return torch.tensor(array, dtype=tensor.dtype, device=tensor.device)
