"""The combination jobs, from their command lines, on a running Ray."""

import json
import shutil

import cv2
import numpy as np
import pyarrow.parquet as pq
import pytest

from labgen_ray.combination.branches import Branch
from labgen_ray.combination.counts_file import read_counts
from labgen_ray.combination.roc import area_under
from labgen_ray.combination.scoring import CountedVideo, Scoring
from labgen_ray.combination.searcher import Evidence, Searcher
from labgen_ray.combination.strategies import STRATEGIES, best_combiner
from tests.commands import run_here
from tests.files import at


def rows(folder, name):
    return pq.read_table(folder / f"{name}.parquet").to_pylist()


def scores(row):
    return pytest.approx([row["f1"], row.get("tpr", row.get("recall")), row["fpr"]], abs=1e-6)


@pytest.fixture(scope="module")
def real(ray_cluster, shared, tmp_path_factory):
    output = tmp_path_factory.mktemp("sweep")
    inputs = ["+dataset=cdnet", f"data={shared}/data", f"masks={shared}/data/cdnet_masks"]
    assert run_here("sweep_combinations", *inputs, "max_size=3", f"output={output}") == 0
    return output, json.loads((shared / "expected/combinations.json").read_text())


def test_the_real_masks_give_the_expected_results(real):
    output, expected = real
    alone = {row["algorithm"]: scores(row) for row in rows(output, "algorithms")}
    assert alone == {name: list(row.values()) for name, row in expected["alone"].items()}
    best = {(row["strategy"], row["size"]): row for row in rows(output, "best")}
    assert len(best) == len(expected["best_up_to_3"])
    for row in expected["best_up_to_3"]:
        found = best[row["strategy"], row["size"]]
        assert found["algorithms"] == row["algorithms"]
        assert [found["f1"], found["tpr"], found["fpr"]] == scores(row)

    edges = {(row["region"], row["size"]): row for row in rows(output, "roc") if row["edge"] == "upper"}
    assert edges["all_combinations", 26]["area"] == pytest.approx(
        expected["area_under_zonotope_of_all_26"], abs=1e-6
    )
    for size, tprs in expected["union_of_zonotopes_tpr_by_size_and_fpr"].items():
        edge = edges["union_of_zonotopes", int(size)]
        found = [edge["tpr"][edge["fpr"].index(float(fpr))] for fpr in tprs]
        assert found == pytest.approx(list(tprs.values()), abs=1e-6)


def test_the_expected_selection_of_nine(real):
    output, expected = real[0], real[1]["one_selection_of_9"]
    counts, videos = [], []
    for file in sorted(output.glob("counts/*/*.parquet")):
        stored, header = read_counts(at(file))
        counts.append(stored.of([header["algorithms"].index(name) for name in expected["algorithms"]]))
        videos.append(
            CountedVideo(file.parent.name, file.stem, header["frames"], tuple(stored.pixels.sum(0)))
        )
    searcher = Searcher(Evidence(expected["algorithms"], videos, counts.__getitem__, ""), 9)
    scoring, pixels = Scoring.of(videos, "cdnet"), searcher.pixels(range(9))
    findings = searcher.search(scoring, [Branch(tuple(range(9)), 9)], 1)
    for strategy in STRATEGIES:
        found = scoring.indicators(best_combiner(strategy, [], pixels, scoring).detected(pixels))
        assert [findings.strategies[strategy, 9].leaders[0][0], found.recall, found.fpr] == scores(
            expected[strategy]
        )
    assert area_under(searcher.zonotope(scoring)) == pytest.approx(expected["area_under_zonotope"], abs=1e-6)


def test_a_winners_masks_scored_afresh_give_its_f1(real, shared, tmp_path):
    output, dataset = real[0], shared / "data/cdnet"
    arguments = f"combiner={output}/winners/bks_3.json", f"masks={shared}/data/cdnet_masks"
    assert run_here("apply_combination", *arguments, f"output={tmp_path}") == 0

    def f1(video):
        files = sorted(video.glob("groundtruth/*.png"))
        folder = tmp_path / "results" / video.relative_to(dataset)
        truth = np.array([cv2.imread(file, 0) for file in files])
        says = np.array([cv2.imread(folder / file.name.replace("gt", "bin"), 0) for file in files]) == 255
        return (
            2
            * (says & (truth == 255)).sum()
            / ((truth == 255).sum() + (says & np.isin(truth, (0, 50, 255))).sum())
        )

    overall = np.mean(
        [np.mean([f1(video) for video in category.iterdir()]) for category in dataset.iterdir()]
    )
    assert overall == pytest.approx(rows(output, "best")[-1]["f1"], abs=1e-12)


def test_the_demo_then_other_questions_from_its_counts(ray_cluster, tmp_path, capsys):
    def sweep(*arguments):
        status = run_here("sweep_combinations", f"output={tmp_path}", *arguments)
        return status, "".join(capsys.readouterr())

    assert "counted 6 of 6" in sweep("+dataset=demo")[1]
    assert rows(tmp_path, "best")[-1]["f1"] > max(row["f1"] for row in rows(tmp_path, "algorithms"))
    assert all(
        cv2.imread(tmp_path / f"{name}.png").std() for name in ("roc_regions", "roc_hulls", "f1_by_size")
    )

    status, text = sweep(
        "+dataset=demo", "max_size=2", "require=[Edges]", "compare=[Colour]", "averaging=summarization"
    )
    assert (status, "counted 0 of 6" in text) == (0, True)
    assert all(
        "Edges" in row["algorithms"] and "Colour" not in row["algorithms"]
        for row in rows(tmp_path, "runners_up")
    )
    assert [row["f1_with"] for row in rows(tmp_path, "contribution")] == [
        row["f1"] for row in rows(tmp_path, "best")
    ]
    assert len(list(tmp_path.glob("winners/*"))) == 7

    masks, odd = tmp_path / "demo/masks", r"$\bad{$ [red]"
    shutil.copytree(masks / "Edges", masks / odd)
    for file in tmp_path.glob("demo/dataset/clear/arrival/groundtruth/*"):
        cv2.imwrite(file, 0 * cv2.imread(file, 0))
    status, text = sweep("+dataset=demo", "max_size=1", f"compare=['{odd}']")
    assert (status, "left out demo/clear/arrival" in text) == (0, True)
    assert not (tmp_path / "contribution.parquet").exists()

    (masks / "Edges/results/noisy/arrival/bin000020.png").unlink()
    status, text = sweep("+dataset=demo")
    assert (status, "Edges, noisy/arrival, frame 20" in text) == (2, True)
    assert rows(tmp_path, "best")
