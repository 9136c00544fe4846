"""The jobs as users type them."""

import socket
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
import ray
from hydra.core.override_parser.overrides_parser import OverridesParser
from omegaconf import OmegaConf

from jobs._command_line import CONF, for_hydra
from labgen_ray.cluster.settings import ClusterSettings
from tests.commands import run_here
from tests.files import noise, save_video


def run(folder, job, *arguments):
    command = [sys.executable, "-m", f"jobs.{job}", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=400, check=False)


def test_the_demo_on_one_cpu(tmp_path, dino):
    (tmp_path / "conf.py").write_text("raise SystemExit('shadowed')")
    job = run(tmp_path, "generate_all", "+dataset=demo", "cluster.cpus=1", "tiles=3")
    assert job.returncode == 0, job.stderr
    assert "CQM" in job.stdout
    assert "time left" in job.stderr
    assert [path.name for path in (tmp_path / "outputs").iterdir()] == ["generate_all"]
    (row,) = pq.read_table(tmp_path / "outputs/generate_all/demo/metrics.parquet").to_pylist()
    assert row["cqm"] > 35


@pytest.mark.slow
def test_an_unreadable_video_is_named_and_fails_the_job(tmp_path):
    save_video(tmp_path / "2024_01/good.mkv", noise())
    (tmp_path / "2024_01/[red]bad.mp4").write_text("not a video")
    arguments = ["dataset=folder", "dataset.root=2024_01", "method=labgen_p", "method.n=inf", "output=é, (1)"]
    job = run(tmp_path, "generate_all", *arguments)
    assert job.returncode == 1
    assert "FAILED folder/[red]bad:" in job.stderr
    assert "Traceback" not in job.stderr
    assert [path.parent.name for path in (tmp_path / "é, (1)").glob("*/background.png")] == ["good"]


@pytest.mark.slow
def test_a_lone_video_needs_no_ray_and_gives_the_same_files(tmp_path):
    save_video(tmp_path / "clips/good.mkv", noise())
    (tmp_path / "clips/bad.mp4").write_text("not a video")
    common = ["dataset=folder", "dataset.root=clips", "dataset.include=[good]"]
    assert run(tmp_path, "generate_all", *common, "output=ray", "cluster.address=local").returncode == 0
    script = "import ray, runpy; ray.init = None; runpy.run_module('jobs.generate_all', run_name='__main__')"
    command = [sys.executable, "-c", script]
    subprocess.run([*command, *common, "output=alone"], cwd=tmp_path, check=True, capture_output=True)
    for name in ("good/background.png", "good/confidence.png", "good/views/frame.jpg"):
        assert (tmp_path / "alone" / name).read_bytes() == (tmp_path / "ray" / name).read_bytes()
    failed = subprocess.run(
        [*command, *common[:2], "dataset.include=[bad]"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (failed.returncode, "FAILED folder/bad:" in failed.stderr) == (1, True)


@pytest.fixture
def refusal(tmp_path, monkeypatch, capsys):
    def refuse(job, *arguments):
        monkeypatch.chdir(tmp_path)
        monkeypatch.delenv("LABGEN_DATA", raising=False)
        monkeypatch.setattr(ray, "init", lambda **_: pytest.fail("Ray was started"))
        assert run_here(job, *arguments)
        return capsys.readouterr().err

    return refuse


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("", "choose a dataset"),
        ("+dataset=sbmnet", "scenebackgroundmodeling.net"),
        ("+dataset=sbmnett", "sbmnett"),
        ("+dataset=demo methd=median", "methd"),
        ("+dataset=demo +typo=1", "typo: there is no such setting"),
        ("+dataset=demo method=median +method.s=3", "method.s: there is no such setting"),
        ("+dataset=demo method=labgen_p method.n=abc", "method.n=abc: N must be"),
        ("+dataset=demo method=labgen_p method.n=2.5", "method.n=2.5"),
        ("+dataset=demo method=labgen_p method.n=nan", "method.n=nan"),
        ("+dataset=demo method=labgen_p method.s=0", "method.s=0"),
        ("+dataset=demo method=labgen_p method.s=70000", "65535"),
        ("+dataset=demo method=semantic method.score=xx", "'cv' or 'mp'"),
        ("+dataset=demo method=semantic method.priors=universl", "universal, scene or a file"),
        ("+dataset=demo output=a${b}", "type 'output=a\\${b}'"),
        ("+dataset=demo method=custom", "either method.masks"),
        ("+dataset=demo method=custom method.detector=no.Such", "cannot import no.Such"),
        ("+dataset=demo submission=true", "for +dataset=sbmnet"),
        ("+dataset=demo tiles=0", "tiles=0"),
        ("+dataset=demo segmenter=exported", "segmenter.model must be given"),
        ("+dataset=demo dataset.include=[stret]", "'stret' matches none"),
    ],
)
def test_bad_settings_are_refused_before_ray_starts(refusal, tmp_path, arguments, message):
    assert message in refusal("generate_all", *arguments.split())
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("algorithms", "arguments", "message"),
    [
        (0, "masks=nowhere", "masks must be a folder"),
        (3, "masks=null", "masks=DIR must be given"),
        (3, "max_size=17", "max_size=17"),
        (3, "require=[Mine]", "no 'Mine', only 0, 1, 2"),
        (3, "require=[0,1] max_size=1", "max_size is 1"),
        (3, "require=[0] compare=[0]", "both"),
        (3, "output=masks", "own folder"),
        (64, "max_size=1", "more than 63"),
        (60, "max_size=16", "Lower max_size to"),
    ],
)
def test_impossible_sweeps_are_refused_before_ray_starts(refusal, tmp_path, algorithms, arguments, message):
    (tmp_path / "data/cdnet/category/video/groundtruth").mkdir(parents=True)
    for algorithm in range(algorithms):
        (tmp_path / f"masks/{algorithm}").mkdir(parents=True)
    assert message in refusal("sweep_combinations", "+dataset=cdnet", "masks=masks", *arguments.split())


@pytest.mark.parametrize(
    ("job", "preset"),
    [
        ("estimate_priors", "semantic_table2"),
        ("sweep_parameters", "semantic_table3"),
        ("sweep_parameters", "semantic_figure8"),
        ("generate_all", "semantic_table4"),
        ("generate_all", "semantic_table5"),
        ("sweep_combinations", "combining"),
    ],
)
def test_presets_are_valid_and_only_lack_their_data(refusal, job, preset):
    assert "dataset was looked for in" in refusal(job, f"+preset={preset}")


def test_priors_need_one_choice_of_datasets(refusal):
    assert "choose one dataset" in refusal("estimate_priors", "+dataset=demo", "datasets=[sbi]")


def test_a_dead_cluster_address_is_reported(refusal):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"cluster.address=127.0.0.1:{reserved.getsockname()[1]}"
        assert "cannot join" in refusal("generate_all", "+dataset=demo", "method=median", address)


@pytest.mark.parametrize(
    "text", ["2024_01", "a, b=(c) [1] #é 影", "it's", "C:\\videos\\", "a\\'b", "s3://b/~x"]
)
def test_paths_reach_the_job_as_typed(text):
    assert OverridesParser.create().parse_override(for_hydra(f"output={text}")).value() == text


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("[511, 2024_01,'a,b',People&Foliage]", ["511", "2024_01", "a,b", "People&Foliage"]),
        ("a*", ["a*"]),
        ("[]", []),
    ],
)
def test_names_reach_the_job_as_typed(text, names):
    assert OverridesParser.create().parse_override(for_hydra(f"dataset.include={text}")).value() == names


def test_yaml_lists_the_clusters_defaults():
    assert OmegaConf.load(CONF / "cluster/default.yaml") == ClusterSettings().model_dump()


@pytest.mark.slow
def test_help_lists_the_methods_and_their_settings(tmp_path):
    shown = run(tmp_path, "generate_all", "--help").stdout
    assert ("labgen_p, median" in shown, "method.s: " in shown) == (True, True)


def test_only_methods_that_select_per_pixel_are_swept(refusal):
    assert "cannot be swept" in refusal("sweep_parameters", "+dataset=demo", "method=median")
    assert "no such setting" in refusal("sweep_parameters", "+dataset=demo", "method=labgen_p", "+method.x=1")
