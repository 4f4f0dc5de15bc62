"""Trains the pendulum's controller to imitate a saturated LQR law, and saves controller.onnx.

Run it in this folder, with numpy and onnx installed. It takes a few seconds.
"""

from itertools import pairwise

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

Array = NDArray[np.float64]

DT = 0.05
GRAVITY = 9.81
FRICTION = 0.1
TORQUE = 8.0
WALLS = np.array([1.0, 3.0])
WIDTHS = (2, 64, 64, 64, 1)
BATCH = 128
ROUNDS = 8000


def lqr_gain() -> Array:
    """Iterates the Riccati equation of the plant in problem.toml, linearised when upright."""
    a = np.array([[1, DT], [DT * GRAVITY, 1 - DT * FRICTION]])
    b = np.array([[0], [DT]])
    state_cost, torque_cost = np.diag([10.0, 1.0]), 0.1
    value = state_cost
    for _ in range(1000):
        gain: Array = b.T @ value @ a / (torque_cost + b.T @ value @ b)
        value = state_cost + a.T @ value @ (a - b @ gain)
    return gain


def forward(layers: list[Array], states: Array) -> list[Array]:
    """The states, then each layer's values. A layer's last row is its bias."""
    values = [states]
    for layer in layers:
        total = values[-1] @ layer[:-1] + layer[-1]
        values.append(total if layer is layers[-1] else np.tanh(total))
    return values


def gradients(layers: list[Array], states: Array, torques: Array) -> list[Array]:
    """Of half the mean squared error, by backpropagation."""
    *inputs, output = forward(layers, states)
    error = (output - torques) / len(states)
    found = []
    for layer, values in zip(reversed(layers), reversed(inputs), strict=True):
        found.append(np.vstack([values.T @ error, error.sum(0)]))
        error = error @ layer[:-1].T * (1 - values**2)
    return found[::-1]


def train() -> list[Array]:
    """Adam, with a rate that falls to zero, from the initial weights that PyTorch would choose."""
    random, gain = np.random.default_rng(0), lqr_gain()
    layers = [random.uniform(-1, 1, (m + 1, n)) / np.sqrt(m) for m, n in pairwise(WIDTHS)]
    means, squares = ([np.zeros_like(layer) for layer in layers] for _ in range(2))
    for count in range(1, ROUNDS + 1):
        states = random.uniform(-WALLS, WALLS, (BATCH, 2))
        torques = np.clip(-states @ gain.T, -TORQUE, TORQUE)
        rate = 0.003 * (1 - count / ROUNDS) * np.sqrt(1 - 0.999**count) / (1 - 0.9**count)
        slopes = gradients(layers, states, torques)
        for layer, slope, mean, square in zip(layers, slopes, means, squares, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.001 * (slope**2 - square)
            layer -= rate * mean / (np.sqrt(square) + 1e-8)
    errors = forward(layers, states)[-1] - torques
    print(
        f"gain {gain[0].round(2)}, imitated with an RMS error of {np.sqrt(np.mean(errors**2)):.3f}"
    )
    return layers


def save(layers: list[Array]) -> None:
    nodes, stored, value = [], [], "state"
    for index, layer in enumerate(layers):
        weights, bias = f"weights{index}", f"bias{index}"
        stored.append(numpy_helper.from_array(layer[:-1].astype(np.float32), weights))
        stored.append(numpy_helper.from_array(layer[-1].astype(np.float32), bias))
        total = "torque" if layer is layers[-1] else f"sum{index}"
        nodes.append(helper.make_node("Gemm", [value, weights, bias], [total]))
        if layer is not layers[-1]:
            value = f"tanh{index}"
            nodes.append(helper.make_node("Tanh", [total], [value]))
    state = helper.make_tensor_value_info("state", TensorProto.FLOAT, [1, 2])
    torque = helper.make_tensor_value_info("torque", TensorProto.FLOAT, [1, 1])
    graph = helper.make_graph(nodes, "controller", [state], [torque], stored)
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)])
    onnx.save(model, "controller.onnx")


if __name__ == "__main__":
    save(train())
