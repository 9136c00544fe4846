"""`dino` runs with its real weights. `ade20k` is UPerNet on ConvNeXt with tiny random weights."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import torch
import transformers

from labgen_ray.core.frames import FOREGROUND, ArrayFrames, Subject
from labgen_ray.datasets.demo import DemoScene
from labgen_ray.datasets.video import Video
from labgen_ray.errors import ModelError, PriorsError
from labgen_ray.methods.base import Workbench
from labgen_ray.methods.semantic import Semantic
from labgen_ray.scoring.metrics import cqm
from labgen_ray.selection.temporal_median import temporal_median
from labgen_ray.selection.tiles import TilePool
from labgen_ray.semantics.estimation import scene_priors
from labgen_ray.semantics.keeper import NetworkKeeper
from labgen_ray.semantics.networks import IMAGENET_MEAN, IMAGENET_STD, Network
from labgen_ray.semantics.precision import short_type
from labgen_ray.semantics.priors_file import universal_priors
from labgen_ray.semantics.segmenter import Segmenter
from labgen_ray.semantics.settings import Ade20kSettings, DinoSettings, ExportedSettings
from labgen_ray.semantics.table2 import table2_priors
from tests import plain
from tests.files import at, noise


def semantic(frames, segmenter, tiles, priors, **settings):
    return Semantic(**settings).with_priors(priors).run(Subject(frames), Workbench(segmenter, tiles)).picture


def normalised(frame):
    pixels = (frame / 255 - IMAGENET_MEAN) / IMAGENET_STD
    return torch.tensor(pixels, dtype=torch.float32).permute(2, 0, 1)[None]


@pytest.fixture(scope="module")
def redness(tmp_path_factory):
    """An exported network whose first class is red things, and whose second is blue things."""
    network = torch.nn.Conv2d(3, 2, 1, bias=False)
    network.weight.data = torch.tensor([[2.0, 0, -2], [-2, 0, 2]])[..., None, None]
    file = tmp_path_factory.mktemp("exported") / "redness.pt2"
    torch.export.save(torch.export.export(network, (torch.zeros(1, 3, 473, 473),)), file)
    return Segmenter.in_process(ExportedSettings(model=str(file)))


@pytest.fixture(scope="module")
def redness_priors(redness):
    frames = noise(3)
    return scene_priors(
        [(frame, (frame[..., 0] > frame[..., 2]).astype(np.uint8)) for frame in frames], redness
    )


def test_exported_takes_lanczos_in_and_nearest_out(redness, redness_priors):
    frame = noise(1, 11, 43)[0]
    priors = replace(redness_priors, cv=np.array([1.0, 0.0]))
    ((_, scores),) = redness.motion_scores([frame], priors, "cv")
    red, _, blue = normalised(cv2.resize(frame, (473, 473), interpolation=cv2.INTER_LANCZOS4))[0]
    expected = torch.sigmoid(4 * (red - blue)).numpy()[21::43, 5::11] * 4095
    assert np.abs(scores - expected).max() < 0.51


@pytest.mark.parametrize(
    ("count", "given", "used"), [(20, {}, 4), (21, {}, 90), (6, {"s": 2}, 2), (6, {"s": 9, "s_short": 3}, 3)]
)
@pytest.mark.parametrize("score", ["cv", "mp"])
def test_semantic_is_the_papers_for_any_tiling(redness, redness_priors, score, count, given, used):
    frames = noise(count, 17, 21)
    scores = [plane for _, plane in redness.motion_scores(frames, redness_priors, score)]
    expected = plain.background(frames, scores, 3, used)
    for tiles in (1, 2, 5, 16):
        pool = TilePool(tiles=tiles)
        result = semantic(
            ArrayFrames(frames), redness, pool, priors=redness_priors, score=score, n=3, **given
        )
        assert np.array_equal(result, expected)


def test_unnamed_classes_refuse_table2(redness):
    with pytest.raises(PriorsError, match="do not fit"):
        list(redness.motion_scores(noise(1), table2_priors(), "cv"))
    mislabelled = Segmenter.in_process(ExportedSettings(model=redness.settings.model, labels="ade20k"))
    with pytest.raises(ModelError, match=r"scores 2 classes, but segmenter\.labels names 150"):
        list(mislabelled.features(noise(1)))


def test_ade20k_applies_table2_by_name(tmp_path):
    table = table2_priors()
    labels = table.classes.labels[::-1]
    backbone = transformers.ConvNextConfig(
        hidden_sizes=[8] * 4, depths=[1] * 4, out_features=[f"stage{stage}" for stage in (1, 2, 3, 4)]
    )
    config = transformers.UperNetConfig(
        backbone_config=backbone, hidden_size=8, use_auxiliary_head=False, id2label=dict(enumerate(labels))
    )
    model = transformers.UperNetForSemanticSegmentation(config)
    model.decode_head.classifier.bias.data[labels.index("person")] = 50
    model.save_pretrained(tmp_path)
    segmenter = Segmenter.in_process(Ade20kSettings(model=str(tmp_path), size=64))
    for score in ("cv", "mp"):
        ((_, scores),) = segmenter.motion_scores(noise(1), table, score)
        assert np.array_equal(scores, np.full((32, 48), round(0.8257 * 4095)))


def test_a_missing_model_names_the_ways_out(tmp_path):
    with pytest.raises(ModelError, match=r"(?s)labgen_p.*segmenter\.model"):
        list(Segmenter.in_process(DinoSettings(model=str(tmp_path))).features(noise(1)))


def test_dino_features_are_the_models_own(dino, exact_dino):
    frame = noise(1, 224, 252)[0]
    model = transformers.AutoModel.from_pretrained(dino.settings.model, local_files_only=True)
    patches = model(normalised(frame)).last_hidden_state[0, 1:].detach()
    expected = torch.nn.functional.normalize(patches).reshape(16, 18, 384).numpy()
    (exact,) = exact_dino.features([frame])
    np.testing.assert_allclose(exact, expected, atol=1e-4)
    (fast,) = dino.features([frame])
    assert (fast * expected).sum(axis=-1).mean() > 0.999


@pytest.mark.parametrize(
    ("settings", "device", "native", "expected"),
    [
        (DinoSettings(), "cpu", True, torch.bfloat16),
        (DinoSettings(), "cpu", False, None),
        (DinoSettings(), "mps", True, None),
        (DinoSettings(float32=True), "cpu", True, None),
        (Ade20kSettings(), "cpu", True, None),
        (Ade20kSettings(), "cuda", False, torch.float16),
        (Ade20kSettings(float32=True), "cuda", False, None),
    ],
)
def test_sixteen_bits_are_used_only_where_they_are_fast(monkeypatch, settings, device, native, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx512_bf16": native})
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    assert short_type(settings, torch.device(device)) is expected


def test_shipped_priors_see_a_figure_they_were_not_counted_on(dino):
    frame, labels = DemoScene()[60]
    ((_, scores),) = dino.motion_scores([frame], universal_priors("dino"), "cv")
    assert scores[labels == FOREGROUND].mean() > 2 * scores[labels != FOREGROUND].mean()


def test_the_semantics_remove_a_man_who_stands_still(shared, dino):
    footage = Video.at(at(shared / "data/sbi/CaVignal"))
    frames, (truth,) = ArrayFrames(list(footage.frames())[::4]), footage.truths()
    priors = universal_priors("dino")

    def quality(priors):
        return cqm(semantic(frames, dino, TilePool(), priors=priors, score="cv", n=3, s=9), truth)

    median = cqm(temporal_median(frames, TilePool()), truth)
    assert quality(priors) > median + 15
    assert quality(replace(priors, cv=1 - priors.cv)) < median + 1


def test_batches_shrink_after_running_out_of_memory():
    sizes, room = [], 3

    def forward(pixels):
        sizes.append(len(pixels))
        if len(pixels) > room:
            raise torch.OutOfMemoryError
        return pixels.permute(0, 2, 3, 1)

    keeper = NetworkKeeper(DinoSettings(cache_gb=0))
    keeper._network = Network(None, forward, (0, 0, 0), (1, 1, 1))
    assert np.allclose(keeper.features(list(noise(8))), noise(8) / 255)
    assert sizes == [8, 4, 2, 2, 2, 2]
    room = 0
    with pytest.raises(ModelError, match="no room for one frame"):
        keeper.features(list(noise(2)))


@pytest.mark.parametrize(("frames_kept", "runs"), [(0.5, 6), (2.5, 4), (3.5, 3)])
def test_the_cache_keeps_to_its_size(frames_kept, runs):
    keeper, seen = NetworkKeeper(DinoSettings(cache_gb=frames_kept * 4 * noise(1).size / 1e9)), []
    keeper._network = Network(None, lambda pixels: seen.append(1) or pixels)
    for frame in noise(3)[[0, 1, 2, 2, 1, 0]]:
        keeper.features([frame])
    assert len(seen) == runs
