"""A whole sweep: the paper's search, and the two questions that it leaves open."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from labgen_ray.combination.branches import Branch, in_batches
from labgen_ray.combination.scoring import Scoring
from labgen_ray.combination.search import Findings
from labgen_ray.combination.searcher import Evidence
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.combination.strategies import STRATEGIES, Combiner, Strategy, best_combiner
from labgen_ray.core.arrays import Array
from labgen_ray.core.digest import digest
from labgen_ray.core.hosts import Host, results_in_order
from labgen_ray.core.progress import SILENT, Progress
from labgen_ray.scoring.indicators import Indicators


class Journal(Protocol):
    """Keeps what a search has found so far, so that an interrupted one resumes."""

    def load(self, search: str) -> Findings: ...

    def save(self, search: str, findings: Findings) -> None: ...


@dataclass(frozen=True)
class Alone:
    name: str
    combined: bool
    """False for a method that is only there for comparison."""
    indicators: Indicators

    @property
    def point(self) -> tuple[float, float]:
        return self.indicators.fpr, self.indicators.recall


@dataclass(frozen=True)
class Scored:
    combiner: Combiner
    indicators: Indicators
    rank: int = 1

    @property
    def size(self) -> int:
        return len(self.combiner.algorithms)


@dataclass(frozen=True)
class HeldOut:
    """Every category scored by a combiner that was learnt and chosen without it."""

    strategy: Strategy
    size: int
    combiners: dict[str, Combiner]
    indicators: Indicators


@dataclass(frozen=True)
class Study:
    findings: Findings
    leaders: list[Scored]
    top_n: list[Scored]
    """The combinations of the algorithms that are best alone."""
    without: list[Scored]
    """The winners among selections with none of the required algorithms."""
    held_out: list[HeldOut]
    zonotope: Array

    @property
    def winners(self) -> list[Scored]:
        return [leader for leader in self.leaders if leader.rank == 1]


@dataclass(frozen=True)
class Sweep:
    evidence: Evidence
    """With the required algorithms first, and the others by name."""
    settings: SearchSettings
    hosts: Callable[[], Sequence[Host]]
    """Those there are now. Each keeps a `Searcher`, and is listed once per call that it can work on."""
    journal: Journal

    def run(self, progress: Progress = SILENT) -> Study:
        scoring = Scoring.of(self.evidence.videos, self.settings.averaging)
        max_size, top = self.settings.max_size, self.settings.top
        required = len(set(self.settings.require))
        middle = 0.3 if required else 0.9
        findings = self._search(scoring, self._wanted(max_size), top, progress.part(0, middle))
        others = self._branches_from(required, max_size) if required else []
        without = self._search(scoring, others, 1, progress.part(middle, 0.9))
        return Study(
            findings=findings,
            leaders=list(self._leaders(findings, scoring)),
            top_n=list(self._top_n(scoring)),
            without=list(self._leaders(without, scoring)),
            zonotope=self.hosts()[0].submit("zonotope", scoring).result(),
            held_out=self._hold_out(scoring, progress.part(0.9, 1)),
        )

    def leaders(self, progress: Progress = SILENT) -> list[Scored]:
        """Those of `run`, without all the rest."""
        scoring = Scoring.of(self.evidence.videos, self.settings.averaging)
        findings = self._search(scoring, self._wanted(self.settings.max_size), self.settings.top, progress)
        return list(self._leaders(findings, scoring))

    def _wanted(self, max_size: int) -> list[Branch]:
        if required := tuple(range(len(set(self.settings.require)))):
            return [Branch(required, max_size)] if len(required) <= max_size else []
        return self._branches_from(0, max_size) if max_size else []

    def _branches_from(self, first: int, max_size: int) -> list[Branch]:
        return [Branch((algorithm,), max_size) for algorithm in range(first, len(self.evidence.algorithms))]

    def _search(self, scoring: Scoring, roots: Sequence[Branch], top: int, progress: Progress) -> Findings:
        batches = in_batches(roots, len(self.evidence.algorithms))
        question = (self.evidence.digest, scoring.averaging, scoring.weights.tolist(), top, batches)
        name = digest(question)
        findings = self.journal.load(name)
        waiting = [index for index in range(len(batches)) if index not in findings.batches]
        calls = (
            self._host_for(turn).submit("search", scoring, batches[i], top) for turn, i in enumerate(waiting)
        )
        for index, found in zip(waiting, results_in_order(calls, lambda: 3 * len(self.hosts())), strict=True):
            findings.absorb(index, found, top)
            self.journal.save(name, findings)
            progress.report(len(findings.batches) / len(batches))
        return findings

    def _host_for(self, turn: int) -> Host:
        hosts = self.hosts()
        return hosts[turn % len(hosts)]

    def _tune(self, strategy: Strategy, selection: Sequence[int], scoring: Scoring) -> tuple[Combiner, Array]:
        """The selection at its best threshold, and what it detects in each video."""
        names = sorted(self.evidence.algorithms[algorithm] for algorithm in selection)
        pixels = self.hosts()[0].submit("pixels", [self.evidence.algorithms.index(n) for n in names]).result()
        combiner = best_combiner(strategy, names, pixels, scoring)
        return combiner, combiner.detected(pixels)

    def _leaders(self, findings: Findings, scoring: Scoring) -> Iterator[Scored]:
        for strategy, size in _by_size(findings):
            for rank, (_, selection) in enumerate(findings.strategies[strategy, size].leaders, 1):
                combiner, detected = self._tune(strategy, selection, scoring)
                yield Scored(combiner, scoring.indicators(detected), rank)

    def _top_n(self, scoring: Scoring) -> Iterator[Scored]:
        names = self.evidence.algorithms
        alone = scoring.f1(np.array([self._tune("prop_fg", [a], scoring)[1] for a in range(len(names))]))
        ranking = sorted(range(len(names)), key=lambda algorithm: (-alone[algorithm], names[algorithm]))
        for size in range(1, self.settings.max_size + 1):
            for strategy in STRATEGIES:
                if size % 2 or strategy != "majority_vote":
                    combiner, detected = self._tune(strategy, ranking[:size], scoring)
                    yield Scored(combiner, scoring.indicators(detected))

    def _hold_out(self, scoring: Scoring, progress: Progress) -> list[HeldOut]:
        videos = self.evidence.videos
        categories = list(dict.fromkeys(video.category for video in videos))
        if len(categories) < 2:
            return []
        roots = self._wanted(min(self.settings.held_out_size, self.settings.max_size))
        combiners: dict[tuple[Strategy, int], dict[str, Combiner]] = {}
        detected: dict[tuple[Strategy, int], Array] = {}
        for category in progress.track(categories, len(categories)):
            fold = Scoring.of(videos, scoring.averaging, without=category)
            findings = self._search(fold, roots, 1, SILENT)
            for key in _by_size(findings):
                combiner, found = self._tune(key[0], findings.strategies[key].leaders[0][1], fold)
                combiners.setdefault(key, {})[category] = combiner
                detected[key] = detected.get(key, 0) + found * (fold.weights == 0)
        return [HeldOut(*key, combiners[key], scoring.indicators(detected[key])) for key in combiners]


def _by_size(findings: Findings) -> list[tuple[Strategy, int]]:
    return sorted(findings.strategies, key=lambda key: (key[1], STRATEGIES.index(key[0])))
