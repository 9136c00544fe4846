"""The fastest arithmetic that a network may use on a device."""

import torch
from torch import Tensor, nn

from labgen_ray.settings import DinoSettings, SegmenterSettings


def short_type(settings: SegmenterSettings, device: torch.device) -> torch.dtype | None:
    """None means float32. On a CPU, only `dino` has been measured to keep its quality in 16 bits."""
    if settings.float32:
        return None
    if device.type == "cuda":
        return torch.float16
    # Without these instructions, bfloat16 is several times slower than float32.
    is_native = _has_onednn(device) and torch.cpu.get_capabilities().get("avx512_bf16")
    return torch.bfloat16 if is_native and isinstance(settings, DinoSettings) else None


def prepare_linear_layers(model: nn.Module, device: torch.device, dtype: torch.dtype | None) -> None:
    for name, module in list(model.named_modules()):
        if isinstance(module, nn.Linear):
            if dtype:
                module.to(dtype)  # autocast would convert the weights for every frame
            elif _has_onednn(device):
                model.set_submodule(name, _OneDnnLinear(module))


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
