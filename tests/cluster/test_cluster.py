import os
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import pyarrow.parquet as pq
import pytest
import ray

from labgen_ray import generate_background
from labgen_ray.cluster.actors import start_tile_actor
from labgen_ray.cluster.plan import Node, share_of, wanted_workers
from labgen_ray.cluster.pool import worker_pool
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.datasets.demo import DEMO, DemoScene
from labgen_ray.datasets.layouts import find_videos, once_each
from labgen_ray.datasets.settings import DatasetSettings
from labgen_ray.datasets.video import Video
from labgen_ray.errors import ClusterError, SettingsError
from labgen_ray.generation.driver import generate_all
from labgen_ray.methods.auto import Auto
from labgen_ray.methods.labgen_p import LabgenP
from labgen_ray.methods.median import Median
from labgen_ray.methods.semantic import Semantic
from labgen_ray.priors.driver import estimate_priors
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.estimation import count_video
from labgen_ray.semantics.priors import Priors
from labgen_ray.semantics.priors_file import read_priors
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.storage.output import OutputFolder
from labgen_ray.video.images import read_image
from tests.commands import run_here
from tests.files import at, noise, save_frames, save_image
from tests.scenes import save_demo
from tests.selection.test_selection import EXPECTED

DEFAULTS = {"cluster": ClusterSettings()}


def videos_in(root, layout="sbi"):
    return find_videos(DatasetSettings(name=layout, root=str(root)))


def test_more_tile_actors_than_cpus_equal_the_authors_library(ray_cluster, shared):
    actors = [start_tile_actor() for _ in range(7)]
    for tiles in (1, 2, 7):
        pool = TilePool(tiles=tiles, new_host=iter(actors).__next__)
        for sequence, n, s in EXPECTED:
            frames = Video.at(at(shared / "data/sbi" / sequence)).frames()
            expected = read_image(at(shared / f"expected/labgen_p/{sequence}_n{n}_s{s}.png"))
            assert np.array_equal(labgen_p(frames, pool, n=n, s=s), expected)


def test_a_broken_video_stops_no_other(ray_cluster, tmp_path):
    for name in "abc":
        save_frames(tmp_path / "in" / name, noise(5))
    for number in (3, 4):
        (tmp_path / f"in/b/in00000{number}.png").write_text("broken")
    median = np.median(noise(5), axis=0).astype(np.uint8)
    save_image(tmp_path / "in/c/GT_c.png", median)
    output = OutputFolder.create(at(tmp_path / "out"))
    outcomes = generate_all(videos_in(tmp_path / "in"), output, method=Median().prepared(), **DEFAULTS)
    ((video, cause),) = outcomes.failed
    assert (video.name, "in000003.png" in cause) == ("b", True)
    assert sorted(path.parent.name for path in tmp_path.glob("out/*/background.png")) == ["a", "c"]
    (row,) = pq.read_table(tmp_path / "out/metrics.parquet").to_pylist()
    assert (row["dataset"], row["category"], row["video"], row["age"], row["psnr"]) == ("sbi", "", "c", 0, 99)


def test_a_video_whose_worker_dies_is_run_again_then_given_up(ray_cluster, tmp_path):
    def work(folder, video, bench):
        mark = Path(folder, video.name)
        if video.name == "always" or (video.name == "once" and not mark.exists()):
            mark.touch()
            os._exit(1)
        return video.name

    videos = [replace(DEMO, name=name) for name in ("always", "once", "never")]
    with worker_pool(ClusterSettings(), DinoSettings(), needs_network=False) as pool:
        outcomes = pool.map(partial(work, str(tmp_path)), videos)
    assert [value for _, value in outcomes.done] == ["once", "never"]
    assert [(video.name, "died" in cause) for video, cause in outcomes.failed] == [("always", True)]


@pytest.mark.parametrize("settings", [Semantic(priors="scene"), Auto()])
def test_actors_give_the_bits_of_the_in_process_form(ray_cluster, dino, tmp_path, settings):
    save_demo(tmp_path / "in/street", range(0, 160, 40))
    (video,) = videos_in(tmp_path / "in")
    method = settings.prepared(dino.settings)
    outcomes = generate_all(
        [video], OutputFolder.create(at(tmp_path / "out")), method=method, tiles=3, **DEFAULTS
    )
    assert not outcomes.failed
    expected = generate_background(
        tmp_path / "in/street", settings.name, priors=getattr(settings, "priors", None)
    )
    assert np.array_equal(read_image(at(tmp_path / "out/street/background.png")), expected)


def test_priors_over_two_datasets(ray_cluster, dino, tmp_path):
    save_demo(tmp_path / "sbi/one", [10, 50, 90])
    save_demo(tmp_path / "cdnet/baseline/One", [10])
    save_demo(tmp_path / "cdnet/baseline/two", [130])
    save_frames(tmp_path / "cdnet/baseline/unlabelled/input", noise())
    videos = videos_in(tmp_path / "sbi") + videos_in(tmp_path / "cdnet", "cdnet")
    estimation = estimate_priors(
        videos,
        OutputFolder.create(at(tmp_path / "out")),
        vocabulary_size=8,
        segmenter=DinoSettings(),
        **DEFAULTS,
    )
    assert sorted(video.name for video, _ in estimation.left_out) == ["One", "unlabelled"]

    stored = read_priors(at(tmp_path / "out/priors.parquet"))
    assert stored.videos == ("sbi/one", "cdnet/baseline/two")
    counts = [count_video(videos[index].labelled_frames(), dino, stored.vocabulary) for index in (0, 2)]
    assert stored.cv == pytest.approx(Priors.from_counts(counts, dino.classes).cv)
    scene = read_priors(at(tmp_path / "out/scenes/sbi/one.parquet"))
    assert scene.mp == pytest.approx(Priors.from_counts(counts[:1], dino.classes).mp)


def test_embedded_ray_keeps_to_loopback_and_gives_workers_the_real_home(ray_cluster):
    assert ray.get(ray.remote(lambda: Path.home()).remote()) == Path.home()
    addresses = set()
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        try:
            sockets = process.net_connections()
        except psutil.NoSuchProcess:
            continue
        if process.pid == os.getpid():  # a model download may have left its connection open
            sockets = [socket for socket in sockets if socket.status == psutil.CONN_LISTEN]
        addresses |= {end.ip for socket in sockets for end in (socket.laddr, socket.raddr) if end}
    assert addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_a_repeat_is_found_across_datasets_only():
    keys = [
        ("sbi", "", "PeopleAndFoliage"),
        ("sbmnet", "clutter", "People&Foliage"),
        ("folder", "a", "x"),
        ("folder", "b", "x"),
    ]
    distinct, repeats = once_each([Video(*key, DemoScene()) for key in keys])
    assert (len(distinct), [video.dataset for video, _ in repeats]) == (3, ["sbmnet"])


@pytest.mark.parametrize("videos", [1, 3, 500])
@pytest.mark.parametrize("node", [Node("a", 1, 0, 5e8), Node("a", 2, 0, 8e9), Node("a", 64, 0, 8e9)])
def test_workers_share_a_node_without_asking_for_more_than_it_has(node, videos):
    workers = wanted_workers([node], ClusterSettings(), videos)
    share = share_of(node, [node], workers, ClusterSettings())
    assert 1 <= workers <= videos
    assert (workers * share.cores <= node.cpus, workers * share.memory <= node.memory) == (True, True)
    assert wanted_workers([], ClusterSettings(address="auto"), videos) == 1


@pytest.mark.parametrize(
    ("cpus", "gigabytes", "expected"),
    [(1, 0.5, (1, 1)), (2, 16, (1, 2)), (8, 5, (1, 3)), (8, 11, (1, 8)), (8, 32, (2, 4)), (64, 256, (16, 4))],
)
def test_segmenters_use_the_cpus_that_the_memory_allows(cpus, gigabytes, expected):
    assert Node("a", cpus, 0, gigabytes * 1e9).segmenters == expected


def test_a_rerun_redoes_only_what_changed(ray_cluster, tmp_path):
    for name in "abc":
        save_frames(tmp_path / "in" / name, noise(5))
    output = OutputFolder.create(at(tmp_path / "out"))

    def redone(settings, **options):
        outcomes = generate_all(
            videos_in(tmp_path / "in"), output, method=settings.prepared(), **DEFAULTS, **options
        )
        return "".join(video.name for video, one in outcomes.done if not one.reused)

    assert [redone(Median()), redone(Median())] == ["abc", ""]
    save_image(tmp_path / "in/b/in000002.png", noise()[0])
    (tmp_path / "out/c/background.png").unlink()
    assert redone(Median()) == "bc"
    assert [
        redone(LabgenP()),
        redone(LabgenP(s=2)),
        redone(LabgenP(s=2), redo=True),
    ] == ["abc"] * 3


def test_a_folder_at_the_same_path_on_another_machine_is_refused(tmp_path):
    drivers = OutputFolder.create(at(tmp_path / "out"))
    shutil.rmtree(tmp_path / "out")
    OutputFolder.create(at(tmp_path / "out"))
    with pytest.raises(SettingsError, match="must be shared"):
        drivers.shared()


def test_a_gpu_that_is_not_there_is_reported(ray_cluster):
    with (
        worker_pool(ClusterSettings(gpus=1), DinoSettings(), needs_network=True) as pool,
        pytest.raises(ClusterError, match="no node has 1 GPU"),
    ):
        pool.classes(replace(DEMO, name="street"))


@pytest.mark.slow
def test_embedded_ray_makes_no_connection_beyond_loopback_from_start_to_end(tmp_path):
    """Traced in a network namespace, where an attempt would reach nothing."""
    sealed = ["unshare", "--map-root-user", "--net"]
    if (
        not all(map(shutil.which, ("unshare", "strace", "ip")))
        or subprocess.run([*sealed, "true"]).returncode
    ):
        pytest.skip("this needs strace, ip and network namespaces")
    job = f"{sys.executable} -m jobs.generate_all +dataset=demo method=median cluster.address=local"
    script = f"ip link set lo up && strace --seccomp-bpf -f -o trace -e trace=bind,connect {job}"
    subprocess.run([*sealed, "sh", "-c", script], cwd=tmp_path, check=True, capture_output=True)
    trace = (tmp_path / "trace").read_text()
    addresses = set(re.findall(r'(?:inet_addr\(|AF_INET6, )"([^"]+)"', trace))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


def test_an_unexpected_error_keeps_its_traceback_in_the_log(ray_cluster, tmp_path, capsys):
    arguments = "+dataset=demo", "method=custom", "method.detector=fractions.Fraction", f"output={tmp_path}"
    assert run_here("generate_all", *arguments) == 1
    assert "Traceback" not in capsys.readouterr().err
    assert "own_motion.py" in (tmp_path / "run.log").read_text()
    assert run_here("generate_all", "-v", *arguments) == 1
    assert "own_motion.py" in capsys.readouterr().err
