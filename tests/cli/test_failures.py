"""Disks, servers and machines that refuse: one line with the cause, before the work where possible."""

import http.server
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import threading
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import s3fs

import labgen_ray
from labgen_ray import LabgenError, OnlineBackground, generate_background
from labgen_ray.cli.main import main
from labgen_ray.core.frames import ArrayFrames
from labgen_ray.generation import machine
from labgen_ray.selection.labgen_p import labgen_p
from labgen_ray.selection.tiles import TilePool
from labgen_ray.storage import location as storage
from tests.commands import run_here
from tests.files import noise, save_image, save_video, snapshot

FRAMES = noise(60, 64, 96)


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "clip.mkv", FRAMES)


def tool(line, **options):
    command = [sys.executable, "-m", "labgen_ray", "-q", *line.split()]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


@pytest.mark.parametrize(
    "output",
    [
        "--online a.mkv",
        "--online a.mp4",
        "--threshold 9 --foreground a.avi --background clip.png",
        "-o a.png",
    ],
)
@pytest.mark.posix
def test_a_disk_that_takes_no_more(tmp_path, output):
    import resource

    save_image(tmp_path / "clip.png", FRAMES[0])
    assert main(f"clip.mkv --method labgen_p {output}".split()) == 0  # so that no kernel is left to be stored
    before = snapshot(tmp_path)
    run = tool(
        f"clip.mkv --method labgen_p {output}",
        env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"},  # it would be cut short too
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)),
    )
    assert run.returncode == 2
    assert re.fullmatch(r"labgen: error: cannot write to \S+/a\.\w+: File too large\n", run.stderr)
    assert snapshot(tmp_path) == before


@pytest.mark.skipif(bool(importlib.util.find_spec("gcsfs")), reason="gcsfs is installed")
def test_a_protocol_without_its_package(capsys):
    assert main(["gs://b/a.mp4"]) == main(["clip.mkv", "-o", "gs://b/a.png"]) == 2
    for setting in ("dataset.root=gs://b/a", "output=gs://b/a"):
        assert run_here("generate_all", "+dataset=folder", "dataset.root=.", "method=median", setting) == 2
    assert ["gcsfs" in line for line in capsys.readouterr().err.splitlines()] == [True] * 4


class GrudgingS3(http.server.BaseHTTPRequestHandler):
    """Serves clip.mkv, and lists nothing. Each other bucket fails in its own way."""

    def do_GET(self):
        bucket, _, key = self.path.partition("?")[0].strip("/").partition("/")
        content = Path("clip.mkv").read_bytes()
        first, last = map(int, re.findall(r"\d+", self.headers["Range"] or f"0-{len(content)}"))
        if key == "clip.mkv" and (bucket == "readable" or (bucket == "expiring" and first < 500_000)):
            return self.answer(200, content[first : last + 1])
        if bucket == "missing" and not key:
            return self.answer(200, b"<ListBucketResult><KeyCount>0</KeyCount></ListBucketResult>")
        errors = {"expired": (400, "ExpiredToken"), "missing": (404, "NoSuchKey")}
        status, code = errors.get(
            bucket.replace("ing", "ed") if bucket == "expiring" else bucket, (403, "AccessDenied")
        )
        return self.answer(status, f"<Error><Code>{code}</Code><Message>No</Message></Error>".encode())

    do_HEAD = do_GET

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *_):
        pass


@pytest.fixture
def grudging_s3(monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), GrudgingS3) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
            monkeypatch.setenv(name, "true")
        s3fs.S3FileSystem.clear_instance_cache()
        yield
        s3fs.S3FileSystem.clear_instance_cache()
        server.shutdown()


def test_reading_an_object_needs_no_right_to_list(grudging_s3):
    found = generate_background("s3://readable/clip.mkv", "median")
    assert np.array_equal(found, generate_background(FRAMES, "median"))


@pytest.mark.parametrize(
    ("bucket", "cause"),
    [("expired", "have expired"), ("denied", "access is denied"), ("missing", "does not exist")],
)
def test_s3s_refusals_are_one_line_with_the_cause(grudging_s3, capfd, bucket, cause):
    assert main([f"s3://{bucket}/clip.mkv", "-q"]) == 2
    assert run_here("generate_all", "+dataset=folder", f"dataset.root=s3://{bucket}/clips") == 2
    first, second, *_ = capfd.readouterr().err.splitlines()
    assert (cause in first, cause in second) == (True, True)


def test_a_token_that_expires_while_reading_is_no_damage(grudging_s3, capfd, monkeypatch):
    monkeypatch.setattr(storage, "REMOTE_BLOCK_BYTES", 1 << 16)
    assert main(["s3://expiring/clip.mkv", "-q", "--method", "median", "--accept-truncated"]) == 2
    (line,) = capfd.readouterr().err.splitlines()
    assert "have expired" in line


def test_the_memory_that_a_refusal_asks_for_is_enough(dino, monkeypatch):
    used, read = [10**9], []
    monkeypatch.setattr(machine, "memory_in_use", lambda: used[0])
    monkeypatch.setattr("labgen_ray.api.backgrounds.memory_in_use", lambda: 0)

    def progress(share):
        read.append(share)
        used[0] = 10**9 + share * 10**9  # far more than the work ever adds

    with pytest.raises(LabgenError, match="too little") as refusal:
        generate_background(FRAMES[:3], memory_gb=1.3, progress=progress)
    assert not read
    asked = float(re.search(r"need ([\d.]+) GB", str(refusal.value))[1])
    found = generate_background(FRAMES[:3], memory_gb=asked, progress=progress)
    assert np.array_equal(found, generate_background(FRAMES[:3], memory_gb=20))


def test_a_huge_s_takes_only_the_memory_that_the_frames_need():
    frames = FRAMES[:, :32, :32]
    expected = generate_background(frames, "labgen_p", s=len(frames))
    tracemalloc.start()
    found = generate_background(frames, "labgen_p", s=65535)
    online = OnlineBackground(s=65535)
    for frame in frames:
        online.add(frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert np.array_equal(found, expected)
    assert np.array_equal(online.background(), expected)


@pytest.mark.parametrize("s", [200, 65535])
def test_more_frames_than_the_header_said(monkeypatch, s):
    frames = noise(700, 3, 5)
    expected = labgen_p(ArrayFrames(frames), TilePool(), n=1, s=s)
    monkeypatch.setattr(ArrayFrames, "estimate_length", lambda _: 2)
    assert np.array_equal(labgen_p(ArrayFrames(frames), TilePool(), n=1, s=s), expected)


@pytest.mark.posix
def test_a_read_only_install_without_a_home(tmp_path):
    package = tmp_path / "site/labgen_ray"
    shutil.copytree(Path(labgen_ray.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    for marker in package.rglob("__init__.py"):
        (marker.parent / "__pycache__").write_text("")  # stops root too
    variables = {name: value for name, value in os.environ.items() if "CACHE" not in name}
    run = tool(
        f"{tmp_path}/clip.mkv --method median",
        cwd="site",
        env=variables | {"HOME": str(tmp_path / "clip.mkv"), "NUMBA_DEBUG_CACHE": "1"},
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
