import csv
import io
import json
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import astuple

import numpy as np
import pyarrow.parquet as pq
import pytest

from labgen_ray.evaluation import published
from labgen_ray.report.tables import Table
from labgen_ray.scoring.metrics import score_background
from labgen_ray.scoring.rankings import Averages, average_ranking, rank_methods
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, save_frames, save_image
from tests.scenes import STREET, street_frames, with_box

KEYS = ("basic/511", "clutter/People&Foliage", "clutter/Candela_m1.10")


def rows(path):
    return pq.read_table(path).to_pylist()


def test_the_average_rankings_of_the_papers_table_4():
    metrics = np.array([astuple(published.METRICS[name]) for name in published.TABLE_4])
    expected = [1.83, 1.17, 3.83, 4.5, 6.5, 5.83, 9.5, 7.5, 8.0, 10.83, 6.5]
    assert average_ranking(metrics).round(2).tolist() == expected


def test_table_6_averages_to_tables_4_and_5():
    means = np.mean(list(published.TABLE_6.values()), axis=0)[4:]
    names = published.CV_U, published.MP_U, "LaBGen-P"
    assert means == pytest.approx([published.METRICS[name].cqm for name in names], abs=1e-3)


def test_the_two_rankings_can_disagree_and_skip_an_incomplete_method():
    def method(*errors):
        return Averages.of([(c, e and [e] * 3 + [-e] * 3) for c, e in zip("abc", errors, strict=True)])

    rankings = rank_methods(
        {"steady": method(2, 2, 2), "erratic": method(1, 1, 9), "lacking": method(1, None, 1)}
    )
    found = {name: (one.average, round(one.across_categories, 2)) for name, one in rankings.items()}
    assert found == {"steady": (1, 1.67), "erratic": (2, 1.33)}


def test_names_stay_text_in_csv_and_latex():
    table = Table(
        "T", [{"video": '=HYPERLINK("x")', "age": -1.5}, {"video": r"[a]_b&\input{c}%", "age": 2.0}]
    )
    assert list(csv.reader(io.StringIO(table.to_csv())))[1] == ['\'=HYPERLINK("x")', "-1.5"]
    assert r"{[}a{]}\_b\&\textbackslash{}input\{c\}\% & 2.00 \\" in table.to_latex()


def test_our_results_a_submission_and_another_tools(ray_cluster, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for index, key in enumerate(KEYS):
        save_frames(tmp_path / "data/sbmnet" / key / "input", street_frames(5 + index))
        save_image(tmp_path / "data/sbmnet" / key / "GT_background1.png", STREET)
        save_image(tmp_path / f"theirs/BC_{key.split('/')[1]}.png", STREET ^ (index + 1))
    save_frames(tmp_path / "data/sbmnet/basic/untrue/input", street_frames(2))
    shutil.copytree("theirs", "partial")
    (tmp_path / "partial/BC_People&Foliage.png").unlink()
    dataset = "+dataset=sbmnet", "data=data"
    assert run_here("generate_all", *dataset, "method=median", "submission=true", "output=ours") == 0
    with zipfile.ZipFile("ours/submission.zip") as archive:
        assert set(archive.namelist()) == {f"{key}/RESULT_background.jpg" for key in (*KEYS, "basic/untrue")}

    results = "results=[ours,ours/submission.zip,theirs,partial]"
    assert run_here("evaluate", *dataset, results, "published=true", "output=scores") == 1
    out, err = capsys.readouterr()
    assert ("MISSING from partial: clutter/People&Foliage" in err, "basic/untrue" in out) == (True, True)
    videos = rows("scores/videos.parquet")
    assert [row["cqm"] for row in videos[:3]] == [row["cqm"] for row in rows("ours/metrics.parquet")]
    overall = {row["method"]: row for row in rows("scores/overall.parquet")}
    assert overall["median"]["folder"] == "ours"
    assert list(overall) == ["theirs", *sorted(["median", "submission"], key=list(overall).index), "partial"]
    assert overall["submission"]["age"] == pytest.approx(overall["median"]["age"], abs=0.3)
    a, b, c = (
        score_background(read_image(at(f"theirs/BC_{k.split('/')[1]}.png")), [STREET]).cqm for k in KEYS
    )
    assert overall["theirs"]["cqm"] == pytest.approx((a + (b + c) / 2) / 2)
    assert [overall["partial"][key] for key in ("cqm", "average_ranking", "missing")] == [None, None, 1]
    assert "79 videos" in (tmp_path / "scores/published_table4.tex").read_text()


def test_a_multirun_beside_pictures_named_like_their_videos(ray_cluster, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for index, key in enumerate(("day/gate", "night/gate")):
        save_frames(tmp_path / "data/sbmnet" / key / "input", street_frames(6))
        save_image(tmp_path / "data/sbmnet" / key / "GT_1.png", STREET)
        save_image(tmp_path / f"theirs/{key}.png", with_box(STREET, 80) if index else STREET)
    dataset = "+dataset=sbmnet", "data=data"
    run = [
        sys.executable,
        "-m",
        "jobs.generate_all",
        "-m",
        *dataset,
        "method=labgen_p",
        "method.s=1,19",
        "output=runs",
    ]
    subprocess.run([*run, "dataset.include=[day/gate]"], check=True)
    assert run_here("evaluate", *dataset, "results=[runs,theirs]", "output=scores") == 1
    scores = {(row["method"], row["category"]): row["cqm"] for row in rows("scores/videos.parquet")}
    assert [method for method, _ in scores][::2] == ["labgen_p s=1", "labgen_p s=19", "theirs"]
    assert scores["theirs", "day"] > 98 > 50 > scores["theirs", "night"]
    shown = re.findall(r'<img src="\./([^"]+)"', (tmp_path / "scores/report.html").read_text())
    assert len(shown) == (3 * 2 + 1) + (2 + 1)
    errors = [read_image(at(tmp_path / "scores" / name)) for name in shown][-2]
    assert errors[75, 95].max() > 150 > 20 > errors[20, 20].max()


def test_masks_get_cdnets_indicators(ray_cluster, shared, tmp_path):
    results = f"results=[{shared}/data/cdnet_masks/KDE.zip,{shared}/data/cdnet_masks/PAWCS.zip]"
    assert run_here("evaluate", "+dataset=cdnet", f"data={shared}/data", results, f"output={tmp_path}") == 0
    expected = json.loads((shared / "expected/combinations.json").read_text())["alone"]
    found = {
        row["method"]: [row["f1"], row["recall"], row["fpr"]] for row in rows(tmp_path / "overall.parquet")
    }
    assert found == {name: pytest.approx(list(expected[name].values())) for name in ("PAWCS", "KDE")}
