"""Run the kernel over a batch of branches, and merge what batches find."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from labgen_ray.combination.branches import Branch
from labgen_ray.combination.kernel import Problem, Records, Workspace, search_branch
from labgen_ray.combination.ordering import MIN_SCRATCH, SCRATCH_ROWS
from labgen_ray.combination.roc import DIAGONAL, FPR_GRID, lower_hull, upper_hull
from labgen_ray.combination.scoring import Scoring
from labgen_ray.combination.strategies import STRATEGIES, Strategy, foreground_share
from labgen_ray.combination.table import AgreementTable
from labgen_ray.core.arrays import Array, aligned_zeros
from labgen_ray.simd.lanes import LANES

HULL_ROOM = 1 << 14


@dataclass(frozen=True)
class Finding:
    """Of one strategy at one size."""

    leaders: list[tuple[float, tuple[int, ...]]]
    """The best F1s with their selections, the best first."""
    upper: Array
    lower: Array

    def merged(self, other: Finding, top: int) -> Finding:
        leaders = sorted(self.leaders + other.leaders, key=lambda leader: (-leader[0], leader[1]))[:top]
        upper, lower = np.r_[self.upper, other.upper], np.r_[self.lower, other.lower]
        return Finding(leaders, upper_hull(upper), lower_hull(lower))


@dataclass
class Findings:
    strategies: dict[tuple[Strategy, int], Finding] = field(default_factory=dict)
    unions: dict[int, Array] = field(default_factory=dict)
    """By size, the highest TPR of any zonotope at each point of `FPR_GRID`."""
    batches: set[int] = field(default_factory=set)

    def absorb(self, batch: int, other: Findings, top: int) -> None:
        self.batches.add(batch)
        for key, finding in other.strategies.items():
            self.strategies[key] = (
                self.strategies[key].merged(finding, top) if key in self.strategies else finding
            )
        for size, union in other.unions.items():
            self.unions[size] = np.maximum(self.unions.get(size, 0), union)


def lanes_for(videos: int) -> int:
    return -(-videos // LANES) * LANES


def search(table: AgreementTable, scoring: Scoring, branches: Sequence[Branch], top: int) -> Findings:
    """The `top` selections of each strategy and size, the strategies' hulls and the zonotopes' unions."""
    max_size = max(branch.max_size for branch in branches)
    shape = max_size + 1, len(STRATEGIES)
    records = Records(
        f1=np.full((*shape, top), -1.0),
        selections=np.zeros((*shape, top), np.int64),
        hulls=np.empty((*shape, 2, HULL_ROOM + (1 << max_size), 2)),
        hull_lengths=np.full((*shape, 2), len(DIAGONAL)),
        unions=np.zeros((max_size + 1, len(FPR_GRID))),
    )
    records.hulls[..., : len(DIAGONAL), :] = DIAGONAL
    problem, space = _problem(table, scoring), _workspace(table, max_size)
    for branch in branches:
        search_branch(problem, space, records, np.array(branch.prefix), branch.max_size)

    findings = Findings()
    for size, strategy in np.argwhere(records.f1[..., 0] >= 0).tolist():
        f1s, selections, hulls, lengths = (values[size, strategy] for values in records[:4])
        leaders = [
            (f1, tuple(algorithm for algorithm in range(table.algorithms) if bits >> algorithm & 1))
            for f1, bits in zip(f1s.tolist(), selections.tolist(), strict=True)
            if bits
        ]
        upper, lower = hulls[0, : lengths[0]].copy(), hulls[1, : lengths[1], ::-1].copy()
        findings.strategies[STRATEGIES[strategy], size] = Finding(leaders, upper, lower)
        findings.unions[size] = records.unions[size].clip(0, 1)
    return findings


def _problem(table: AgreementTable, scoring: Scoring) -> Problem:
    videos = np.zeros((5, lanes_for(table.videos)))
    videos[-1] = 1  # spare lanes must not divide by zero
    videos[:, : table.videos] = (*scoring.roc_steps(), scoring.learning, scoring.weights, scoring.totals[1])
    learnt = scoring.totals @ scoring.learning
    alone = np.array([table.pixels([algorithm]) for algorithm in range(table.algorithms)]) @ scoring.learning
    return Problem(
        table.cells,
        table.steps,
        table.videos,
        videos,
        summarized_odds=scoring.background_odds() if scoring.averaging == "summarization" else 0.0,
        unseen_odds=float(learnt[1] / learnt[0]),
        beliefs=foreground_share(alone, learnt),
        fpr_grid=FPR_GRID,
    )


def _workspace(table: AgreementTable, max_size: int) -> Workspace:
    patterns = 1 << max_size
    votes, lanes, kind = (
        np.bitwise_count(np.arange(patterns)),
        lanes_for(table.videos),
        table.cells.dtype.type,
    )
    everything = np.zeros((2, lanes), kind)
    everything[:, : table.videos] = table.pixels([])[0]
    # An odd length keeps the planes from competing for the same sets of the cache.
    pixels = aligned_zeros((2 * lanes // LANES, (2 * patterns + 5) * LANES), kind)
    pixels[:, LANES : 2 * LANES] = everything.reshape(2, -1, LANES).transpose(1, 0, 2).reshape(-1, LANES)
    by_votes = [np.argsort(~votes[: 1 << size], kind="stable") for size in range(max_size + 1)]
    return Workspace(
        pixels=pixels,
        detected=aligned_zeros((2, 2, lanes), kind),
        chosen=np.zeros(max_size + 1, np.int64),
        rows=np.zeros(patterns, np.int64),
        votes=votes,
        by_votes=np.concatenate([[0], *by_votes]).astype(np.uint32),
        sums=np.zeros(2 * patterns),
        facts=np.zeros((5, patterns)),
        curve=np.zeros((3, patterns + 1)),
        seen=np.zeros(patterns + 1, np.uint32),
        order=np.zeros(patterns, np.uint32),
        is_threshold=np.zeros(patterns, np.uint8),
        scratch=np.zeros((SCRATCH_ROWS, max(patterns, MIN_SCRATCH)), np.uint64),
    )
