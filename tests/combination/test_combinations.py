"""The search against per-pixel definitions, with no files and no Ray."""

import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labgen_ray.combination import branches, counts
from labgen_ray.combination.branches import Branch, in_batches
from labgen_ray.combination.counts import PatternCounts, count_patterns
from labgen_ray.combination.journal import JournalFolder
from labgen_ray.combination.roc import FPR_GRID, area_under, lower_hull, upper_hull
from labgen_ray.combination.scoring import CountedVideo, Scoring
from labgen_ray.combination.searcher import Evidence, Searcher, check_memory
from labgen_ray.combination.settings import SearchSettings
from labgen_ray.combination.strategies import STRATEGIES, best_combiner
from labgen_ray.combination.study import Sweep
from labgen_ray.core.frames import IGNORED
from labgen_ray.core.hosts import ThreadHost
from labgen_ray.core.progress import Progress
from labgen_ray.errors import SettingsError
from labgen_ray.scoring.indicators import average_indicators
from tests import plain_combinations as plain
from tests.files import at

SEEDS = st.integers(0, 10**6)
AVERAGINGS = st.sampled_from(["cdnet", "summarization"])


def random_videos(seed, algorithms, count=4, pixels=14):
    """Few pixels, and twin, blind and inverted algorithms, so that ties and unseen patterns are common."""
    random = np.random.default_rng(seed)
    errors, oddity = random.uniform(0.05, 0.5, algorithms), random.integers(5)
    videos = []
    for index in range(count):
        labels = np.r_[0, 1, random.integers(0, 2, pixels)]
        outputs = labels[:, None] ^ (random.random((len(labels), algorithms)) < errors)
        outputs[:, -1] = [outputs[:, 0], 0, 1 - outputs[:, 0], outputs[:, -1], outputs[:, -1]][oddity]
        rows = list(zip(labels.tolist(), outputs.tolist(), strict=True))
        videos.append((f"c{index % 3}", f"v{index}", int(random.integers(2)), rows))
    return videos


def evidence_of(videos, scale=1):
    tallies, counted = [], []
    for category, name, frames, pixels in videos:
        patterns = np.array(
            [sum(y << bit for bit, y in enumerate(outputs)) for _, outputs in pixels], np.uint64
        )
        tallies.append(PatternCounts.summed(patterns, scale * np.eye(2, dtype=int)[[x for x, _ in pixels]]))
        counted.append(CountedVideo(category, name, frames, tuple(tallies[-1].pixels.sum(axis=0).tolist())))
    names = tuple(f"{index:02d}" for index in range(len(pixels[0][1])))
    return Evidence(names, tuple(counted), tallies.__getitem__, repr((videos, scale)))


def sweep(evidence, folder, **options):
    options = SearchSettings(**options)
    hosts = [ThreadHost(Searcher(evidence, options.max_size))]
    return Sweep(evidence, options, lambda: hosts, JournalFolder(at(folder)))


def search_all(evidence, max_size, averaging="cdnet"):
    searcher, scoring = Searcher(evidence, max_size), Scoring.of(evidence.videos, averaging)
    roots = [Branch((algorithm,), max_size) for algorithm in range(len(evidence.algorithms))]
    return searcher, scoring, searcher.search(scoring, roots, 1000)


def heights(edge):
    return np.interp(FPR_GRID[1:], edge[:, 0], edge[:, 1])


@given(SEEDS, st.sampled_from([1, 7, 8, 16, 31, 32, 63]))
def test_patterns_are_counted_like_pixels(seed, algorithms):
    random = np.random.default_rng(seed)
    labels = random.integers(0, 3, (3, 4, 5), np.uint8)
    masks = (random.random((3, algorithms, 4, 5)) < random.random() ** 3).astype(np.uint8)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(counts, "PIXELS_PER_SORT", 15)
        found = count_patterns(zip(labels, masks, strict=True))
    expected = Counter(
        (sum(int(y) << bit for bit, y in enumerate(masks[t, :, row, column])), label)
        for (t, row, column), label in np.ndenumerate(labels)
        if label != IGNORED
    )
    cells = np.ndenumerate(found.pixels)
    assert {(int(found.patterns[row]), label): n for (row, label), n in cells if n} == expected


@given(SEEDS, st.sampled_from([(5, 5), (12, 4), (63, 2)]), st.sampled_from([1, 10**9]))
def test_the_table_gives_any_selections_counts_even_past_32_bits(seed, sizes, scale):
    evidence = evidence_of(random_videos(seed, sizes[0], pixels=60), scale)
    selection = np.random.default_rng(seed).permutation(sizes[0])[: sizes[1]].tolist()
    expected = [evidence.load(video).of(selection).dense(sizes[1]) for video in range(4)]
    assert np.array_equal(Searcher(evidence, sizes[1]).pixels(selection), np.stack(expected, axis=2))


@settings(max_examples=30)
@given(SEEDS, AVERAGINGS)
def test_every_strategy_equals_per_pixel_evaluation(seed, averaging):
    videos = random_videos(seed, 4)
    searcher, scoring, findings = search_all(evidence_of(videos), 4, averaging)
    assert len(findings.strategies) == 14
    for (strategy, size), finding in findings.strategies.items():
        assert sorted(s for _, s in finding.leaders) == list(itertools.combinations(range(4), size))
        points = []
        for f1, selection in finding.leaders:
            scores = [
                plain.performance(c, videos, averaging) for c in plain.combiners(strategy, selection, videos)
            ]
            points += [(float(fpr), float(tpr)) for _, tpr, fpr in scores]
            pixels = searcher.pixels(selection)
            tuned = scoring.indicators(best_combiner(strategy, [], pixels, scoring).detected(pixels))
            assert f1 == pytest.approx(max(scores)[0]) == tuned.f1
            assert [tuned.f1, tuned.recall, tuned.fpr] in [pytest.approx(score) for score in scores]
        assert area_under(finding.upper) == pytest.approx(area_under(upper_hull(np.array(points))))
        assert area_under(finding.lower) == pytest.approx(area_under(lower_hull(np.array(points))))


@settings(max_examples=6)
@given(SEEDS, AVERAGINGS, st.sampled_from([(3, 1), (35, 1), (3, 10**8)]))
def test_the_kernel_equals_numpy_on_large_selections(seed, averaging, shape):
    evidence = evidence_of(random_videos(seed, 9, count=shape[0], pixels=300), scale=shape[1])
    searcher, scoring, findings = search_all(evidence, 9, averaging)
    for strategy, size in itertools.product(STRATEGIES, (7, 9)):
        for f1, selection in findings.strategies[strategy, size].leaders:
            pixels = searcher.pixels(selection)
            detected = best_combiner(strategy, [], pixels, scoring).detected(pixels)
            assert f1 == pytest.approx(scoring.indicators(detected).f1, abs=1e-12)


@settings(max_examples=12)
@given(SEEDS, AVERAGINGS)
def test_zonotopes_are_the_hulls_of_all_combiners(seed, averaging):
    videos = random_videos(seed, 3)
    searcher, scoring, findings = search_all(evidence_of(videos), 3, averaging)

    def every_combiner(selection):
        for table in range(1 << (1 << len(selection))):
            _, tpr, fpr = plain.performance(
                lambda y, table=table: table >> sum(y[a] << bit for bit, a in enumerate(selection)) & 1,
                videos,
                averaging,
            )
            yield float(fpr), float(tpr)

    for size in (1, 2, 3):
        clouds = [np.array([*every_combiner(s)]) for s in itertools.combinations(range(3), size)]
        assert findings.unions[size][1:] == pytest.approx(np.max([heights(upper_hull(c)) for c in clouds], 0))
    zonotope = searcher.zonotope(scoring)
    assert heights(zonotope) == pytest.approx(heights(upper_hull(clouds[0])))
    assert area_under(1 - zonotope[::-1]) == pytest.approx(area_under(lower_hull(clouds[0])))


def test_a_hull_keeps_only_its_corners():
    points = np.array([(0, 0.2), (0, 0.4), (0.2, 0.5), (0.5, 1), (0.25, 0.7), (0.8, 0.1)])
    assert upper_hull(points).tolist() == [[0, 0], [0, 0.4], [0.5, 1], [1, 1]]
    assert lower_hull(points).tolist() == [[0, 0], [0.8, 0.1], [1, 1]]


def test_cdnets_indicators():
    scores = average_indicators(
        np.array([[10, 0], [30, 0]]), np.array([[60, 90], [40, 10]]), np.array([0.5, 0.5]), "cdnet"
    )
    assert list(vars(scores).values()) == pytest.approx([3 / 8, 11 / 12, 1 / 12, 5 / 8, 15, 3 / 8, 3 / 8])


def test_the_papers_batches_hold_each_selection_once():
    batches = in_batches([Branch((algorithm,), 9) for algorithm in range(26)], 26)
    work = [sum(branch.patterns(26) for branch in batch) for batch in batches]
    assert sum(work) == sum(
        2**size * len([*itertools.combinations(range(26), size)]) for size in range(1, 10)
    )
    assert max(work) <= branches.BATCH_PATTERNS


def summary(study):
    return [(s.combiner.strategy, s.combiner.algorithms, s.rank, s.indicators) for s in study.leaders]


def test_an_interrupted_sweep_resumes_and_batches_change_nothing(tmp_path, monkeypatch):
    evidence = evidence_of(random_videos(1, 8))
    whole = sweep(evidence, tmp_path / "whole", max_size=5).run()
    monkeypatch.setattr(branches, "BATCH_PATTERNS", 200)

    def interrupt(share):
        if share > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(evidence, tmp_path, max_size=5).run(Progress(interrupt))
    shares = []
    resumed = sweep(evidence, tmp_path, max_size=5).run(Progress(shares.append))
    assert shares[0] > 0.5
    assert summary(resumed) == summary(whole)
    assert resumed.findings.unions[5] == pytest.approx(whole.findings.unions[5])
    changed = sweep(evidence_of(random_videos(2, 8)), tmp_path, max_size=5).run()
    assert summary(changed) != summary(whole)


def test_ties_go_to_the_first_by_name(tmp_path):
    videos = [(*video[:3], [(x, [y[0]] * 4) for x, y in video[3]]) for video in random_videos(0, 2)]
    study = sweep(evidence_of(videos), tmp_path, max_size=3).run()
    assert {winner.combiner.algorithms for winner in study.winners} == {
        ("00",),
        ("00", "01"),
        ("00", "01", "02"),
    }


def test_required_algorithms_split_the_selections(tmp_path):
    evidence = replace(evidence_of(random_videos(3, 5, pixels=200)), algorithms=("Mine", *"ABXY"))
    everything = sweep(evidence, tmp_path, max_size=3, top=100).run().leaders
    study = sweep(evidence, tmp_path, max_size=3, require=["Mine"]).run()
    for group, has_mine in ((study.winners, True), (study.without, False)):
        assert len(group) == 11
        for one in group:
            rivals = [
                s for s in everything if (s.size, s.combiner.strategy) == (one.size, one.combiner.strategy)
            ]
            assert one.indicators.f1 == max(
                s.indicators.f1 for s in rivals if ("Mine" in s.combiner.algorithms) == has_mine
            )
            assert ("Mine" in one.combiner.algorithms) == has_mine


def test_a_held_out_category_plays_no_part_in_learning_or_choice(tmp_path):
    videos = random_videos(4, 4, count=5, pixels=150)
    study = sweep(evidence_of(videos), tmp_path, max_size=3).run()
    assert len(study.held_out) == 11
    for held in study.held_out:
        f1s = []
        for category in ("c0", "c1", "c2"):
            rest = [video for video in videos if video[0] != category]
            selections = itertools.combinations(range(4), held.size)
            options = [c for s in selections for c in plain.combiners(held.strategy, s, rest)]
            chosen = max(options, key=lambda combiner: plain.performance(combiner, rest, "cdnet")[0])
            f1s.append(
                plain.performance(chosen, [video for video in videos if video not in rest], "cdnet")[0]
            )
        assert held.indicators.f1 == pytest.approx(sum(f1s) / 3)


def test_top_n_combines_the_best_single_algorithms(tmp_path):
    study = sweep(evidence_of(random_videos(5, 5, pixels=200)), tmp_path, max_size=3).run()
    singles = [
        s.combiner.algorithms[0] for s in study.leaders if (s.size, s.combiner.strategy) == (1, "prop_fg")
    ]
    assert all(one.combiner.algorithms == tuple(sorted(singles[: one.size])) for one in study.top_n)


def test_a_sweep_too_large_for_memory_says_what_fits():
    check_memory(4e9, algorithms=26, max_size=9, videos=53, threads=2)
    with pytest.raises(SettingsError, match=r"5,658,536 selections .* 3\.0 GB .* max_size to 8"):
        check_memory(2e9, algorithms=26, max_size=9, videos=53, threads=2)
