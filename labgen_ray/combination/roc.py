"""Regions of ROC space. An edge is an array of (FPR, TPR) vertices from (0, 0) to (1, 1)."""

import numpy as np

from labgen_ray.core.arrays import Array
from labgen_ray.simd.compiling import inlined, kernel

FPR_GRID = np.r_[0, np.outer(10.0 ** np.arange(-5, 0), 10 ** (np.arange(100) / 100)).ravel(), 1]
"""Where a union of zonotopes is measured: 100 steps per decade from 0.00001."""
DIAGONAL = np.array([[0.0, 0.0], [1.0, 1.0]])


def zonotope_edge(vectors: Array) -> Array:
    """The upper edge of All Combinations, from each pattern's (FPR, TPR) vector."""
    vectors = vectors[vectors.any(axis=1)]
    angles = np.arctan2(vectors[:, 0], vectors[:, 1])
    order = np.argsort(angles, kind="stable")
    corners = np.r_[np.diff(angles[order]) > 0, True]
    return np.r_[DIAGONAL[:1], np.cumsum(vectors[order], axis=0)[corners].clip(0, 1)]


def area_under(edge: Array) -> float:
    return float(np.trapezoid(edge[:, 1], edge[:, 0]))


def upper_hull(points: Array) -> Array:
    """The upper edge of the convex hull of the points and the diagonal."""
    vertices = np.unique(np.r_[DIAGONAL, points.clip(0, 1)], axis=0)
    return vertices[: keep_convex(vertices, len(vertices))]


def lower_hull(points: Array) -> Array:
    return upper_hull(points[:, ::-1])[:, ::-1]


@kernel()
def keep_convex(vertices: Array, count: int) -> int:
    """Move the upper hull of the first `count` sorted points to the front, and return its length."""
    kept = 0
    for index in range(count):
        x, y = vertices[index, 0], vertices[index, 1]
        while kept >= 2 and is_above(x, y, vertices, kept - 2) >= 0:
            kept -= 1
        vertices[kept, 0], vertices[kept, 1] = x, y
        kept += 1
    return kept


@inlined
def is_above(x: float, y: float, vertices: Array, segment: int) -> float:
    """Positive if the point is above the line through this segment, and 0 on it."""
    start, end = np.uintp(segment), np.uintp(segment + 1)
    x0, y0 = vertices[start, 0], vertices[start, 1]
    return (y - y0) * (vertices[end, 0] - x0) - (vertices[end, 1] - y0) * (x - x0)


@inlined
def widen_hull(hull: Array, length: int, xs: Array, ys: Array, count: int) -> int:
    """Add `count` points, in ascending order, to the first `length` vertices. Returns the new length."""
    segment = 0
    for index in range(count):
        x, y = min(xs[index], 1.0), min(ys[index], 1.0)
        if y <= x:
            continue
        while segment + 2 < length and hull[np.uintp(segment + 1), 0] <= x:
            segment += 1
        if is_above(x, y, hull, segment) > 0:
            if length == len(hull):
                raise OverflowError("a convex hull has more vertices than there is room for")
            for vertex in range(length, segment + 1, -1):
                hull[vertex, 0], hull[vertex, 1] = hull[vertex - 1, 0], hull[vertex - 1, 1]
            hull[segment + 1, 0], hull[segment + 1, 1] = x, y
            length, segment = keep_convex(hull, length + 1), 0
    return length
