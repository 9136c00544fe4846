"""What the jobs of each earlier release wrote, from drawn scenes, still opens."""

import json
import tarfile
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest

from labgen_ray.cameras.state import CameraState, Ledger
from labgen_ray.combination.combiner_file import read_combiner
from labgen_ray.combination.counts_file import read_counts
from labgen_ray.combination.journal import JournalFolder
from labgen_ray.datasets.demo import DEMO
from labgen_ray.parameters.cells import GridFolder
from labgen_ray.semantics.priors_file import read_priors
from labgen_ray.storage.output import OutputFolder, latest_run
from labgen_ray.storage.receipts import stored_result
from labgen_ray.storage.tables import read_table
from tests.commands import run_here
from tests.files import at, save_video, snapshot
from tests.scenes import woven


@pytest.fixture(params=["0.1.0", "0.2.0", "0.3.0"], autouse=True)
def release(request, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name("releases.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path / request.param)
    return request.param


def test_every_table_and_record_opens(release):
    tables = list(Path().rglob("*.parquet"))
    assert len(tables) == 18 + 3 * (release == "0.3.0")
    for file in tables:
        kind = json.loads(pq.read_schema(file).metadata[b"labgen_ray"])["format"]
        assert read_table(at(file), kind, 1)[0].num_rows
    assert {latest_run(at(job))["versions"]["labgen-ray"] for job in Path().iterdir()} == {release}
    assert stored_result(at("backgrounds/street/done.json"))["metrics"]["cqm"] > 20
    assert np.shape(stored_result(at("priors/counts/demo/street.json"))) == (4, 2)


def test_priors_counts_combiners_searches_and_grids_open():
    for file in ("priors.parquet", "scenes/demo/street.parquet"):
        priors = read_priors(at(f"priors/{file}"))
        assert (priors.vocabulary.shape, priors.videos) == ((2, 384), ("demo/street",))
    counts, header = read_counts(at("combinations/counts/clear/arrival.parquet"))
    assert (counts.pixels.sum(), header["algorithms"]) == (30 * 144 * 192, ["Colour", "Edges"])
    assert {len(read_combiner(at(file)).decisions) for file in Path("combinations/winners").iterdir()} == {
        2,
        4,
    }
    (search,) = Path("combinations/searches").iterdir()
    assert ("bks", 2) in JournalFolder(at(search.parent)).load(search.stem).strategies
    stamp = read_table(at("parameters/grids/demo/street/labgen_p.parquet"), "grid", 1)[1]["stamp"]
    grid = GridFolder(OutputFolder.create(at("parameters"))).load(DEMO, "labgen_p", stamp)
    assert grid.ravel().tolist() == pq.read_table("parameters/cells.parquet")["cqm"].to_pylist()


def test_backgrounds_are_scored_and_cameras_keep_their_pictures(ray_cluster):
    assert run_here("evaluate", "+dataset=demo", "results=backgrounds", "output=scores") == 0
    assert (
        pq.read_table("scores/videos.parquet")["cqm"] == pq.read_table("backgrounds/metrics.parquet")["cqm"]
    )
    assert run_here("generate_all", "+dataset=demo", "method=labgen_p", "output=backgrounds") == 0
    assert (
        pq.read_table("backgrounds/metrics.parquet")["cqm"] == pq.read_table("scores/videos.parquet")["cqm"]
    )

    before = {path: content for path, content in snapshot(Path("cameras")).items() if "T1" in path.name}
    stored = json.loads(
        [*Path("cameras/gate").glob("periods/*"), Path("cameras/gate/camera.json")][0].read_text()
    )
    save_video(Path("in/gate/1782914400.mkv"), woven(5))  # the recorder has deleted the earlier hours
    assert (
        run_here(
            "generate_all",
            "+dataset=cameras",
            "dataset.root=in",
            "method=median",
            "every=1h",
            "output=cameras",
        )
        == 0
    )
    assert (len(before) >= 2, before.items() <= snapshot(Path("cameras")).items()) == (True, True)
    state, ledger = CameraState.load(at("cameras/gate")), Ledger(at("cameras/gate"))
    assert (state.latest, state.change.changed_area) == ("2026-07-01T140000Z", 0)
    for name, period in stored["periods"].items():
        assert period.items() <= ledger[name].model_dump().items()
    assert len(ledger) == 3


def test_a_picture_whose_recordings_are_gone_outlives_a_new_owner_of_its_name():
    only = Path("cameras/gate/2026-07-01T120000Z.png").read_bytes()
    save_video(Path("in/2026-07-01/12/gate/00.00.mkv"), 255 - woven(5))
    settings = "dataset.root=in", "dataset.timezone=America/New_York", "method=median", "every=1h"
    assert run_here("generate_all", "+dataset=cameras", *settings, "output=cameras") == 0
    assert [file.read_bytes() for file in Path("cameras/gate/kept").iterdir()] == [only]


@pytest.mark.parametrize("release", ["0.3.0"], indirect=True)
def test_a_folder_of_motion_takes_a_rerun(release):
    earlier = pq.read_table("motion/motion/street/objects.parquet")
    assert (
        run_here("detect_motion", "+dataset=demo", "foreground=false", "tables=parquet", "output=motion") == 0
    )
    assert list(pq.read_schema("motion/motion/street/objects.parquet"))[:10] == list(earlier.schema)


def test_a_cameras_state_is_migrated_whole():
    stored, state = (
        json.loads(Path("cameras/gate/camera.json").read_text()),
        CameraState.load(at("cameras/gate")),
    )
    state.save(at("cameras/gate"))
    assert CameraState.load(at("cameras/gate")) == state
    assert (state.version, state.latest, state.has_previous) == (2, stored["latest"], True)
    assert stored["change"].items() <= state.change.model_dump().items()
