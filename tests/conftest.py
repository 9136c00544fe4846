import os
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from labgen_ray.cluster.startup import embedded
from labgen_ray.errors import ModelError
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import DinoSettings
from tests.servers import seaweedfs

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A process that lacks credentials must not ask a cloud's metadata service for them.
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"

SHARED = Path(__file__).resolve().parents[2] / "shared"


def pytest_collection_modifyitems(items):
    """Servers, real videos and real networks make a test slow. The longest file starts first."""
    for item in items:
        if {"dino", "ray_cluster", "s3", "shared"} & set(item.fixturenames):
            item.add_marker(pytest.mark.slow)
        if item.get_closest_marker("posix") and sys.platform == "win32":
            item.add_marker(pytest.mark.skip("it needs something of POSIX, such as links, signals or limits"))
    items.sort(key=lambda item: item.path.name != "test_distributed.py")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "expected").is_dir():
        pytest.skip(f"the real videos and expected results are not at {SHARED}")
    return SHARED


@pytest.fixture(scope="session")
def dino():
    """DINOv2 with its real weights."""
    segmenter = Segmenter.in_process(DinoSettings())
    try:
        assert segmenter.classes.need_vocabulary
    except ModelError as error:
        if isinstance(error.__cause__, OSError):
            pytest.skip(f"DINOv2 cannot be downloaded here: {error}")
        raise
    return segmenter


@pytest.fixture(scope="session")
def exact_dino(dino):
    return Segmenter.in_process(DinoSettings(float32=True))


@pytest.fixture(scope="module")
def ray_cluster():
    with embedded(cpus=2):
        yield


@pytest.fixture(scope="session")
def s3(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as server:
        yield server
