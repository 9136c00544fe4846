"""Join a Ray cluster, or start one that stays on this machine."""

import logging
import os
import secrets
import site
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import DEFAULT, patch
from urllib.parse import urlsplit

import ray
from ray._private import ray_constants
from ray._private.node import Node

from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.core.environment import environment
from labgen_ray.errors import ClusterError

NO_USAGE_REPORTS = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_USAGE_STATS_REPORT_URL": "disabled://"}
NOT_NEEDED = ("start_api_server", "start_monitor")
"""The dashboard's head and the autoscaler. They take two seconds to start and stop, and have no switch."""
CONNECT_SECONDS = 10
_TOKEN = secrets.token_hex(32)
"""One per process: Ray keeps the first that it sees, even after a shutdown."""


@contextmanager
def connect(settings: ClusterSettings) -> Iterator[None]:
    """Be connected to Ray within the block. A connection that the caller already has is used as it is."""
    if ray.is_initialized():
        yield
    elif not settings.joins:
        with embedded(settings.cpus):
            yield
    else:
        with _joined(str(settings.address)):
            yield


@contextmanager
def isolation() -> Iterator[dict[str, str]]:
    """Within the block, a Ray that starts listens on loopback only, needs a token and sends no reports.

    Even so, its head asks the cloud metadata addresses where it runs, unless it finds
    `~/ray_bootstrap_config.yaml`. So start it with the yielded variables, which name a home with that file.
    """
    variables = {
        **NO_USAGE_REPORTS,
        ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or _TOKEN,
        "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` is otherwise found through the home
    }
    with TemporaryDirectory(prefix="labgen-ray-") as scratch, environment(variables):
        Path(scratch, "ray_bootstrap_config.yaml").write_text("{}")
        # Ray read its loopback switch when it was imported.
        was_open, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
        try:
            yield dict.fromkeys(("HOME", "USERPROFILE"), scratch)
        finally:
            ray_constants.ENABLE_RAY_CLUSTER = was_open


@contextmanager
def embedded(cpus: int | None = None) -> Iterator[None]:
    """A private Ray that contacts nothing. A bare `ray.init()` would listen on the outward-facing address."""
    with isolation() as scratch_home:
        real_home = dict.fromkeys(scratch_home, str(Path.home()))
        try:
            with environment(scratch_home), patch.multiple(Node, **dict.fromkeys(NOT_NEEDED, DEFAULT)):
                ray.init(
                    address="local",
                    num_cpus=cpus,
                    include_dashboard=False,
                    logging_level=logging.ERROR,
                    runtime_env={"env_vars": real_home},
                )
            yield
        finally:
            with suppress(OSError):  # Windows cannot signal Ray's processes without a console
                ray.shutdown()


@contextmanager
def _joined(address: str) -> Iterator[None]:
    with environment(NO_USAGE_REPORTS):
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
