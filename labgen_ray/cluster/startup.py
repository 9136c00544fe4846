"""Join a Ray cluster, or start one that stays on this machine."""

import logging
import os
import secrets
import site
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants

from labgen_ray.errors import ClusterError
from labgen_ray.settings import ClusterSettings

NO_USAGE_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "disabled://"}
CONNECT_SECONDS = 10
_TOKEN = secrets.token_hex(32)
"""One per process: Ray keeps the first that it sees, even after a shutdown."""


@contextmanager
def connect(settings: ClusterSettings) -> Iterator[None]:
    """Be connected to Ray within the block. A connection that the caller already has is used as it is."""
    if ray.is_initialized():
        yield
    elif settings.address in (None, "local"):
        with embedded(settings.cpus):
            yield
    else:
        with _joined(str(settings.address)):
            yield


@contextmanager
def embedded(cpus: int | None = None) -> Iterator[None]:
    """A private Ray that listens on loopback only and contacts nothing.

    A bare `ray.init()` listens on the outward-facing address and, even with usage reports off, asks the
    cloud metadata addresses where it runs, unless it finds `~/ray_bootstrap_config.yaml`. So its own
    processes get a scratch home that holds that file, and the workers get the real one back.
    """
    real_home = dict.fromkeys(("HOME", "USERPROFILE"), str(Path.home()))
    isolation = {
        **NO_USAGE_REPORTS,
        ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or _TOKEN,
        "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` is otherwise found through the home
    }
    with (
        TemporaryDirectory(prefix="labgen-ray-") as scratch,
        patch.dict(os.environ, isolation),
        # Ray read its loopback switch when it was imported.
        patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
    ):
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        try:
            with patch.dict(os.environ, dict.fromkeys(real_home, scratch)):
                ray.init(
                    address="local",
                    num_cpus=cpus,
                    include_dashboard=False,
                    logging_level=logging.ERROR,
                    runtime_env={"env_vars": real_home},
                )
            yield
        finally:
            ray.shutdown()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    with patch.dict(os.environ, NO_USAGE_REPORTS):
        try:
            if address != "auto":  # Ray itself would keep trying a dead address for many minutes
                server = urlsplit(address if "://" in address else f"//{address}")
                socket.create_connection((server.hostname, server.port or 6379), CONNECT_SECONDS).close()
            ray.init(address=address, logging_level=logging.ERROR)
        except (OSError, ValueError, ray.exceptions.RayError) as error:
            raise ClusterError(f"cannot join the Ray cluster at {address}: {error}") from error
        try:
            yield
        finally:
            ray.shutdown()
