"""Three nodes and S3, with and without faults. LABGEN_KILLS=200 makes that many kills instead of 16."""

import math
import os
import random
import signal
import sys
import time
from collections import Counter, deque
from contextlib import suppress
from itertools import count
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
import s3fs
import torch

from labgen_ray.cluster.startup import embedded
from tests.cluster.every_job import JOBS, SEGMENTER, command, results, write_inputs
from tests.cluster.faults import COMMON, Victim
from tests.commands import run_here
from tests.files import at
from tests.servers import KEY, SECRET, actors, add_node, ray_head, run_job, start_job, wait_for

KILLS = int(os.environ.get("LABGEN_KILLS", "16"))
FAULTS = {
    name: {"backgrounds": ("TileActor", "SegmentationActor"), "priors": ("SegmentationActor",)}.get(name, ())
    + COMMON[index % len(COMMON) :]
    + COMMON[: index % len(COMMON)]
    for index, name in enumerate(name for name in JOBS if name != "clips")
}
"""Each job's, in an order in which a few kills per job try every kind."""


@pytest.fixture(scope="module")
def world(s3, tmp_path_factory):
    """The inputs and the undisturbed results are in the bucket, under `w`."""
    write_inputs(local := tmp_path_factory.mktemp("local"))
    with embedded(2):
        for name in JOBS:
            assert run_here(*command(name, local)) == 0
    bucket = s3fs.S3FileSystem(use_listings_cache=False)
    bucket.pipe({f"videos/w/{p.relative_to(local)}": p.read_bytes() for p in local.rglob("*") if p.is_file()})
    expected = {name: results(at(local).filesystem, f"{local}/{name}") for name in JOBS}
    with ray_head() as cluster:
        yield SimpleNamespace(
            cluster=cluster, bucket=bucket, expected=expected, join=f"cluster.address={cluster.address}"
        )


def test_a_node_that_never_comes_is_reported(world, tmp_path):
    log = run_job(
        tmp_path / "log",
        *command("clips", "s3://videos/w", "s3://videos/never"),
        world.join,
        "cluster.wait_minutes=0.02",
        status=2,
    )
    assert "no node has 1 CPU and 1 GB of memory" in log


@pytest.mark.parametrize("name", ["priors", "clips"])
def test_from_no_workers_to_the_local_results(world, tmp_path, name):
    output = f"videos/calm/{name}"
    job = start_job(tmp_path / "log", *command(name, "s3://videos/w", f"s3://{output}"), world.join)
    wait_for(lambda: world.bucket.exists(f"{output}/run.json"))
    time.sleep(2)
    while (nodes := len(world.cluster.worker_nodes)) < 2:
        add_node(world.cluster)
        wait_for(lambda nodes=nodes: len(actors("VideoWorker")) == nodes + 1)
    assert job.wait(200) == 0, (tmp_path / "log").read_text()
    assert results(world.bucket, output) == world.expected[name]


@pytest.mark.parametrize("name", FAULTS)
def test_kills_change_no_bit(world, s3, tmp_path, name):
    while len(world.cluster.worker_nodes) < 2:
        add_node(world.cluster)
    chance, kinds, files = random.Random(name), FAULTS[name], len(world.bucket.find(f"videos/w/{name}"))
    waiting = deque(kinds[k % len(kinds)] for k in range(math.ceil(KILLS / len(FAULTS))))
    made, misses = Counter(), 0
    for run in count():
        output, log = f"videos/faults/{name}/{run}", tmp_path / f"{run}.log"
        victim = Victim(world, s3, log, command(name, "s3://videos/w", f"s3://{output}"), output)
        # A run that ended before its first fault is followed by one that is hit earlier.
        moments = sorted(chance.uniform(0, 0.8 * files / 2**misses) for _ in range(min(len(waiting), 4)))
        try:
            misses += 1
            for moment in moments:
                if not victim.suffer(waiting[0], moment, chance):
                    break
                made[waiting.popleft()] += 1
                misses = 0
            victim.finish()
        finally:
            victim.stop()
        assert results(world.bucket, output) == world.expected[name], log.read_text()
        assert misses < 8, f"no {waiting[0]} could be caught at work"
        if not waiting:
            break
    print(f"{name}: {dict(made)} in {run + 1} runs")
    texts = [
        *map(Path.read_bytes, tmp_path.iterdir()),
        *map(world.bucket.cat_file, world.bucket.find(output)),
    ]
    assert not any(secret.encode() in text for text in texts for secret in (KEY, SECRET))


def test_a_server_that_stalls_changes_no_bit(world, s3, tmp_path):
    if not world.cluster.worker_nodes:
        add_node(world.cluster)
    output = "videos/stalled"
    victim = Victim(
        world, s3, tmp_path / "log", command("backgrounds", "s3://videos/w", f"s3://{output}"), output
    )
    try:
        assert victim.suffer("stall", 6, random.Random(0))
        victim.finish()
    finally:
        victim.stop()
    assert results(world.bucket, output) == world.expected["backgrounds"]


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
