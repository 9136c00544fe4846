"""An S3 server and a Ray cluster, on loopback."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from unittest.mock import patch

import psutil
import pytest
import s3fs
from ray.cluster_utils import Cluster

from labgen_ray.cluster.startup import isolation

PROJECT = Path(__file__).parents[1]
KEY, SECRET = "key-that-must-not-leak", "secret-that-must-not-leak"


def free_ports(count):
    with ExitStack() as held:
        sockets = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)
    return value


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Server:
    def __init__(self, command, folder, is_ready):
        self._command, self._folder, self._is_ready = command, folder, is_ready

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self._process = psutil.Popen(self._command, cwd=self._folder, **quiet)
        wait_for(self._is_ready)

    def stall(self, seconds):
        self._process.suspend()
        time.sleep(seconds)
        self._process.resume()

    def kill(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def seaweedfs(folder):
    """Yields the server, with a bucket `videos`, and the environment pointing at it."""
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS (weed) is not installed")
    identity = {
        "name": "t",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    names = [f"{part}.port{kind}" for part in ("s3", "master", "volume", "filer") for kind in ("", ".grpc")]
    ports = dict(zip(names, free_ports(8), strict=True))
    options = (
        "-ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none -s3 -s3.port.iceberg=0"
    )
    command = [
        "weed",
        "server",
        "-dir=.",
        "-s3.config=s3.json",
        "-master.volumeSizeLimitMB=64",
        "-volume.max=100",
    ]
    command += [*options.split(), *(f"-{name}={port}" for name, port in ports.items())]
    variables = {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{ports['s3.port']}",
    }
    server = Server(command, folder, partial(listens, ports["s3.port"]))
    try:
        with patch.dict(os.environ, variables):
            server.start()
            s3fs.S3FileSystem.clear_instance_cache()
            s3fs.S3FileSystem().mkdir("videos")
            yield server
    finally:
        server.kill()


@contextmanager
def ray_head():
    """A cluster with only a head, which has no CPUs. A lost node is noticed within seconds."""
    with isolation() as scratch_home:
        impatient = {
            "health_check_initial_delay_ms": 0,
            "health_check_period_ms": 500,
            "health_check_failure_threshold": 4,
        }
        with patch.dict(os.environ, scratch_home):
            head = {
                "num_cpus": 0,
                "include_dashboard": False,
                "object_store_memory": 2e8,
                "_system_config": impatient,
            }
            cluster = Cluster(initialize_head=True, head_node_args=head)
        try:
            yield cluster
        finally:
            cluster.shutdown()


def add_node(cluster, **resources):
    return cluster.add_node(
        **{"num_cpus": 1, "memory": 3 * 10**9, "object_store_memory": 2 * 10**8} | resources
    )


def start_job(log, job, *arguments):
    with log.open("a") as file:
        command = [sys.executable, "-m", f"jobs.{job}", *arguments]
        # A shell makes background commands ignore Ctrl-C, and their children inherit that.
        hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
        return psutil.Popen(command, cwd=PROJECT, stdout=file, stderr=file, preexec_fn=hear_ctrl_c)


def run_job(log, job, *arguments, status=0):
    process = start_job(log, job, *arguments)
    try:
        assert process.wait(300) == status, log.read_text()
    finally:
        if process.poll() is None:
            process.kill()
    return log.read_text()


def actors(*names):
    """Among this process's descendants."""
    found = []
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            found += [process] * " ".join(process.cmdline()).startswith(
                tuple(f"ray::{name}" for name in names)
            )
    return found
