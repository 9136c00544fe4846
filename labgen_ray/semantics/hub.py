"""Hugging Face models. Importing transformers takes seconds, so each function does it when it is called."""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

QUERY_MODELS = ("eomt", "eomt_dinov3", "mask2former", "maskformer")
"""They give a set of masks, each with its class, in place of a class per pixel."""
_PROBE_SIDE = 32
_RESNET_NAMES = {
    r"model\.conv1\.": "model.embedder.embedder.convolution.",
    r"model\.bn1\.": "model.embedder.embedder.normalization.",
    **{rf"model\.layer{k + 1}\.": f"model.encoder.stages.{k}.layers." for k in range(4)},
    **{rf"\.conv{k + 1}\.": f".layer.{k}.convolution." for k in range(3)},
    **{rf"\.bn{k + 1}\.": f".layer.{k}.normalization." for k in range(3)},
    r"\.downsample\.0\.": ".shortcut.convolution.",
    r"\.downsample\.1\.": ".shortcut.normalization.",
}
"""From timm's weights to those of transformers' own ResNet."""


def load(auto_class: str, model: str) -> Any:
    import transformers

    transformers.logging.disable_progress_bar()
    return _cached_first(getattr(transformers, auto_class).from_pretrained, model, dtype=torch.float32).eval()


def load_segmenter(name: str, device: torch.device) -> Any:
    import transformers

    has_queries = _cached_first(transformers.AutoConfig.from_pretrained, name).model_type in QUERY_MODELS
    model = load(f"AutoModelFor{'Universal' if has_queries else 'Semantic'}Segmentation", name)
    if device.type == "mps":
        pool_by_matrices(model)
    return model.to(device)


def load_detector(name: str) -> Any:
    """A ResNet-50 is built without timm, whose torchvision would have to match the user's build of torch."""
    import transformers

    transformers.logging.disable_progress_bar()
    config, names = _cached_first(transformers.AutoConfig.from_pretrained, name), None
    backbone = getattr(config, "backbone_config", None)
    if (
        backbone
        and getattr(backbone, "backbone", None) == "resnet50"
        and not getattr(config, "dilation", False)
    ):
        config.backbone_config = transformers.ResNetConfig(out_indices=list(backbone.out_indices))
        names = _RESNET_NAMES
    verbosity, build = (
        transformers.logging.get_verbosity(),
        transformers.AutoModelForObjectDetection.from_pretrained,
    )
    transformers.logging.set_verbosity_error()  # it would list every weight that only training uses
    try:
        model, found = _cached_first(
            build, name, config=config, key_mapping=names, dtype=torch.float32, output_loading_info=True
        )
    finally:
        transformers.logging.set_verbosity(verbosity)
    if missing := found["missing_keys"]:  # they would be random, and see nobody
        raise ValueError(f"it lacks {len(missing)} of a detector's weights, such as {min(missing)}")
    return model.eval()


def boxes_and_chances(model: Any, pixels: Tensor) -> Tensor:
    """(pictures, queries, 4 + classes). A box is its centre and size, in shares of the picture."""
    output, classes = model(pixel_values=pixels), model.config.num_labels
    has_nothing = output.logits.shape[-1] > classes
    chances = output.logits.softmax(dim=-1)[..., :classes] if has_nothing else output.logits.sigmoid()
    return torch.cat([output.pred_boxes, chances], dim=-1)


def fixed_size(name: str) -> tuple[int, int] | None:
    """The height and width of its input, if it was trained on only one."""
    size = getattr(_processor(name), "size", None)
    return (size.height, size.width) if size and size.height else None


def telling_weights(model: Any) -> Tensor:
    """Some that differ between two trainings of one backbone."""
    if hasattr(model, "decode_head"):
        return next(model.decode_head.parameters())
    return torch.cat([weights.ravel() for weights in list(model.parameters())[-4:]])


def class_logits(model: Any, pixels: Tensor) -> Tensor:
    """(frames, classes, rows, columns)."""
    is_rigid = "interpolate_pos_encoding" in inspect.signature(model.forward).parameters
    output = model(pixel_values=pixels, **({"interpolate_pos_encoding": True} if is_rigid else {}))
    if model.config.model_type not in QUERY_MODELS:
        return output.logits
    classes = output.class_queries_logits.softmax(dim=-1)[..., :-1]  # the last one is "nothing"
    with torch.autocast(pixels.device.type, enabled=False):  # 16 bits would round weak classes to zero
        shares = torch.einsum(
            "bqc,bqhw->bchw", classes.float(), output.masks_queries_logits.float().sigmoid()
        )
    return shares.clamp(min=1e-30).log()


def preprocessing(name: str) -> tuple[list[int], Sequence[float], Sequence[float]] | None:
    """The order of the channels, and R, G and B's mean and deviation. None if there is no processor.

    Each kind of processor has its own settings and defaults, so it is asked what it makes of pure colours.
    """
    if (processor := _processor(name)) is None:
        return None
    colours = np.array([[0, 0, 0], [255, 0, 0], [0, 255, 0], [0, 0, 255]], np.uint8)
    pictures = [np.tile(colour, (_PROBE_SIDE, _PROBE_SIDE, 1)) for colour in colours]
    made = processor(images=pictures, return_tensors="pt")["pixel_values"].double().numpy()
    black, *primaries = made[:, :, made.shape[2] // 2, made.shape[3] // 2]
    gains = np.array(primaries) - black
    place = np.abs(gains).argmax(axis=1)
    gain = gains[range(3), place]
    return np.argsort(place).tolist(), (-black[place] / gain).tolist(), (1 / gain).tolist()


def _processor(name: str) -> Any:
    import transformers

    try:
        return _cached_first(transformers.AutoImageProcessor.from_pretrained, name, backend="pil")
    except OSError:
        return None


def pool_by_matrices(model: nn.Module) -> None:
    """Apple's GPU has adaptive pooling only for sizes that divide."""
    for module in model.modules():
        if isinstance(module, nn.AdaptiveAvgPool2d):
            module.forward = partial(_pooled, np.broadcast_to(module.output_size, 2).tolist())  # type: ignore


def _pooled(size: Sequence[int], planes: Tensor) -> Tensor:
    rows, columns = (
        nn.functional.adaptive_avg_pool1d(torch.eye(side), cells).to(planes)
        for side, cells in zip(planes.shape[-2:], size, strict=True)
    )
    return rows.T @ planes @ columns


def _cached_first(fetch: Callable[..., Any], model: str, **options: Any) -> Any:
    """Contact the hub only for what is not on this machine yet."""
    try:
        return fetch(model, local_files_only=True, **options)
    except OSError:
        return fetch(model, **options)
