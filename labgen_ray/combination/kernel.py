"""The inner loop of the search: every threshold of every strategy for a branch of selections.

The videos are SIMD lanes. Selections are walked depth first, so each starts from its parent's counts.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from labgen_ray.combination.ordering import sort_descending
from labgen_ray.combination.roc import widen_hull
from labgen_ray.combination.strategies import SAME_MEAN, STRATEGIES
from labgen_ray.core.arrays import Array
from labgen_ray.simd.compiling import kernel
from labgen_ray.simd.lanes import LANES, load, store, sum_of_lanes, to_real

MAJORITY_VOTE, PROP_FG, AVERAGED_BAYES, BKS = range(len(STRATEGIES))
FPR_STEP, TPR_STEP, LEARNING, WEIGHT, POSITIVES = range(5)
"""The rows of `Problem.videos`."""
FPR, TPR, LEARNT_BACKGROUND, LEARNT_FOREGROUND, SCORE = range(5)
F1 = 2

compiled = kernel(allocates=True)


class Problem(NamedTuple):
    cells: Array
    steps: Array
    video_count: int
    videos: Array
    """(5, lanes). Lanes past the last video weigh nothing, so they may hold any counts."""
    summarized_odds: float
    """Background per foreground under summarization; 0 for CDnet's averaging."""
    unseen_odds: float
    beliefs: Array
    """(algorithms, 2): the false omission rate and the precision."""
    fpr_grid: Array


class Workspace(NamedTuple):
    pixels: Array
    """Flat (pattern, 2, lanes). The ancestor of size n has its patterns from 2 ** n on."""
    rows: Array
    """The table's row for each subset of the selection."""
    votes: Array
    """The bits set in each pattern."""
    sums: Array
    """Averaged Bayes scores times the size, laid out like `pixels`."""
    facts: Array
    """(5, patterns)."""
    curve: Array
    """(3, thresholds): FPR, TPR and F1."""
    seen: Array
    order: Array
    is_threshold: Array
    scratch: Array


class Records(NamedTuple):
    """Indexed by size first, and then by strategy."""

    f1: Array
    selections: Array
    """As bits, beside `f1`: the best first."""
    hulls: Array
    """The upper edge, and the lower one with its axes swapped."""
    hull_lengths: Array
    unions: Array


@compiled
def search_branch(problem: Problem, space: Workspace, records: Records, prefix: Array, max_size: int) -> None:
    """Judge `prefix`, and each selection of up to `max_size` that adds later algorithms to it."""
    _copy_row(problem, 0, space.pixels, 1)
    chosen = np.empty(max_size + 1, np.int64)
    for size in range(len(prefix)):
        chosen[size] = prefix[size]
        _add_algorithm(problem, space, size, prefix[size])
    size = len(prefix)
    _judge(problem, space, records, chosen, size)
    following = chosen[size - 1] + 1
    while True:
        if size < max_size and following < len(problem.beliefs):
            _add_algorithm(problem, space, size, following)
            chosen[size] = following
            size += 1
            _judge(problem, space, records, chosen, size)
            following += 1
        elif size > len(prefix):
            size -= 1
            following = chosen[size] + 1
        else:
            return


@njit(inline="always")
def _copy_row(problem: Problem, row: int, pixels: Array, slot: int) -> None:
    lanes = problem.videos.shape[1]
    for label in range(2):
        for lane in range(0, lanes, LANES):
            cells = load(problem.cells, (2 * row + label) * problem.video_count + lane)
            store(pixels, (2 * slot + label) * lanes + lane, cells)


@compiled
def _add_algorithm(problem: Problem, space: Workspace, size: int, algorithm: int) -> None:
    pixels, rows, sums = space.pixels, space.rows, space.sums
    half, width = 1 << size, 2 * problem.videos.shape[1]
    for subset in range(half):
        rows[half + subset] = rows[subset] + problem.steps[algorithm, space.votes[subset]]
        _copy_row(problem, rows[half + subset], pixels, 3 * half + subset)
        sums[2 * half + subset] = sums[half + subset] + problem.beliefs[algorithm, 0]
        sums[3 * half + subset] = sums[half + subset] + problem.beliefs[algorithm, 1]

    # Möbius inversion gives the patterns in which it says foreground. The others are the parent's rest.
    span = half * width
    for bit in range(size):
        reach = width << bit
        for block in range(3 * span, 4 * span, 2 * reach):
            for cell in range(block, block + reach, LANES):
                store(pixels, cell, load(pixels, cell) - load(pixels, cell + reach))
    for cell in range(span, 2 * span, LANES):
        store(pixels, span + cell, load(pixels, cell) - load(pixels, 2 * span + cell))


@compiled
def _judge(problem: Problem, space: Workspace, records: Records, chosen: Array, size: int) -> None:
    patterns, facts, curve, scores = 1 << size, space.facts, space.curve, space.facts[SCORE]
    count = _sum_over_videos(problem, space, patterns)
    selection = 0
    for index in range(size):
        selection |= 1 << chosen[index]

    for pattern in range(patterns):
        scores[pattern] = space.votes[pattern]
    points = _trace(problem, space, patterns, count, 0.0)
    _record(records, size, PROP_FG, selection, curve, points)
    if size % 2:
        majorities = 0
        for index in range(count):
            majorities += space.is_threshold[index] and 2 * scores[space.order[index]] > size
        for row in range(3):
            curve[row, 0] = curve[row, majorities - 1]
        _record(records, size, MAJORITY_VOTE, selection, curve, min(1, majorities))

    for pattern in range(patterns):
        scores[pattern] = space.sums[patterns + pattern]
    points = _trace(problem, space, patterns, count, size * SAME_MEAN)
    _record(records, size, AVERAGED_BAYES, selection, curve, points)

    # Odds rank like probabilities, and keep their precision near 1.
    for pattern in range(patterns):
        background, foreground = facts[LEARNT_BACKGROUND, pattern], facts[LEARNT_FOREGROUND, pattern]
        scores[pattern] = foreground / background if background + foreground else problem.unseen_odds
    points = _trace(problem, space, patterns, count, 0.0)
    _record(records, size, BKS, selection, curve, points)

    for pattern in range(patterns):
        scores[pattern] = facts[TPR, pattern] / facts[FPR, pattern]
    _raise_union(records.unions[size], problem.fpr_grid, space, count)


@compiled
def _sum_over_videos(problem: Problem, space: Workspace, patterns: int) -> int:
    """Fill in the patterns' facts, and list those that occur. Returns how many do."""
    facts, videos, lanes = space.facts, problem.videos, problem.videos.shape[1]
    for label in range(2):
        facts[FPR + label, :patterns] = 0
        facts[LEARNT_BACKGROUND + label, :patterns] = 0
        for lane in range(0, lanes, LANES):
            step = load(videos, (FPR_STEP + label) * lanes + lane)
            learning = load(videos, LEARNING * lanes + lane)
            for pattern in range(patterns):
                pixels = to_real(load(space.pixels, (2 * (patterns + pattern) + label) * lanes + lane))
                facts[FPR + label, pattern] += sum_of_lanes(pixels * step)
                facts[LEARNT_BACKGROUND + label, pattern] += sum_of_lanes(pixels * learning)
    count = 0
    for pattern in range(patterns):
        space.seen[count] = pattern
        count += facts[FPR, pattern] + facts[TPR, pattern] > 0
    return count


@compiled
def _trace(problem: Problem, space: Workspace, patterns: int, count: int, same: float) -> int:
    """Fill the curve, from the highest threshold down. Returns the number of its points."""
    facts, curve, order, is_threshold = space.facts, space.curve, space.order, space.is_threshold
    scores = facts[SCORE]
    sort_descending(scores, space.seen, count, order, space.scratch)
    for index in range(count - 1):
        is_threshold[index] = scores[order[index]] > scores[order[index + 1]] + same
    last, lowest, highest = scores[order[count - 1]], scores[0], scores[0]
    for pattern in range(patterns):
        lowest, highest = min(lowest, scores[pattern]), max(highest, scores[pattern])
    is_threshold[count - 1] = last > lowest + same or highest <= lowest + same

    points, fpr, tpr = 0, 0.0, 0.0
    for index in range(count):
        fpr += facts[FPR, order[index]]
        tpr += facts[TPR, order[index]]
        curve[FPR, points], curve[TPR, points], curve[F1, points] = fpr, tpr, 0
        points += is_threshold[index]

    if problem.summarized_odds:
        for point in range(points):
            tpr = curve[TPR, point]
            curve[F1, point] = 2 * tpr / (tpr + 1 + problem.summarized_odds * curve[FPR, point])
        return points
    pixels, videos, lanes = space.pixels, problem.videos, problem.videos.shape[1]
    for lane in range(0, lanes, LANES):
        weight, positives = load(videos, WEIGHT * lanes + lane), load(videos, POSITIVES * lanes + lane)
        fp = tp = load(pixels, 0)  # nothing writes to the first slot, so these are zeros
        point = 0
        for index in range(count):
            cell = 2 * (patterns + order[index]) * lanes + lane
            fp, tp = fp + load(pixels, cell), tp + load(pixels, cell + lanes)
            if is_threshold[index]:
                half_f1 = to_real(tp) / (to_real(tp + fp) + positives)
                curve[F1, point] += 2 * sum_of_lanes(weight * half_f1)
                point += 1
    return points


@compiled
def _record(records: Records, size: int, strategy: int, selection: int, curve: Array, points: int) -> None:
    f1, below_diagonal = 0.0, False
    for point in range(points):
        f1 = max(f1, curve[F1, point])
        below_diagonal |= curve[TPR, point] < curve[FPR, point]
    for side in range(1 + below_diagonal):
        hull, length = records.hulls[size, strategy, side], records.hull_lengths[size, strategy, side]
        records.hull_lengths[size, strategy, side] = widen_hull(
            hull, length, curve[side], curve[1 - side], points
        )

    # Selections come in the order of their names, so the first of equals stays ahead.
    best, selections = records.f1[size, strategy], records.selections[size, strategy]
    place = len(best) - 1
    if f1 > best[place]:
        while place and f1 > best[place - 1]:
            best[place], selections[place] = best[place - 1], selections[place - 1]
            place -= 1
        best[place], selections[place] = f1, selection


@compiled
def _raise_union(union: Array, grid: Array, space: Workspace, count: int) -> None:
    """Up to the selection's zonotope, with the patterns' slopes as their scores."""
    facts, order = space.facts, space.order
    sort_descending(facts[SCORE], space.seen, count, order, space.scratch)
    point, fpr, tpr = 0, 0.0, 0.0
    for index in range(count):
        pattern = order[index]
        end = fpr + facts[FPR, pattern]
        while point < len(grid) and grid[point] < end:
            union[point] = max(union[point], tpr + (grid[point] - fpr) * facts[SCORE, pattern])
            point += 1
        fpr, tpr = end, tpr + facts[TPR, pattern]
    union[point:] = 1
