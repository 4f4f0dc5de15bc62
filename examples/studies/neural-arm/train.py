"""Trains the arm's controller by gradient descent through the plant, and saves controller.onnx.

Run it in this folder, with torch and onnx installed. It takes a few seconds.
"""

import torch

DT = 0.1
TARGET = 0.8
TORQUE = 8.0
STEPS = 25
BATCH = 256
ROUNDS = 400


def step(state: torch.Tensor, torque: torch.Tensor, payload: torch.Tensor) -> torch.Tensor:
    """One step of the plant in problem.toml, with a random gust."""
    angle, rate = state.unbind(1)
    gust = 0.1 * (2 * torch.rand_like(angle) - 1)
    push = torque.clamp(-TORQUE, TORQUE) + gust - (4 + 2 * payload) * angle.sin() - 0.5 * rate
    return torch.stack([angle + DT * rate, rate + DT * push], 1)


def cost(controller: torch.nn.Module) -> torch.Tensor:
    """The mean cost of lifting the arm from random states, with and without a payload."""
    state = (2 * torch.rand(BATCH, 2) - 1) * torch.tensor([0.8, 1.0]) + torch.tensor([0.3, 0.0])
    payload = torch.randint(2, (BATCH,)).float()
    total = torch.zeros(())
    for _ in range(STEPS):
        torque = controller(state)[:, 0]
        state = step(state, torque, payload)
        error = state[:, 0] - TARGET
        total = total + (error**2 + 0.02 * state[:, 1] ** 2 + 0.001 * torque**2).mean()
    return total / STEPS


def main() -> None:
    torch.manual_seed(0)
    torch.set_num_threads(1)
    controller = torch.nn.Sequential(
        torch.nn.Linear(2, 16),
        torch.nn.ReLU(),
        torch.nn.Linear(16, 16),
        torch.nn.ReLU(),
        torch.nn.Linear(16, 1),
    )
    optimiser = torch.optim.Adam(controller.parameters(), lr=0.01)
    print(f"cost before training: {cost(controller).item():.4f}")
    for _ in range(ROUNDS):
        optimiser.zero_grad()
        cost(controller).backward()
        optimiser.step()
    print(f"cost after training: {cost(controller).item():.4f}")
    torch.onnx.export(
        controller,
        (torch.zeros(1, 2),),
        "controller.onnx",
        input_names=["state"],
        output_names=["torque"],
        dynamo=False,
    )


if __name__ == "__main__":
    main()
