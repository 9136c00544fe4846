"""The training loop."""

from collections.abc import Callable, Iterable
from pathlib import Path

import cv2
import torch
from torch import Tensor, nn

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
) -> None:
    """Leaves the network on the CPU, ready for use. With `halved`, it computes in bfloat16."""
    cv2.setNumThreads(0)  # each loader has a core
    network.to(DEVICE, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps, pct_start=0.1)
    losses = []
    for step, (planes, labels) in zip(range(1, steps + 1), batches, strict=False):
        with torch.autocast(DEVICE.type, torch.bfloat16, enabled=halved):
            logits = network(
                planes.to(torch.bfloat16 if halved else torch.float32, memory_format=torch.channels_last)
            )
        loss = loss_of(logits, labels)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        losses.append(loss.detach())
        if step % 1000 == 0 or step == steps:
            print(f"step {step}: loss {torch.stack(losses).mean():.4f}", flush=True)
            losses.clear()
    network.cpu().eval()


def export(network: JudgeNetwork | DetectorNetwork, file: Path) -> None:
    """For OpenCV, which starts far sooner than torch."""
    sides = {2: "height", 3: "width"}
    example = (torch.zeros(1, network.inputs, 64, 64),)
    # The newer exporter writes the paths of the source files into the model.
    torch.onnx.export(
        network, example, file, dynamo=False, input_names=["planes"], dynamic_axes={"planes": sides}
    )
