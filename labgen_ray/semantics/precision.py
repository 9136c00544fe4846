"""The fastest arithmetic that a network may use on a device."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from labgen_ray.semantics.settings import Ade20kSettings, AnyNetwork, DinoSettings


def short_type(settings: AnyNetwork, device: torch.device) -> torch.dtype | None:
    """None means float32. On a CPU, only `dino` has been measured to keep its quality in 16 bits."""
    # An exported graph has its types written in, and a user's class chooses its own.
    if settings.float32 or not isinstance(settings, DinoSettings | Ade20kSettings):
        return None
    if device.type == "cuda":
        return torch.float16
    # Without these instructions, bfloat16 is several times slower than float32.
    is_native = _has_onednn(device) and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if is_native and isinstance(settings, DinoSettings) else None


@contextmanager
def without_tf32() -> Iterator[None]:
    """By default, CUDA's float32 convolutions round their inputs to 11 bits."""
    backends = torch.backends.cudnn.conv, torch.backends.cuda.matmul  # type: ignore[attr-defined]
    before = [backend.fp32_precision for backend in backends]
    for backend in backends:
        backend.fp32_precision = "ieee"
    try:
        yield
    finally:
        for backend, precision in zip(backends, before, strict=True):
            backend.fp32_precision = precision


def prepare_linear_layers(model: nn.Module, device: torch.device, dtype: torch.dtype | None) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear):
            if dtype:
                module.to(dtype)  # autocast would convert the weights for every frame
            elif _has_onednn(device):
                model.set_submodule(name, _OneDnnLinear(module))


def fold_normalisations(model: nn.Module) -> None:
    """Into the convolutions before them, which saves two passes over each layer's output."""
    for layer in model.modules():
        convolution, norm = (getattr(layer, name, None) for name in ("convolution", "normalization"))
        if isinstance(convolution, nn.Conv2d) and norm is not None and hasattr(norm, "running_var"):
            convolution.weight, convolution.bias = nn.utils.fuse_conv_bn_weights(
                convolution.weight,
                convolution.bias,
                norm.running_mean,
                norm.running_var,
                getattr(norm, "eps", 1e-5),
                norm.weight,
                norm.bias,
            )
            layer.normalization = nn.Identity()


def _has_onednn(device: torch.device) -> bool:
    return device.type == "cpu" and torch.backends.mkldnn.is_available()


class _OneDnnLinear(nn.Module):
    """oneDNN picks its kernel for the CPU at hand, which the BLAS inside some torch builds does not."""

    def __init__(self, linear: nn.Linear) -> None:
        super().__init__()
        self._weight = linear.weight.detach().to_mkldnn()
        self._bias = None if linear.bias is None else linear.bias.detach().to_mkldnn()

    def forward(self, inputs: Tensor) -> Tensor:
        return nn.functional.linear(inputs.to_mkldnn(), self._weight, self._bias).to_dense()
