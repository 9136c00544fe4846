"""A bucket that is large, or away."""

import threading

import pytest
import s3fs

from labgen_ray.cluster.pool import worker_pool
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.cluster.tasks import run_tasks
from labgen_ray.errors import MissingError, UnreachableError
from labgen_ray.semantics.settings import DinoSettings
from labgen_ray.storage.location import Location
from labgen_ray.storage.outages import ride_out_outages


def test_a_folder_is_listed_past_its_first_page(s3):
    bucket, names = s3fs.S3FileSystem(), [f"{k}.avi" for k in range(1005)]
    bucket.pipe({f"videos/large/{name}": b"x" for name in [*names, ".hidden", "z/a", "z/b"]})
    bucket.pipe_file("videos/larger", b"x")
    files, folders = Location.parse("s3://videos/large").contents()
    assert ([file.name for file in files], [str(one) for one in folders]) == (names, ["s3://videos/large/z"])
    with pytest.raises(MissingError):
        Location.parse("s3://no-such-bucket/large").contents()


def test_a_job_waits_for_a_server_that_restarts(s3, monkeypatch):
    monkeypatch.setenv("AWS_MAX_ATTEMPTS", "1")
    monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
    monkeypatch.setattr(s3fs.core, "CUSTOM_ERROR_HANDLER", lambda _: False)
    file = Location(s3fs.S3FileSystem(skip_instance_cache=True), "videos/kept")
    file.write(b"whole")
    s3.kill()
    try:
        with pytest.raises(UnreachableError):
            file.read()
    finally:
        (restart := threading.Timer(1, s3.start)).start()
    ride_out_outages()
    assert file.read() == b"whole"
    restart.join()
    file.write(b"again")


def test_a_server_that_stays_away_ends_the_job_once(ray_cluster, tmp_path):
    def work(name, *_):
        (tmp_path / str(name)).touch()
        raise UnreachableError("cannot read")

    ending = pytest.raises(UnreachableError, match="The same command resumes")
    with worker_pool(ClusterSettings(), DinoSettings(), needs_network=False) as pool, ending:
        pool.map(work, range(50))
    assert len(list(tmp_path.iterdir())) <= 2
    with ending:
        run_tasks(work, [(0,)], ClusterSettings())
