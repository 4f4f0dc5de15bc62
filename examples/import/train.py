"""Trains a barrier B and a decoy (p, q) for problem.toml, and writes them as ONNX files.

Needs torch, onnx and onnxscript. Run it in this folder: python train.py
"""

import onnx
import torch
from torch import Tensor, nn

DELTA = 1.5
MARGIN = 0.1


def network(inputs: int, *last: nn.Module) -> nn.Sequential:
    return nn.Sequential(nn.Linear(inputs, 12), nn.ReLU(), nn.Linear(12, 1), *last)


def uniform(low: float, high: float) -> Tensor:
    """A batch, with some of it on the bounds."""
    return (low + (high - low) * (1.1 * torch.rand(512, 1) - 0.05)).clamp(low, high)


def call(model: nn.Module, *arguments: Tensor) -> Tensor:
    return model(torch.cat(arguments, dim=1))


def loss(barrier: nn.Module, start: nn.Module, steer: nn.Sequential) -> Tensor:
    secret, x, x_hat, u = uniform(0, 1), uniform(0, 4), uniform(0, 4), uniform(0.5, 1.5)
    now = call(barrier, x, x_hat)
    later = call(barrier, 0.5 * x + u, 0.5 * x_hat + call(steer, x, x_hat, u))
    start_related = torch.relu(call(barrier, secret, start(secret)) + MARGIN)
    outputs_close = torch.relu(MARGIN - now) * ((x - x_hat).abs() > DELTA - 2 * MARGIN)
    step_related = torch.relu(later + MARGIN) * (now < MARGIN)
    # Without this, q may sit on one of its clamps, where it has no gradient.
    stray = (call(steer[:-1], x, x_hat, u) - u).square()
    return (start_related + outputs_close + step_related + 0.1 * stray).mean()


def save(model: nn.Module, inputs: int, path: str) -> None:
    torch.onnx.export(model.eval(), (torch.zeros(1, inputs),), path, external_data=False)
    # The exporter notes the paths of its source files, which nobody else needs.
    written = onnx.load(path)
    for node in written.graph.node:
        del node.metadata_props[:]
    onnx.save(written, path)


def main() -> None:
    torch.manual_seed(0)
    # The clamps keep the decoy's start non-secret and its input allowed, whatever is learned.
    barrier = network(2)
    start, steer = network(1, nn.Hardtanh(1, 4)), network(3, nn.Hardtanh(0.5, 1.5))
    optimiser = torch.optim.Adam(nn.ModuleList([barrier, start, steer]).parameters(), lr=0.01)
    for _ in range(3000):
        optimiser.zero_grad()
        loss(barrier, start, steer).backward()
        optimiser.step()
    print(f"loss {loss(barrier, start, steer).item():.2g}")
    save(barrier, 2, "B.onnx")
    save(start, 1, "p.onnx")
    save(steer, 3, "q.onnx")


if __name__ == "__main__":
    main()
