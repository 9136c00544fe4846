"""The real detector, and other architectures with tiny random weights."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labgen_ray import LabgenWarning, make_plate, read_video, save_motion
from labgen_ray.cluster.pool import worker_pool
from labgen_ray.cluster.settings import ClusterSettings
from labgen_ray.errors import ModelError
from labgen_ray.scene.figures import painted
from labgen_ray.semantics.recogniser import Recogniser, tiles_of
from labgen_ray.semantics.settings import DinoSettings, RecogniserSettings

LABELS = {"id2label": {0: "person", 1: "car"}, "label2id": {"person": 0, "car": 1}}
PICTURE = np.random.default_rng(0).integers(0, 256, (60, 90, 3), np.uint8)


@pytest.fixture(scope="module")
def detr_hosts():
    recogniser = Recogniser.in_process(RecogniserSettings())
    try:
        recogniser.load()
    except ModelError as error:
        if isinstance(error.__cause__, OSError):
            pytest.skip(f"DETR cannot be downloaded here: {error}")
        raise
    return recogniser._hosts


@pytest.fixture
def detr(detr_hosts, monkeypatch):
    """Loaded once, in place of once per call."""
    monkeypatch.setattr("labgen_ray.semantics.recogniser.hosts_in_process", lambda *_: detr_hosts)


def test_the_four_in_the_classroom_are_erased(shared, detr):
    video = shared / "data/still_people/classroom.mp4"
    with pytest.warns(LabgenWarning) as notes:
        save_motion(video, erase="e.mkv", step=2)
    assert any("filled in 4 people" in str(note.message) for note in notes)
    red, green, blue = np.moveaxis(
        np.array([next(iter(read_video(one))) for one in (video, "e.mkv")], int), -1, 0
    )
    before, after = ((red > green + 25) & (red > blue + 20))[:, 120:230, 40:350].sum(axis=(1, 2))
    assert before > 500 and after < before / 50  # skin


@pytest.mark.filterwarnings("ignore::labgen_ray.LabgenWarning")
def test_photographs_taken_by_hand_lose_the_mans_back_and_confirm_their_plate(shared, detr):
    folder = shared / "data/photos/handheld_dam"
    (plate := make_plate(folder)).save("plate.png")
    assert (plate.picture[650:850, 1480:1590, 0] > 70).mean() > 0.1  # stripes of sun, where his coat is dark
    assert plate.notes[0].startswith("someone remains")
    command = [sys.executable, shared / "tools/plate_check.py", folder, "plate.png"]
    assert float(subprocess.check_output(command)) >= 0.81


def tiny(architecture, folder):
    import transformers as tf

    resnet = tf.ResNetConfig(embedding_size=8, hidden_sizes=[8] * 4, depths=[1] * 4, out_indices=[2, 3, 4])
    layers = {
        "encoder_layers": 1,
        "decoder_layers": 1,
        "encoder_ffn_dim": 16,
        "decoder_ffn_dim": 16,
        "d_model": 32,
    }
    config, processor = {
        "yolos": lambda: (
            tf.YolosConfig(
                hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=16, **LABELS
            ),
            tf.YolosImageProcessorPil(),
        ),
        "rt_detr": lambda: (
            tf.RTDetrConfig(
                backbone_config=resnet,
                encoder_in_channels=[8] * 3,
                encoder_hidden_dim=32,
                decoder_in_channels=[32] * 3,
                num_queries=10,
                **layers,
                **LABELS,
            ),
            tf.RTDetrImageProcessorPil(size={"height": 64, "width": 64}),
        ),
    }[architecture]()
    tf.set_seed(0)
    model = tf.AutoModelForObjectDetection.from_config(config).eval()
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return model, processor


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["yolos", "rt_detr"])
def test_other_detectors_give_what_their_own_processor_does(architecture, tmp_path):
    import torch

    model, processor = tiny(architecture, tmp_path)
    picture = np.ascontiguousarray(np.tile(PICTURE, (2, 1, 1))[:64, :64])
    with torch.no_grad():
        output = model(**processor(images=picture, do_resize=False, return_tensors="pt"))
    (expected,) = processor.post_process_object_detection(output, threshold=0, target_sizes=[(64, 64)])
    host = Recogniser.in_process(RecogniserSettings(model=str(tmp_path)))._hosts[0]
    (answer,) = host.submit("features", [picture]).result()
    best = answer[answer[:, 4:].max(axis=1).argmax()]
    assert best[4:].max() == pytest.approx(float(expected["scores"].max()), abs=1e-4)
    corners = 64 * np.r_[best[:2] - best[2:4] / 2, best[:2] + best[2:4] / 2]
    assert np.abs(expected["boxes"].numpy() - corners).max(axis=1).min() < 0.01


@pytest.mark.slow
def test_a_model_that_lacks_a_detectors_weights_is_refused(tmp_path):
    tiny("yolos", tmp_path)[0].vit.save_pretrained(tmp_path)
    with pytest.raises(ModelError, match=r"lacks .* of a detector's weights"):
        Recogniser.in_process(RecogniserSettings(model=str(tmp_path))).load()


def test_it_runs_in_a_clusters_actors(ray_cluster, tmp_path):
    tiny("yolos", tmp_path)
    settings = RecogniserSettings(model=str(tmp_path))
    with worker_pool(ClusterSettings(), DinoSettings(), needs_network=False) as pool:
        pool.recognise(settings)
        outcomes = pool.map(lambda picture, bench: list(bench.recogniser.look([picture], 64 * 96)), [PICTURE])
    ((_, (found,)),) = outcomes.done
    assert found and [found] == list(Recogniser.in_process(settings).look([PICTURE], 64 * 96))


@given(st.integers(1, 2500), st.integers(1, 4000))
def test_tiles_cover_the_picture_and_stay_in_it(height, width):
    whole, *tiles = tiles_of((height, width))
    assert whole == (0, 0, width, height) and len(tiles) <= 9
    assert all(min(x, y) >= 0 and x + w <= width and y + h <= height for x, y, w, h in tiles)
    assert painted(tiles, (height, width)).all() if tiles else height * width < 1_000_000
