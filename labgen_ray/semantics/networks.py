"""Load each kind of network behind one shape of call."""

import hashlib
import io
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Lock

import fsspec
import numpy as np
import torch
from torch import Tensor, nn

from labgen_ray.core.arrays import Image
from labgen_ray.core.plugins import plugin_name, started
from labgen_ray.errors import LabgenError, ModelError
from labgen_ray.semantics import hub
from labgen_ray.semantics.classes import Classes
from labgen_ray.semantics.precision import (
    fold_normalisations,
    prepare_linear_layers,
    short_type,
    without_tf32,
)
from labgen_ray.semantics.settings import (
    Ade20kSettings,
    AnyNetwork,
    CustomSegmenterSettings,
    DinoSettings,
    ExportedSettings,
    RecogniserSettings,
)
from labgen_ray.semantics.table2 import table2_priors

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


@dataclass(frozen=True)
class Network:
    classes: Classes
    forward: Callable[[Tensor], Tensor]
    """Normalised (frames, 3, H, W) to (frames, rows, columns, classes or features), or a detector's boxes."""
    mean: Sequence[float] = IMAGENET_MEAN
    std: Sequence[float] = IMAGENET_STD
    short_type: torch.dtype | None = None
    """For matrix products and convolutions, in place of float32."""
    forbids_tf32: bool = False

    def __call__(self, frames: Tensor) -> Tensor:
        """Run on uint8 (frames, H, W, 3)."""
        pixels = frames / 255
        pixels = (pixels - pixels.new_tensor(self.mean)) / pixels.new_tensor(self.std)
        halved = torch.autocast(frames.device.type, self.short_type) if self.short_type else nullcontext()
        with torch.inference_mode(), halved, without_tf32() if self.forbids_tf32 else nullcontext():
            return self.forward(pixels.permute(0, 3, 1, 2).contiguous()).float()


def load_network(settings: AnyNetwork, device: torch.device) -> Network:
    try:
        match settings:
            case DinoSettings():
                network = _load_dino(settings, device)
            case Ade20kSettings():
                network = _load_hugging_face_segmenter(settings, device)
            case ExportedSettings():
                network = _load_exported(settings, device)
            case CustomSegmenterSettings():
                network = _load_custom(settings)
            case RecogniserSettings():
                network = _load_recogniser(settings, device)
        is_strict = settings.float32 and device.type == "cuda"
        return replace(network, short_type=short_type(settings, device), forbids_tf32=is_strict)
    except LabgenError:
        raise
    except Exception as error:
        from_hub = (
            isinstance(error, OSError)
            and settings.name in ("dino", "ade20k", "recogniser")
            and not Path(str(settings.model)).exists()
        )
        # transformers' own words on a failed download are about folders, and hide what the network said.
        cause = str((from_hub and error.__context__) or error).strip().partition("\n")[0]
        advice = (
            "\nUse the method labgen_p, which needs no model, or name a local copy: with --model for labgen, "
            "model= in Python, or segmenter.model= in a job."
        ) * (settings.name != "recogniser")
        verb = "download" if from_hub else "load"
        raise ModelError(f"cannot {verb} the model {plugin_name(settings.model)}: {cause}{advice}") from error


def _load_dino(settings: DinoSettings, device: torch.device) -> Network:
    model = hub.load("AutoModel", settings.model).to(device)
    classes = Classes("dino", settings.model, fingerprint=_digest(model.embeddings.cls_token))
    prepare_linear_layers(model, device, short_type(settings, device))

    def forward(pixels: Tensor) -> Tensor:
        rows, columns = (side // model.config.patch_size for side in pixels.shape[2:])
        patches = model(pixel_values=pixels).last_hidden_state[:, -rows * columns :]
        return nn.functional.normalize(patches, dim=-1).unflatten(1, (rows, columns))

    return Network(classes, forward)


def _load_hugging_face_segmenter(settings: Ade20kSettings, device: torch.device) -> Network:
    model = hub.load_segmenter(settings.model, device)
    labels = tuple(model.config.id2label[index] for index in range(model.config.num_labels))
    fingerprint = _digest(hub.telling_weights(model)) if labels[0] == "LABEL_0" else ""
    order, mean, std = hub.preprocessing(settings.model) or ([0, 1, 2], IMAGENET_MEAN, IMAGENET_STD)
    return Network(
        Classes("ade20k", settings.model, labels, fingerprint),
        lambda pixels: hub.class_logits(model, pixels[:, order]).permute(0, 2, 3, 1),
        mean,
        std,
    )


def _load_recogniser(settings: RecogniserSettings, device: torch.device) -> Network:
    model, size = hub.load_detector(settings.model), hub.fixed_size(settings.model)
    fold_normalisations(model)
    model.to(device, memory_format=torch.channels_last)
    labels = tuple(model.config.id2label[index] for index in range(model.config.num_labels))
    order, mean, std = hub.preprocessing(settings.model) or ([0, 1, 2], IMAGENET_MEAN, IMAGENET_STD)

    def forward(pixels: Tensor) -> Tensor:
        pixels = nn.functional.interpolate(pixels, size, mode="bilinear") if size else pixels
        return hub.boxes_and_chances(model, pixels[:, order].contiguous(memory_format=torch.channels_last))

    return Network(Classes("recogniser", settings.model, labels), forward, mean, std)


def _load_exported(settings: ExportedSettings, device: torch.device) -> Network:
    from torch.export.passes import move_to_device_pass

    filesystem, path = fsspec.url_to_fs(settings.model)
    archive = filesystem.cat_file(path)
    module = move_to_device_pass(torch.export.load(io.BytesIO(archive)), device).module()

    def forward(pixels: Tensor) -> Tensor:
        # An exported graph usually has its batch size fixed at one.
        return torch.cat([module(frame) for frame in pixels.split(1)]).permute(0, 2, 3, 1)

    with torch.inference_mode():
        count = forward(torch.zeros(1, 3, settings.size, settings.size, device=device)).shape[-1]
    if settings.labels is None:
        labels, fingerprint = (
            tuple(f"class {index}" for index in range(count)),
            hashlib.sha256(archive).hexdigest(),
        )
    else:
        labels, fingerprint = (
            table2_priors().classes.labels if settings.labels == "ade20k" else settings.labels,
            "",
        )
    if len(labels) != count:
        raise ValueError(f"it scores {count} classes, but segmenter.labels names {len(labels)}")
    return Network(Classes("exported", settings.model, labels, fingerprint), forward)


def _load_custom(settings: CustomSegmenterSettings) -> Network:
    segmenter, name = started(settings.model, {}), plugin_name(settings.model)
    given = table2_priors().classes.labels if settings.labels == "ade20k" else settings.labels
    if not (labels := tuple(map(str, given or getattr(segmenter, "labels", ())))):
        raise ModelError(f"{name} has no `labels`: name its classes with the setting labels")
    one_at_a_time = Lock()  # nothing says that a user's code can run on several threads

    def logits_of(frame: Image) -> Tensor:
        with one_at_a_time:
            answer = segmenter(frame)
        is_numbers = isinstance(answer, Tensor) or np.asarray(answer).dtype.kind in "buif"
        logits = (
            torch.as_tensor(answer if isinstance(answer, Tensor) else np.array(answer)).float()
            if is_numbers
            else None
        )
        if logits is None or logits.shape[2:] != (len(labels),) or not logits.numel() or logits.isnan().any():
            kind = type(answer).__name__ if logits is None else "NaN" if logits.isnan().any() else "logits"
            shape = () if logits is None else tuple(logits.shape)
            raise ModelError(
                f"{name} gave {kind} of shape {shape}, but must give (rows, columns, {len(labels)}) numbers"
            )
        return logits

    def forward(pixels: Tensor) -> Tensor:
        frames = (255 * pixels).round().to(torch.uint8).permute(0, 2, 3, 1).contiguous().cpu().numpy()
        return torch.stack(list(map(logits_of, frames)))

    return Network(Classes("custom", name, labels), forward, mean=(0, 0, 0), std=(1, 1, 1))


def _digest(weights: Tensor) -> str:
    return hashlib.sha256(weights.detach().cpu().numpy().tobytes()).hexdigest()
