"""Hugging Face segmenters, as their real architectures with tiny random weights, and devices."""

import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers as hf

from labgen_ray import LabgenError, generate_background
from labgen_ray.cli.main import main
from labgen_ray.semantics import hub, keeper, networks
from labgen_ray.semantics.keeper import NetworkKeeper
from labgen_ray.semantics.networks import Network
from labgen_ray.semantics.precision import short_type
from labgen_ray.semantics.settings import (
    Ade20kSettings,
    CustomSegmenterSettings,
    DinoSettings,
    ExportedSettings,
)
from labgen_ray.semantics.stamps import network_stamp
from tests.files import noise, save_video

SIDE = 64
FRAME = noise(1, SIDE, SIDE)[0]
STAGES = [f"stage{stage}" for stage in (1, 2, 3, 4)]


def segformer():
    sizes = {"hidden_sizes": [8] * 4, "depths": [1] * 4, "num_attention_heads": [1] * 4}
    return hf.SegformerForSemanticSegmentation(
        hf.SegformerConfig(**sizes, decoder_hidden_size=8, num_labels=5)
    )


def mobilevit():
    sizes = {"hidden_sizes": [8] * 3, "neck_hidden_sizes": [8] * 7, "aspp_out_channels": 8}
    return hf.MobileViTForSemanticSegmentation(
        hf.MobileViTConfig(**sizes, initializer_range=0.3, num_labels=5)
    )


def mask2former():
    backbone = hf.SwinConfig(
        embed_dim=8, depths=[1] * 4, num_heads=[1] * 4, window_size=2, out_features=STAGES
    )
    sizes = dict.fromkeys(["feature_size", "mask_feature_size", "hidden_dim", "dim_feedforward"], 32)
    layers = {"encoder_layers": 1, "decoder_layers": 2, "num_queries": 6, "init_std": 0.2}
    return hf.Mask2FormerForUniversalSegmentation(
        hf.Mask2FormerConfig(backbone_config=backbone, **sizes, **layers, num_labels=5)
    )


def saved(folder, build, processor):
    torch.manual_seed(0)
    model = build().eval()
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    with torch.no_grad():
        output = model(
            pixel_values=processor(images=FRAME, do_resize=False, return_tensors="pt").pixel_values
        )
    return output, NetworkKeeper(Ade20kSettings(model=str(folder), size=SIDE, float32=True, device="cpu"))


@pytest.mark.parametrize(
    ("build", "processor", "options"),
    [
        (segformer, "Segformer", {"image_mean": [0.2, 0.5, 0.7], "image_std": [0.1, 0.4, 0.9]}),
        (segformer, "Segformer", {"do_normalize": False}),
        (segformer, "Segformer", {"do_rescale": False, "image_mean": [123] * 3, "image_std": [58] * 3}),
        (mobilevit, "MobileViT", {"do_center_crop": False}),
    ],
)
def test_a_model_sees_what_its_processor_would_give_it(tmp_path, build, processor, options):
    output, network = saved(tmp_path, build, getattr(hf, f"{processor}ImageProcessorPil")(**options))
    expected = output.logits[0].permute(1, 2, 0).numpy()
    assert np.abs(network.features([FRAME])[0] - expected).max() < 1e-3 * expected.std(axis=(0, 1)).max()


def test_mask2formers_kind_gives_its_processors_classes(tmp_path):
    processor = hf.Mask2FormerImageProcessorPil()
    output, network = saved(tmp_path, mask2former, processor)
    (found,) = processor.post_process_semantic_segmentation(
        output, [output.masks_queries_logits.shape[2:]], return_segmentation_scores=True
    )
    expected = found.segmentation_scores.permute(1, 2, 0).numpy()
    assert np.abs(np.exp(network.features([FRAME])[0]) - expected).mean() < 0.05 * expected.std()
    assert network.describe()[0].fingerprint


@pytest.mark.parametrize("size", [1, 3, (6, 2)])
def test_pooling_for_apples_gpu_gives_the_same(monkeypatch, size):
    planes, pooling = torch.rand(2, 3, 16, 5), torch.nn.AdaptiveAvgPool2d(size)
    expected = pooling(planes)
    hub.pool_by_matrices(pooling)
    monkeypatch.delattr(torch.nn.functional, "adaptive_avg_pool2d")
    torch.testing.assert_close(pooling(planes), expected)


def test_threads_load_the_model_once(monkeypatch):
    loads = []

    def load(*_):
        loads.append(time.sleep(0.1))
        return Network(None, lambda pixels: pixels)

    monkeypatch.setattr(keeper, "load_network", load)
    shared = NetworkKeeper(DinoSettings())
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda frame: shared.features([frame]), noise(4)))
    assert len(loads) == 1


def test_the_device_can_be_chosen(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    save_video(tmp_path / "a.mkv", noise())
    assert main(["a.mkv", "--method", "semantic", "--device", "cuda:99"]) == 2
    assert "no device cuda:99" in capsys.readouterr().err
    with pytest.raises(LabgenError, match="give auto, cpu"):
        generate_background("a.mkv", device="gpu")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert NetworkKeeper(DinoSettings(device="cpu")).device.type == "cpu"
    assert network_stamp(DinoSettings(device="cpu")) == network_stamp(DinoSettings())


@pytest.mark.parametrize(("float32", "expected"), [(True, "ieee"), (False, "tf32")])
def test_float32_on_cuda_is_not_tf32(monkeypatch, float32, expected):
    seen, convolutions = [], torch.backends.cudnn.conv

    def forward(pixels):
        seen.append(convolutions.fp32_precision)
        return pixels

    monkeypatch.setattr(networks, "_load_exported", lambda *_: Network(None, forward))
    networks.load_network(ExportedSettings(model="a", float32=float32), torch.device("cuda"))(
        torch.tensor(noise(1))
    )
    assert (seen, convolutions.fp32_precision) == ([expected], "tf32")


@pytest.mark.parametrize("kind", [ExportedSettings, CustomSegmenterSettings])
def test_users_networks_are_not_autocast(kind):
    assert short_type(kind(model="a"), torch.device("cuda")) is None
