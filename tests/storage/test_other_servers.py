"""Buckets that are not quite Amazon's, and mounts that are not quite disks."""

import http.server
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import s3fs

from labgen_ray.datasets.demo import DEMO
from labgen_ray.errors import SettingsError, UnreachableError
from labgen_ray.evaluation import driver
from labgen_ray.storage import outages
from labgen_ray.storage.lock import locked
from labgen_ray.storage.output import OutputFolder
from labgen_ray.storage.scanning import Scanner
from tests.commands import run_here
from tests.files import at, noise, save_video


class FussyS3(http.server.BaseHTTPRequestHandler):
    """Every other page of a listing is empty. It refuses conditional writes, and checksums as Google does."""

    protocol_version = "HTTP/1.1"  # which answers "Expect: 100-continue"
    objects, away = None, None

    def do_GET(self):
        query = {key: value for key, (value,) in parse_qs(urlsplit(self.path).query).items()}
        if self.away and self.away in self.key:
            return self.answer(503, b"<Error><Code>ServiceUnavailable</Code></Error>")
        if not self.key:
            return self.answer(200, self.listing(query).encode())
        if self.key not in self.objects:
            return self.answer(404, b"<Error><Code>NoSuchKey</Code></Error>")
        first, last = map(int, (self.headers["Range"] or "bytes=0-999999999")[6:].split("-"))
        return self.answer(200, self.objects[self.key][first : last + 1])

    do_HEAD = do_GET

    def do_PUT(self):
        content = self.rfile.read(int(self.headers["Content-Length"]))
        if "If-None-Match" in self.headers:
            return self.answer(501, b"<Error><Code>NotImplemented</Code></Error>")
        if any("checksum" in name.lower() for name in self.headers):
            return self.answer(403, b"<Error><Code>SignatureDoesNotMatch</Code></Error>")
        self.objects[self.key] = content
        return self.answer(200, b"")

    def do_DELETE(self):
        self.objects.pop(self.key, None)
        self.answer(204, b"")

    @property
    def key(self):
        return unquote(urlsplit(self.path).path).strip("/").partition("/")[2]

    def listing(self, query):
        prefix, token, found = query.get("prefix", ""), int(query.get("continuation-token", 0)), {}
        for key, content in sorted(self.objects.items()):
            folder, slash, _ = key.removeprefix(prefix).partition("/")
            if key.startswith(prefix) and key > query.get("start-after", ""):
                is_folder = slash and "delimiter" in query
                found[folder if is_folder else key] = (
                    f"<CommonPrefixes><Prefix>{prefix}{folder}/</Prefix></CommonPrefixes>"
                    if is_folder
                    else f"<Contents><Key>{key}</Key><Size>{len(content)}</Size></Contents>"
                )
        page = [*found.values()][token - 1 : token + 1] * (token % 2)
        more = f"<NextContinuationToken>{token + 1}</NextContinuationToken><IsTruncated>true</IsTruncated>"
        ending = more if token // 2 * 2 + len(page) < len(found) else "<IsTruncated>false</IsTruncated>"
        return f"<ListBucketResult>{''.join(page)}{ending}</ListBucketResult>"

    def answer(self, status, body):
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("ETag", '"0"')
        self.end_headers()
        self.wfile.write(body * (self.command != "HEAD"))

    def log_message(self, *_):
        pass


@pytest.fixture
def objects(monkeypatch):
    monkeypatch.setattr(FussyS3, "objects", {})
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), FussyS3) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_MAX_ATTEMPTS"):
            monkeypatch.setenv(name, "1")
        monkeypatch.setattr(outages, "RETRIES", 1)
        monkeypatch.setattr(s3fs.S3FileSystem, "retries", 1)
        s3fs.S3FileSystem.clear_instance_cache()
        yield FussyS3.objects
        s3fs.S3FileSystem.clear_instance_cache()
        server.shutdown()


def test_an_empty_page_ends_no_listing(objects):
    paths = [f"{camera}/{k}.mp4" for camera in "abcde" for k in range(3)]
    objects |= {f"in/{path}": b"x" for path in paths}
    root = at("s3://b/in")
    assert [one.path for one in Scanner(root).scan()] == paths
    assert [folder.name for folder in root.contents()[1]] == [*"abcde"]
    assert (root.exists(), root.is_folder(), (root / "f").exists()) == (True, True, False)
    assert list((root / "e").stamps()) == ["0.mp4", "1.mp4", "2.mp4"]


def test_a_job_needs_neither_conditional_writes_nor_checksums(objects):
    assert run_here("generate_all", "+dataset=demo", "method=median", "output=s3://b/out") == 0
    assert ("out/street/background.png" in objects, "out/.labgen-lock" in objects) == (True, False)


@pytest.mark.parametrize("place", ["disk", "bucket"])
def test_of_jobs_that_start_together_one_gets_the_lock_without_flock(objects, tmp_path, monkeypatch, place):
    if fcntl := sys.modules.get("fcntl"):
        monkeypatch.delattr(fcntl, "flock")
    folder, together = at(tmp_path if place == "disk" else "s3://b/out"), threading.Barrier(4)
    folder.exists()
    refused = []

    def start(_):
        together.wait()
        try:
            with locked(folder):
                deadline = time.monotonic() + 20
                while len(refused) < 3 and time.monotonic() < deadline:
                    time.sleep(0.01)
        except SettingsError as error:
            refused.append(str(error))

    monkeypatch.setattr("labgen_ray.storage.lock.LEAST_SETTLING_SECONDS", 0.5)  # for a busy test machine
    list(ThreadPoolExecutor(4).map(start, range(4)))
    assert ["another job is writing" in text for text in refused] == [True] * 3


@pytest.mark.parametrize(
    "line", ["generate_all +dataset=folder", "detect_motion +dataset=folder", "generate_all +dataset=cameras"]
)
def test_a_bucket_that_goes_away_ends_a_lone_videos_job_like_any_other(
    objects, tmp_path, monkeypatch, capsys, line
):
    save_video(tmp_path / "a.mkv", noise())
    objects["in/gate/1782907200.mkv"] = (tmp_path / "a.mkv").read_bytes()
    monkeypatch.setattr(FussyS3, "away", ".mkv")
    assert run_here(*line.split(), "dataset.root=s3://b/in", f"output={tmp_path}/out") == 2
    assert "The same command resumes" in capsys.readouterr().err


def test_and_it_ends_the_scoring(tmp_path, monkeypatch):
    def away(*_):
        raise UnreachableError("cannot read")

    monkeypatch.setattr(driver, "score_picture", away)
    with pytest.raises(UnreachableError):
        driver._score(DEMO, OutputFolder.create(at(tmp_path)), False, [object()])
