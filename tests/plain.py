"""The paper's equations, written as slowly and plainly as they read."""

import math

import numpy as np


def window_sums(scores, n):
    """Equations 2 to 4."""
    height, width = scores.shape
    side = 1 if n == math.inf else 1 + 2 * math.floor(min(width, height) / (2 * n))
    reach = side // 2
    return [
        [
            int(
                scores[max(y - reach, 0) : y + reach + 1, max(x - reach, 0) : x + reach + 1].sum(
                    dtype=np.uint64
                )
            )
            for x in range(width)
        ]
        for y in range(height)
    ]


def median(values):
    ordered = sorted(int(value) for value in values)
    return (ordered[(len(ordered) - 1) // 2] + ordered[len(ordered) // 2]) // 2


def background(frames, scores, n, s):
    """Equations 5 and 8."""
    sums = [window_sums(plane, n) for plane in scores]
    result = np.empty_like(frames[0])
    for y, x in np.ndindex(result.shape[:2]):
        selected = []
        for t in range(len(frames)):
            if len(selected) == s:
                worst = max(selected, key=lambda earlier: sums[earlier][y][x])  # the oldest of equals
                if sums[t][y][x] > sums[worst][y][x]:
                    continue
                selected.remove(worst)
            selected.append(t)
        result[y, x] = [median(frames[t][y, x, channel] for t in selected) for channel in range(3)]
    return result
