"""The files, from the tool, from Python and from the job."""

import json
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import PIL.Image
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

from labgen_ray import LabgenError, detect_motion, save_motion
from labgen_ray.cli.main import main
from labgen_ray.core.frames import Shot
from labgen_ray.datasets.demo import DemoScene
from labgen_ray.datasets.painted import read_painted
from labgen_ray.motion.others import start_detector
from labgen_ray.tracking.events import as_row
from labgen_ray.video.opening import open_video
from labgen_ray.video.writer import write_video
from tests.commands import run_here
from tests.files import at, save_frames, save_image, snapshot
from tests.motion.drawing import ROOM, figure_at, with_figure
from tests.scenes import error, save_demo

PLACES = range(20, 200, 12)
TIMES = [0.1 * t + 0.5 * (t > 6) for t in range(len(PLACES))]


@pytest.fixture(autouse=True)
def clip(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shots = [Shot(with_figure(ROOM, x), t, TIMES[t]) for t, x in enumerate(PLACES)]
    write_video(at("clip.mkv"), shots, Fraction(10))


def rows_of(file):
    return pyarrow.csv.read_csv(file).to_pylist()


def test_the_tool_and_python_give_the_same():
    assert main(["clip.mkv", "--objects=o.csv", "--events=e.csv", "--foreground=m.mkv"]) == 0
    events, moments = save_motion("clip.mkv", objects=Path("o.parquet")), list(detect_motion("clip.mkv"))
    objects = [as_row(one) for moment in moments for one in moment.objects]
    assert rows_of("o.csv") == pq.read_table("o.parquet").to_pylist()
    assert [{key: row[key] for key in objects[0]} for row in rows_of("o.csv")] == objects
    assert Path("o.csv").read_text().startswith("frame,time,track,x,y,area,left,top,width,height,state,")
    assert json.loads(pq.read_schema("o.parquet").metadata[b"labgen_ray"]) == {
        "format": "objects",
        "version": 2,
    }
    assert [one["time"] for one in objects] == pytest.approx(TIMES)
    assert rows_of("e.csv") == [as_row(event) for event in events]
    assert [(event.start, event.end) for event in events] == [pytest.approx((0, TIMES[-1]))]
    assert np.array_equal([mask[..., 0] for mask in open_video("m.mkv")], [moment.mask for moment in moments])
    assert Path("background.png").exists()


def test_where_nothing_moves_the_tables_have_their_headings():
    assert save_motion([ROOM] * 4, objects="o.csv", events="e.parquet") == []
    assert len(Path("o.csv").read_text().splitlines()) == 1
    assert pq.read_table("e.parquet").column_names[:2] == ["start", "end"]


def test_the_erased_video_keeps_the_times_and_nothing_else():
    with av.open("clip.mkv") as source, av.open("sound.mkv", "w") as copy:
        copy.metadata["title"] = "Ward 7"
        video, sound = (
            copy.add_stream_from_template(source.streams[0]),
            copy.add_stream("pcm_s16le", 8000, layout="mono"),
        )
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 8000), np.int16), "s16", "mono")
        silence.rate = 8000
        copy.mux(sound.encode(silence))
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = video
            copy.mux(packet)
    assert main(["sound.mkv", "--erase", "empty.mp4", "--moving-only"]) == 0
    shots = list(open_video("empty.mp4").shots())
    assert [shot.time for shot in shots] == pytest.approx(TIMES)
    assert (
        max(
            error(shot.pixels[figure_at(x)], ROOM[figure_at(x)])
            for shot, x in zip(shots, PLACES, strict=True)
        )
        < 12
    )
    with av.open("empty.mp4") as erased:
        assert [stream.type for stream in erased.streams] == ["video"]
    assert b"Ward 7" in Path("sound.mkv").read_bytes()
    assert b"Ward 7" not in Path("empty.mp4").read_bytes()
    assert not Path("background.png").exists()


@pytest.mark.parametrize("name", ["cut.mov", "cut.mkv", "cut"])
def test_a_matte_has_the_object_with_a_soft_edge_and_nothing_else(name):
    assert main(["clip.mkv", "--matte", name]) == 0
    if name == "cut":
        matte = cv2.cvtColor(cv2.imread("cut/matte000001.png", cv2.IMREAD_UNCHANGED), cv2.COLOR_BGRA2RGBA)
    else:
        with av.open(name) as file:
            matte = next(file.decode(video=0)).to_ndarray(format="rgba")
    assert matte[90, PLACES[0]].tolist() == [190, 30, 40, 255]
    assert not matte[:, 50:].any()
    assert len(np.unique(matte[..., 3])) > 5


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("clip.mkv --objects o.xlsx", "must end in one of .csv, .parquet"),
        ("clip.mkv --objects o.csv --events o.csv", "another output"),
        ("clip.mkv --erase clip.mkv", "is the input"),
        ("clip.mkv --matte cut.mp4", "must end in"),
        ("clip.mkv --matte .", "other pictures"),
        ("frames --matte frames", "is the input"),
        ("clip.mkv --count 2", "--count needs"),
        ("clip.mkv --objects o.csv --count 0", "count=0"),
        ("clip.mkv --objects o.csv --threshold 255", "threshold=255"),
        ("clip.mkv --objects o.csv --background room.png -o room.png", "is the input"),
        ("clip.mkv --objects o.csv --background absent.png", "absent.png"),
        ("clip.mkv --objects o.csv --region clip.mkv", "not a readable image"),
        ("clip.mkv --objects o.csv --memory-gb 0.1", "too little"),
    ],
)
def test_a_refusal_changes_nothing(tmp_path, capsys, line, message):
    save_frames(tmp_path / "frames", [ROOM] * 3)
    save_image(tmp_path / "room.png", ROOM)
    before = snapshot(tmp_path)
    assert main(line.split()) == 2
    assert message in capsys.readouterr().err
    assert snapshot(tmp_path) == before


def test_the_other_detectors_follow_their_definitions():
    frames = [DemoScene()[t][0] for t in range(12)]
    mog2, difference = start_detector("mog2", {}), start_detector("frame_difference", {})
    own, subtractor = (
        start_detector("examples.running_mean.RunningMean", {"rate": 1}),
        cv2.createBackgroundSubtractorMOG2(),
    )
    for before, frame in zip([frames[0], *frames], frames, strict=False):
        assert np.array_equal(mog2(frame) > 0, subtractor.apply(frame) == 255)
        greys = [cv2.cvtColor(one, cv2.COLOR_RGB2GRAY).astype(int) for one in (before, frame)]
        assert np.array_equal(difference(frame) > 0, np.abs(np.subtract(*greys)) > 15)
        assert np.mean((own(frame) > 0) != (np.abs(frame.mean(axis=2) - before.mean(axis=2)) > 127.5)) < 1e-3


def test_the_job_feeds_the_sweep_and_resumes_for_each_detector(ray_cluster, tmp_path, capsys):
    save_demo(tmp_path / "set/a/first", range(0, 160, 4))
    save_demo(tmp_path / "set/b/second", range(1, 160, 5))
    dataset = "+dataset=cdnet", "dataset.root=set"

    def detect(detectors, *more):
        assert (
            run_here(
                "detect_motion",
                *dataset,
                f"detectors=[{detectors}]",
                "output=masks",
                "erase=true",
                "moving_only=true",
                *more,
            )
            == 0
        )
        return capsys.readouterr().out

    def stamps(name):
        return [file.stat().st_mtime_ns for file in sorted(Path("masks", name).rglob("*.png"))]

    assert "2 of 2 videos done, 0 of them earlier" in detect("auto,mog2")
    ours = stamps("auto")
    assert len(ours) == len(stamps("mog2")) == 72
    assert "2 of them earlier" in detect("auto,mog2")
    next(Path("masks/mog2").rglob("*.png")).unlink()
    detect("auto,mog2,knn,frame_difference,examples.running_mean.RunningMean")
    assert stamps("auto") == ours
    assert len(stamps("mog2")) == len(stamps("RunningMean")) == 72

    save_motion("set/a/first", objects="o.csv")
    assert Path("masks/motion/a/first/objects.csv").read_text() == Path("o.csv").read_text()
    assert len(list(open_video("masks/motion/a/first/erased.mp4"))) == 40
    assert set(pq.read_table("masks/events.parquet")["video"].to_pylist()) == {"a/first", "b/second"}
    for view in ("timeline.png", "heat.jpg", "tracks.jpg", "event1.jpg"):
        assert f"./motion/a/first/views/{view}" in Path("masks/report.html").read_text()
        assert cv2.imread(f"masks/motion/a/first/views/{view}").std() > 10

    assert run_here("sweep_combinations", *dataset, "masks=masks", "max_size=2", "output=sweep") == 0
    assert run_here("evaluate", *dataset, "masks=masks", "output=scores") == 0
    scores = {row["method"]: row["f1"] for row in pq.read_table("scores/overall.parquet").to_pylist()}
    assert scores.keys() == {"auto", "mog2", "knn", "frame_difference", "RunningMean"}
    assert scores.pop("auto") > 0.9 > max(scores.values())


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("detectors=[mog3]", "there is no detector mog3"),
        ("detectors=[knn,knn]", "same name"),
        ("detectors=[knn] erase=true", "need auto"),
        ("region=absent.png", "does not exist"),
        ("output=theirs", "did not write"),
    ],
)
def test_the_job_refuses_before_it_starts(capsys, setting, message):
    save_image(Path("theirs/auto/results/street/bin000001.png"), ROOM)
    assert run_here("detect_motion", "+dataset=demo", *setting.split()) == 2
    assert message in capsys.readouterr().err


def test_players_take_what_is_written_of_an_odd_size():
    save_motion(
        [with_figure(ROOM, x)[:159, :221] for x in PLACES],
        erase="e.mp4",
        moving_only=True,
        foreground="m.mov",
        matte="c.mov",
    )
    for name, form in {"e.mp4": "h264 High", "m.mov": "h264 High", "c.mov": "prores 4444"}.items():
        with av.open(name) as file:
            codec = file.streams[0].codec_context
            assert (f"{codec.name} {codec.profile}", codec.height, codec.width) == (form, 160, 222)


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "turned.jpg", "layer.png", "red.png"])
def test_white_paint_alone_counts(tmp_path, name):
    video, painted = open_video([ROOM] * 3), np.zeros(ROOM.shape[:2], bool)
    painted[16:80, 32:96] = True
    picture, exif = np.where(painted[..., None], np.uint8(255), ROOM), PIL.Image.Exif()
    if name == "turned.jpg":
        picture, exif[274] = picture[::-1, ::-1], 3
    elif name == "layer.png":
        picture = np.dstack([0 * ROOM + 255, np.uint8(255) * painted])
    elif name == "red.png":
        picture = painted[..., None] * np.uint8([200, 0, 0])
    PIL.Image.fromarray(picture).save(name, quality=90, exif=exif)
    assert (ROOM.max(axis=2) > 127).mean() > 0.2
    wrong = (read_painted(name, "the region", video) > 0) != painted
    assert (wrong.sum() < 150 * name.endswith("jpg") + 1, wrong[20:76, 36:92].any()) == (True, False)
    assert not wrong[~painted].any()


def test_paint_that_cannot_be_told_from_the_scene_is_refused(tmp_path):
    sky = ROOM.copy()
    sky[:30] = 255
    save_image(tmp_path / "unpainted.png", ROOM)
    save_image(tmp_path / "sky.png", np.where(np.arange(ROOM.shape[1])[:, None] < 50, np.uint8(255), sky))
    for name, message in {"unpainted.png": "no white paint", "sky.png": "the scene's own white"}.items():
        with pytest.raises(LabgenError, match=message):
            detect_motion([sky] * 3, region=name)
