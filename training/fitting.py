"""The training loop."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import cast

import cv2
import torch
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import OneCycleLR

from training.network import DetectorNetwork, JudgeNetwork

LEARNING_RATE, WEIGHT_DECAY = 4e-3, 0.03
DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


def fit(
    network: nn.Module,
    batches: Iterable[tuple[Tensor, Tensor]],
    loss_of: Callable[[Tensor, Tensor], Tensor],
    steps: int,
    *,
    halved: bool,
    by_muon: bool = False,
) -> None:
    """Leaves the network on the CPU, ready for use. With `halved`, it computes in bfloat16.

    `by_muon` trains the inner layers with Muon, which needs fewer steps than AdamW.
    """
    cv2.setNumThreads(0)  # each loader has a core
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    inner = [
        one for name, one in network.named_parameters() if by_muon and one.ndim == 4 and "head" not in name
    ]
    matrices = [_as_matrix(one.detach()) for one in inner]
    others = [one for one in network.parameters() if all(one is not other for other in inner)]
    optimisers: list[Optimizer] = [
        torch.optim.AdamW(others, LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True)
    ]
    if matrices:
        optimisers.append(
            torch.optim.Muon(matrices, LEARNING_RATE, WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw")
        )
    schedules = [OneCycleLR(one, LEARNING_RATE, total_steps=steps, pct_start=0.1) for one in optimisers]
    losses = []
    for step, (planes, labels) in zip(range(1, steps + 1), batches, strict=False):
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=halved):
            logits = network(
                planes.to(torch.bfloat16 if halved else torch.float32, memory_format=torch.channels_last)
            )
        loss = loss_of(logits, labels)
        network.zero_grad()
        loss.backward()
        for matrix, kernel in zip(matrices, inner, strict=True):
            matrix.grad = _as_matrix(cast(Tensor, kernel.grad))
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        losses.append(loss.detach())
        if step % 1000 == 0 or step == steps:
            print(f"step {step}: loss {torch.stack(losses).mean():.4f}", flush=True)
            losses.clear()
    network.cpu().eval()


def _as_matrix(kernel: Tensor) -> Tensor:
    """A view, since Muon takes nothing else."""
    return kernel.permute(0, 2, 3, 1).view(len(kernel), -1)


def export(network: JudgeNetwork | DetectorNetwork, file: Path) -> None:
    """For OpenCV, which starts far sooner than torch."""
    sides = {2: "height", 3: "width"}
    example = (torch.zeros(1, network.inputs, 64, 64),)
    # The newer exporter writes the paths of the source files into the model.
    torch.onnx.export(
        network, example, file, dynamo=False, input_names=["planes"], dynamic_axes={"planes": sides}
    )
