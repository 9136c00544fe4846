"""The inner loop of the search: every threshold of every strategy for a branch of selections.

The videos are SIMD lanes. Selections are walked depth first, so each starts from its parent's counts.
"""

from typing import NamedTuple

import numpy as np

from labgen_ray.combination.ordering import sort_descending
from labgen_ray.combination.roc import widen_hull
from labgen_ray.combination.strategies import SAME_MEAN, STRATEGIES
from labgen_ray.core.arrays import Array
from labgen_ray.simd.addresses import prefetch_items
from labgen_ray.simd.compiling import inlined, kernel
from labgen_ray.simd.lanes import LANES, load, store, sum_of_lanes, to_real

MAJORITY_VOTE, PROP_FG, AVERAGED_BAYES, BKS = range(len(STRATEGIES))
FPR_STEP, TPR_STEP, LEARNING, WEIGHT, POSITIVES = range(5)
"""The rows of `Problem.videos`."""
FPR, TPR, LEARNT_BACKGROUND, LEARNT_FOREGROUND, SCORE = range(5)
F1 = 2
RUN = 32
"""Patterns that one bound on F1 covers."""
ROUNDING = 1e-12
ROWS_AHEAD = 6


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
    """A plane per vector of videos and label. The ancestor of size n has its patterns from 2 ** n on."""
    detected: Array
    """(2, labels, lanes): at the start of a run of patterns, and at its end."""
    chosen: Array
    rows: Array
    """The table's row for each subset of the selection."""
    votes: Array
    """The bits set in each pattern."""
    by_votes: Array
    """Each size's patterns from 2 ** size on, the most votes first."""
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


@kernel()
def search_branch(problem: Problem, space: Workspace, records: Records, prefix: Array, max_size: int) -> None:
    """Judge `prefix`, and each selection of up to `max_size` that adds later algorithms to it."""
    chosen, size, following = space.chosen, np.intp(0), prefix[0]
    while True:
        if size < max_size and following < len(problem.beliefs):
            _add_algorithm(problem, space, size, following)
            chosen[size] = following
            size += 1
            following = prefix[size] if size < len(prefix) else following + 1
            if size >= len(prefix):
                _judge(problem, space, records, size)
        elif size > len(prefix):
            size -= 1
            following = chosen[size] + 1
        else:
            return


@inlined
def _add_algorithm(problem: Problem, space: Workspace, size: int, algorithm: int) -> None:
    pixels, rows, sums, half, videos = space.pixels, space.rows, space.sums, 1 << size, problem.video_count
    for subset in range(half):
        rows[half + subset] = rows[subset] + problem.steps[algorithm, space.votes[subset]]
        sums[2 * half + subset] = sums[half + subset] + problem.beliefs[algorithm, 0]
        sums[3 * half + subset] = sums[half + subset] + problem.beliefs[algorithm, 1]
    for subset in range(half):
        if subset + ROWS_AHEAD < half:
            prefetch_items(problem.cells, 2 * videos * rows[half + subset + ROWS_AHEAD], 2 * videos)
        for plane in range(len(pixels)):
            cell = (2 * rows[half + subset] + (plane & 1)) * videos + (plane >> 1) * LANES
            store(pixels, plane * pixels.shape[1] + (3 * half + subset) * LANES, load(problem.cells, cell))

    # Möbius inversion, two bits at a time, gives the patterns in which it says foreground.
    # The others are the parent's rest.
    span = half * LANES
    for plane in range(len(pixels)):
        parent = plane * pixels.shape[1] + span
        for bit in range(0, size - 1, 2):
            reach = LANES << bit
            for block in range(parent + 2 * span, parent + 3 * span, 4 * reach):
                for cell in range(block, block + reach, LANES):
                    both = load(pixels, cell + 3 * reach)
                    high, low = load(pixels, cell + 2 * reach) - both, load(pixels, cell + reach)
                    store(pixels, cell, load(pixels, cell) - low - high)
                    store(pixels, cell + reach, low - both)
                    store(pixels, cell + 2 * reach, high)
        for cell in range(parent + 2 * span, parent + 2 * span + span // 2 * (size & 1), LANES):
            store(pixels, cell, load(pixels, cell) - load(pixels, cell + span // 2))
        for cell in range(parent, parent + span, LANES):
            store(pixels, span + cell, load(pixels, cell) - load(pixels, 2 * span + cell))


@inlined
def _judge(problem: Problem, space: Workspace, records: Records, size: int) -> None:
    patterns, facts, curve, scores = 1 << size, space.facts, space.curve, space.facts[SCORE]
    count = _sum_over_videos(problem, space, patterns)
    selection = np.intp(0)  # a literal would have its callees compiled twice
    for index in range(size):
        selection |= 1 << space.chosen[index]

    for strategy in range(PROP_FG, len(STRATEGIES)):
        least = records.f1[size, strategy, -1]
        if strategy == PROP_FG:
            least = min(least, records.f1[size, MAJORITY_VOTE, -1]) if size & 1 else least
            for pattern in range(patterns):
                scores[pattern] = space.votes[pattern]
        elif strategy == AVERAGED_BAYES:
            for pattern in range(patterns):
                scores[pattern] = space.sums[np.uintp(patterns + pattern)]
        else:  # odds rank like probabilities, and keep their precision near 1
            for pattern in range(patterns):
                background, foreground = facts[LEARNT_BACKGROUND, pattern], facts[LEARNT_FOREGROUND, pattern]
                scores[pattern] = foreground / background if background + foreground else problem.unseen_odds
        if strategy == PROP_FG:
            for index in range(count):
                space.order[index] = space.seen[index]
        else:
            sort_descending(scores, space.seen, count, space.order, space.scratch)
        points = _trace(space, patterns, count, size * SAME_MEAN * (strategy == AVERAGED_BAYES))
        _find_f1(problem, space, patterns, count, points, least)
        _record(records, size, strategy, selection, curve, points)
        if strategy == PROP_FG and size & 1:
            majorities = 0
            for index in range(count):
                majorities += space.is_threshold[index] & (2 * scores[space.order[index]] > size)
            for row in range(3):
                curve[row, 0] = curve[row, majorities - 1]
            _record(records, size, np.intp(MAJORITY_VOTE), selection, curve, min(1, majorities))

    for pattern in range(patterns):
        scores[pattern] = facts[TPR, pattern] / facts[FPR, pattern]
    _raise_union(records.unions[size], problem.fpr_grid, space, count)


@inlined
def _sum_over_videos(problem: Problem, space: Workspace, patterns: int) -> int:
    """Fill in the patterns' facts, and list those that occur by their votes. Returns how many do."""
    facts, pixels, videos, lanes = space.facts, space.pixels, problem.videos, problem.videos.shape[1]
    for label in range(2):
        for pattern in range(patterns):
            share = learnt = to_real(load(pixels, 0))  # nothing writes to the first slot, so these are zeros
            for vector in range(lanes // LANES):
                counts = to_real(
                    load(pixels, (2 * vector + label) * pixels.shape[1] + (patterns + pattern) * LANES)
                )
                share = share + counts * load(videos, (FPR_STEP + label) * lanes + vector * LANES)
                learnt = learnt + counts * load(videos, LEARNING * lanes + vector * LANES)
            facts[FPR + label, pattern], facts[LEARNT_BACKGROUND + label, pattern] = (
                sum_of_lanes(share),
                sum_of_lanes(learnt),
            )
    count = 0
    for index in range(patterns):
        space.seen[np.uintp(count)] = pattern = space.by_votes[np.uintp(patterns + index)]
        count += facts[FPR, pattern] + facts[TPR, pattern] > 0
    return count


@inlined
def _trace(space: Workspace, patterns: int, count: int, same: float) -> int:
    """Fill the curve's FPR and TPR, from the highest threshold down. Returns the number of its points."""
    facts, curve, order, is_threshold = space.facts, space.curve, space.order, space.is_threshold
    scores = facts[SCORE]
    for index in range(count - 1):
        is_threshold[index] = scores[order[index]] > scores[order[np.uintp(index + 1)]] + same
    last, has_lower, has_higher = scores[order[count - 1]], False, False
    for pattern in range(patterns):
        has_lower |= last > scores[pattern] + same
        has_higher |= scores[pattern] > last + same
    is_threshold[count - 1] = has_lower or not has_higher

    points, fpr, tpr = np.uintp(0), 0.0, 0.0
    for index in range(count):
        fpr += facts[FPR, order[index]]
        tpr += facts[TPR, order[index]]
        curve[FPR, points], curve[TPR, points], curve[F1, points] = fpr, tpr, 0
        points += is_threshold[index]
    return np.intp(points)  # type: ignore[return-value]


@inlined
def _find_f1(
    problem: Problem, space: Workspace, patterns: int, count: int, points: int, least: float
) -> None:
    """Fill the curve's F1. It may stay 0 where it is below `least`."""
    curve, order, is_threshold, detected = space.curve, space.order, space.is_threshold, space.detected
    if problem.summarized_odds:
        for point in range(points):
            tpr = curve[TPR, point]
            curve[F1, point] = 2 * tpr / (tpr + 1 + problem.summarized_odds * curve[FPR, point])
        return
    pixels, videos, lanes, plane = (
        space.pixels,
        problem.videos,
        problem.videos.shape[1],
        space.pixels.shape[1],
    )
    for lane in range(0, 2 * lanes, LANES):
        store(detected, lane, load(pixels, 0))
    first_point, before, after = 0, 0, 2 * lanes
    for start in range(0, count, RUN):
        # No threshold in the run has more true positives than its last, or fewer false ones than before it.
        run, bound = range(start, min(count, start + RUN)), to_real(load(pixels, 0))
        for lane in range(0, lanes, LANES):
            cells = lane // LANES * 2 * plane + patterns * LANES
            fp, tp = load(detected, before + lane), load(detected, before + lanes + lane)
            for index in run:
                cell = cells + order[np.uintp(index)] * LANES
                fp, tp = fp + load(pixels, cell), tp + load(pixels, cell + plane)
            store(detected, after + lane, fp)
            store(detected, after + lanes + lane, tp)
            bound = bound + _half_f1(videos, lane, tp, load(detected, before + lane))
        for lane in range(0, lanes * (2 * sum_of_lanes(bound) + ROUNDING > least), LANES):
            cells, point = lane // LANES * 2 * plane + patterns * LANES, first_point
            fp, tp = load(detected, before + lane), load(detected, before + lanes + lane)
            for index in run:
                cell = cells + order[np.uintp(index)] * LANES
                fp, tp = fp + load(pixels, cell), tp + load(pixels, cell + plane)
                if is_threshold[index]:
                    curve[F1, point] += 2 * sum_of_lanes(_half_f1(videos, lane, tp, fp))
                    point += 1
        for index in run:
            first_point += is_threshold[np.uintp(index)]
        before, after = after, before


@inlined
def _half_f1(videos: Array, lane: int, tp: Array, fp: Array) -> Array:
    """Of a vector of videos, times their weights."""
    weight, positives = (
        load(videos, WEIGHT * videos.shape[1] + lane),
        load(videos, POSITIVES * videos.shape[1] + lane),
    )
    return weight * (to_real(tp) / (to_real(tp + fp) + positives))


@inlined
def _record(records: Records, size: int, strategy: int, selection: int, curve: Array, points: int) -> None:
    best, selections = records.f1[size, strategy], records.selections[size, strategy]
    place, f1, may_lead, below_diagonal = len(best) - 1, 0.0, best[-1] < 0, False
    for point in range(points):
        may_lead |= curve[F1, point] > best[place]
        below_diagonal |= curve[TPR, point] < curve[FPR, point]
    for side in range(1 + below_diagonal):
        hull, length = records.hulls[size, strategy, side], records.hull_lengths[size, strategy, side]
        records.hull_lengths[size, strategy, side] = widen_hull(
            hull, length, curve[side], curve[1 - side], points
        )

    # Selections come in the order of their names, so the first of equals stays ahead.
    if may_lead:
        for point in range(points):
            f1 = max(f1, curve[F1, point])
        while place and f1 > best[place - 1]:
            best[place], selections[place] = best[place - 1], selections[place - 1]
            place -= 1
        best[place], selections[place] = f1, selection


@inlined
def _raise_union(union: Array, grid: Array, space: Workspace, count: int) -> None:
    """Up to the selection's zonotope, with the patterns' slopes as their scores."""
    facts, order = space.facts, space.order
    sort_descending(facts[SCORE], space.seen, count, order, space.scratch)
    point, fpr, tpr = np.uintp(0), 0.0, 0.0
    for index in range(count):
        pattern = order[index]
        end = fpr + facts[FPR, pattern]
        while point < np.uintp(len(grid)) and grid[point] < end:
            union[point] = max(union[point], tpr + (grid[point] - fpr) * facts[SCORE, pattern])
            point += np.uintp(1)
        fpr, tpr = end, tpr + facts[TPR, pattern]
    for rest in range(np.intp(point), len(grid)):
        union[np.uintp(rest)] = 1
