"""Three nodes and S3, with and without faults. LABGEN_FAULT_ROUNDS=4 makes 24 kills instead of 6."""

import io
import os
import random
import shutil
import signal
import sys
import time
from contextlib import suppress
from types import SimpleNamespace

import psutil
import pyarrow.parquet as pq
import pytest
import s3fs
import torch

from labgen_ray.cluster.startup import embedded
from labgen_ray.combination.demo import write_demo
from tests.commands import run_here
from tests.files import at, save_image, save_video
from tests.scenes import STREET, save_demo, street_frames
from tests.servers import KEY, SECRET, actors, add_node, ray_head, run_job, start_job, wait_for

SEGMENTER = (
    "segmenter=custom",
    "segmenter.model=tests.slow_segmenter.SlowColourClasses",
    "segmenter.size=96",
    "segmenter.cache_gb=0",
)
VIDEOS = 16
JOBS = {
    "priors": ("estimate_priors", "+dataset=sbi", "max_frames=2", *SEGMENTER),
    "backgrounds": (
        "generate_all",
        "+dataset=sbi",
        "method=semantic",
        "method.priors={}/priors/priors.parquet",
        "tiles=2",
        *SEGMENTER,
    ),
    "clips": ("generate_all", "+dataset=folder", "method=labgen_p"),
    "motion": (
        "detect_motion",
        "+dataset=sbi",
        "dataset.include=[0,1]",
        "detectors=[auto,mog2]",
        "tables=parquet",
    ),
    "cells": (
        "sweep_parameters",
        "+dataset=sbi",
        "dataset.include=[0,1]",
        "method=labgen_p",
        "method.n=[1,5]",
        "method.s=4",
    ),
    "combinations": (
        "sweep_combinations",
        "+dataset=cdnet",
        "dataset.root={}/demo/dataset",
        "masks={}/demo/masks",
        "max_size=3",
    ),
}


def command(name, root, output=None):
    return *(word.format(root) for word in JOBS[name]), f"data={root}", f"output={root}/{output or name}"


def results(filesystem, folder):
    """Everything but what records where and when the files were."""
    found = {}
    for path in filesystem.find(folder):
        name = path.removeprefix(folder)
        if name.endswith(".parquet") and "searches" not in name:
            found[name] = pq.read_table(io.BytesIO(filesystem.cat_file(path))).to_pylist()
        elif name.endswith((".png", ".jpg", ".html")) or "winners" in name:
            found[name] = filesystem.cat_file(path)
    assert found
    return found


@pytest.fixture(scope="module")
def world(s3, tmp_path_factory):
    local = tmp_path_factory.mktemp("local")
    for index in range(VIDEOS):
        save_demo(local / f"sbi/{index}", range(index, 160, 8))
        save_image(local / f"sbi/{index}/GT_a.png", STREET)
    save_video(local / "folder/a [1], é.mp4", street_frames(30), "libx264", "yuv420p")
    write_demo(at(local / "demo"))
    for zipped in ("Edges", "Colour", "Gaussian", "FirstFrame"):
        shutil.make_archive(local / "demo/masks" / zipped, "zip", local / "demo/masks" / zipped)
        shutil.rmtree(local / "demo/masks" / zipped)
    bucket = s3fs.S3FileSystem(use_listings_cache=False)
    bucket.pipe({f"videos/w/{p.relative_to(local)}": p.read_bytes() for p in local.rglob("*") if p.is_file()})
    with embedded(2):
        for name in JOBS:
            assert run_here(*command(name, local)) == 0
    expected = {name: results(at(local).filesystem, f"{local}/{name}") for name in JOBS}
    with ray_head() as cluster:
        yield SimpleNamespace(
            cluster=cluster, bucket=bucket, expected=expected, join=f"cluster.address={cluster.address}"
        )


def test_a_node_that_never_comes_is_reported(world, tmp_path):
    log = run_job(
        tmp_path / "log",
        *command("clips", "s3://videos/w"),
        world.join,
        "cluster.wait_minutes=0.02",
        status=2,
    )
    assert "no node has 1 CPU and 1 GB of memory" in log


def test_from_no_workers_to_the_local_results(world, tmp_path):
    first = start_job(tmp_path / "log", *command("priors", "s3://videos/w"), world.join)
    wait_for(lambda: world.bucket.exists("videos/w/priors/run.json"))
    time.sleep(2)
    add_node(world.cluster)
    wait_for(lambda: actors("VideoWorker"))
    add_node(world.cluster)
    wait_for(lambda: len(actors("VideoWorker")) == 2)
    assert first.wait(200) == 0, (tmp_path / "log").read_text()
    for name in list(JOBS)[1:]:
        run_job(tmp_path / "log", *command(name, "s3://videos/w"), world.join)
    texts = [(tmp_path / "log").read_bytes()]
    for name in JOBS:
        assert results(world.bucket, f"videos/w/{name}") == world.expected[name]
        texts += (
            world.bucket.cat(world.bucket.find(f"videos/w/{name}"), recursive=False).values()
            if name != "clips"
            else []
        )
    assert not any(secret.encode() in text for text in texts for secret in (KEY, SECRET))


@pytest.mark.parametrize("seed", range(int(os.environ.get("LABGEN_FAULT_ROUNDS", "1"))))
def test_faults_change_no_bit(world, s3, tmp_path, seed):
    chance, output = random.Random(seed), f"faults{seed}"
    while len(world.cluster.worker_nodes) < 2:
        add_node(world.cluster)
    if not world.bucket.exists("videos/w/priors/priors.parquet"):
        run_job(tmp_path / "log", *command("priors", "s3://videos/w"), world.join)
    arguments = tmp_path / "log", *command("backgrounds", "s3://videos/w", output), world.join
    driver = start_job(*arguments)
    faults = ["TileActor", "SegmentationActor", "VideoWorker", "node", "driver", "s3"]
    try:
        for step, fault in enumerate(chance.sample(faults, len(faults))):
            wait_for(lambda step=step: len(world.bucket.glob(f"videos/w/{output}/*/done.json")) > step)
            time.sleep(chance.uniform(0, 0.3))
            assert driver.poll() is None, f"the job ended before the fault of {fault}"
            if fault == "node":
                world.cluster.remove_node(
                    chance.choice(list(world.cluster.worker_nodes)), allow_graceful=False
                )
                add_node(world.cluster)
            elif fault == "driver":
                driver.kill()
                driver.wait()
                driver = start_job(*arguments)
                wait_for(lambda: not actors("VideoWorker"))
            elif fault == "s3":
                s3.suspend()
                time.sleep(chance.uniform(2, 6))
                s3.resume()
            else:
                chance.choice(wait_for(lambda fault=fault: actors(fault))).kill()
        assert driver.wait(200) == 0, (tmp_path / "log").read_text()
    finally:
        with suppress(psutil.Error):
            driver.kill()
    assert results(world.bucket, f"videos/w/{output}") == world.expected["backgrounds"]


LATE_NODE = """
import sys, time
from pathlib import Path
from labgen_ray.cluster.resident import fitting_nodes, with_residents
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.startup import connect

def work(hosts):
    first = len(hosts())
    Path(sys.argv[2]).touch()
    while len(hosts()) == first:
        time.sleep(0.1)
    assert [host.submit("bit_length").result() for host in hosts()] == [1] * (first + 1)

with connect(cluster := ClusterSettings(address=sys.argv[1])):
    with_residents(work, int, lambda: fitting_nodes(cluster, max))
"""


def test_a_search_takes_on_a_node_that_joins(world, tmp_path):
    if not world.cluster.worker_nodes:
        add_node(world.cluster)
    with psutil.Popen([sys.executable, "-c", LATE_NODE, world.cluster.address, tmp_path / "began"]) as search:
        try:
            wait_for((tmp_path / "began").exists)
            node = add_node(world.cluster)
            assert search.wait(60) == 0
        finally:
            with suppress(psutil.Error):
                search.kill()
    world.cluster.remove_node(node)


def test_several_segmenters_share_a_pretend_gpu(world, tmp_path):
    node = add_node(world.cluster, num_cpus=0, num_gpus=1)
    wait_for(lambda: not actors("SegmentationActor"))
    arguments = "generate_all", "+dataset=demo", "method=semantic", "method.priors=scene", *SEGMENTER
    driver = start_job(tmp_path / "log", *arguments, f"output={tmp_path}", world.join, "cluster.segmenters=2")
    try:
        wait_for(lambda: len(actors("SegmentationActor")) == 2)
        raylet = node.all_processes["raylet"][0].process.pid
        assert [actor.ppid() for actor in actors("SegmentationActor")] == [raylet] * 2
    finally:
        driver.kill()


def test_a_gpu_that_torch_cannot_use_ends_the_job(world, tmp_path):
    if torch.cuda.is_available():
        pytest.skip("torch has a real GPU here")
    add_node(world.cluster, num_cpus=1, num_gpus=1)
    arguments = "generate_all", "+dataset=demo", "method=semantic", f"output={tmp_path}/out", world.join
    log = " ".join(run_job(tmp_path / "log", *arguments, status=2).split())
    assert "torch finds no device cuda" in log
    assert "has no CUDA" in log or "build for CUDA" in log


def test_wrong_credentials_get_a_message_without_them(s3, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"wrong-{SECRET}")
    arguments = "generate_all", "+dataset=sbi", f"output={tmp_path}/out"
    log = run_job(tmp_path / "log", *arguments, "data=s3://videos/w", status=2)
    assert "credentials are wrong" in log
    log = run_job(tmp_path / "log", *arguments, f"data=s3://{KEY}:{SECRET}@videos/w", status=2)
    assert ("cannot hold credentials" in log, SECRET in log, "Traceback" in log) == (True, False, False)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_a_stopped_job_leaves_no_process_and_no_result(tmp_path, stop):
    arguments = "generate_all", "+dataset=demo", "method=semantic", "method.priors=scene", *SEGMENTER
    driver = start_job(tmp_path / "log", *arguments, f"output={tmp_path}/out")
    wait_for(lambda: set(actors("SegmentationActor")) & set(driver.children(recursive=True)))
    family = driver.children(recursive=True)
    driver.send_signal(stop)
    assert driver.wait(30)
    wait_for(lambda: not any(map(is_running, family)), 20)
    assert not list(tmp_path.glob("out/*/done.json"))


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
