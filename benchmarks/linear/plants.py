"""Seeded continuous plants, as problem files that `oracle.py` can read too."""

import json
import re
import tomllib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
KINDS = ["dense", "lightly damped", "stiff"]
# The walls stand this many times as far out as runs were estimated to go.
GENEROUS = 3


@dataclass(frozen=True)
class Plant:
    name: str
    text: str


def generated(seed: int, states: int | None = None) -> Plant:
    """2 to 100 states, with 10 to 100 samples for the fastest mode, and 1 to 20 free in the start."""
    dice = np.random.default_rng(seed)
    kind, size = KINDS[seed % len(KINDS)], round(2 * 50 ** dice.random())
    size = states or size
    if kind == "dense":
        a = dice.normal(size=(size, size)) / np.sqrt(size)
        a -= (np.linalg.eigvals(a).real.max() + dice.uniform(0.05, 0.5)) * np.eye(size)
    elif kind == "lightly damped":
        size += size % 2
        turn = np.linalg.qr(dice.normal(size=(size // 2,) * 2))[0]
        rates = 10 ** dice.uniform(0, 1, size // 2)
        a = structure(rates, 10 ** dice.uniform(-2.3, -1.3), turn)
    else:
        a = stiff(dice, np.geomspace(1, 10 ** dice.uniform(2, 3), size))
    dt = 1 / abs(np.linalg.eigvals(a)).max() / 10 ** dice.uniform(1, 2)
    horizon = int(dice.integers(50, 2000)) if dice.random() < 0.15 else None
    text = problem(dice, a, dt, int(dice.integers(1, 4)), horizon)
    return Plant(f"{seed}: {kind}, {size} states", text)


def flexible_structure() -> Plant:
    """135 modes of damping ratio 0.005, from 0.6 to 60 rad/s, at 100 Hz."""
    dice = np.random.default_rng(0)
    a = structure(np.geomspace(0.6, 60, 135), 0.005, np.eye(135))
    return Plant("flexible structure, 270 states", problem(dice, a, 0.01, 3, None))


def stiff_loop() -> Plant:
    """Dense, with modes from 0.001 to 100 rad/s, at 100 Hz."""
    dice = np.random.default_rng(0)
    a = stiff(dice, np.geomspace(0.001, 100, 50))
    return Plant("stiff closed loop, 50 states", problem(dice, a, 0.01, 2, None))


def structure(rates: Array, damping: float, shapes: Array) -> Array:
    """All the positions, and then all the speeds."""
    stiffness, friction = (shapes * it @ shapes.T for it in (rates**2, 2 * damping * rates))
    return np.block([[0 * shapes, np.eye(len(rates))], [-stiffness, -friction]])


def stiff(dice: np.random.Generator, rates: Array) -> Array:
    """Some neighbouring rates become complex pairs, and the modes are not orthogonal."""
    size, modal = len(rates), np.diag(-rates)
    for at in np.flatnonzero(dice.random(size // 2) < 0.5) * 2:
        angle = dice.uniform(0.3, 1.2)
        cos, sin = np.cos(angle), np.sin(angle)
        modal[at : at + 2, at : at + 2] = rates[at] * np.array([[-cos, sin], [-sin, -cos]])
    left, right = (np.linalg.qr(dice.normal(size=(size, size)))[0] for _ in range(2))
    basis = left * np.geomspace(1, 10, size) @ right
    return basis @ modal @ np.linalg.inv(basis)


def problem(
    dice: np.random.Generator, a: Array, dt: float, outputs: int, horizon: int | None
) -> str:
    size, inputs = len(a), int(dice.integers(1, 4))
    b, c = dice.normal(size=(size, inputs)).round(3), dice.normal(size=(outputs, size)).round(3)
    free = dice.permutation(size)[: dice.integers(1, min(size, 20) + 1)]
    widths = np.zeros(size)
    widths[free] = (10 ** dice.uniform(-1, 0.5, len(free))).round(2)
    limits = (10 ** dice.uniform(-2, 0, inputs)).round(3)
    x, u, y = (
        [f"{it}{at + 1}" for at in range(n)] for it, n in zip("xuy", (size, inputs, outputs))
    )

    telling = free[: dice.choice([1, 1, 1, 2, 3])]
    if len(telling) < size:
        # So that the gap has to grow before it shows.
        c[:, telling] = 0
    secret = " + ".join(x[at] for at in telling)
    secret = f"abs({secret})" if dice.random() < 0.2 else secret
    secret += f" >= {dice.uniform(0.3, 0.8) * widths[telling].sum():.3g}"
    initial = [f"abs({it}) <= {width}" if width else f"{it} == 0" for it, width in zip(x, widths)]
    top = [
        ["delta = 1"],
        ["delta = 1", 'norm = "max"'],
        ["delta = { " + ", ".join(f"{it} = {dice.uniform(0.5, 2):.2f}" for it in y) + " }"],
    ][dice.integers(3)]
    top += [f"observed_inputs = {json.dumps([it for it in u if dice.random() < 0.3])}"]
    top += [f"horizon = {horizon}"] if horizon else []
    model = ["[model]", 'plugin = "linear"', 'time = "continuous"', f"dt = {dt:.2g}"]
    model += [
        f"{key} = {json.dumps(it)}" for key, it in [("states", x), ("inputs", u), ("outputs", y)]
    ]
    model += [f"{key} = {matrix(it)}" for key, it in zip("ABC", (a, b, c))]
    walls = GENEROUS * np.maximum(reach(a, b * limits, widths), widths)
    bounds = ["[state]", *(f"{it} = [{-wall:.2g}, {wall:.2g}]" for it, wall in zip(x, walls))]
    bounds += ["[input]", *(f"{it} = [{-limit}, {limit}]" for it, limit in zip(u, limits))]
    sets = ["[sets]", f'initial = "{" and ".join(initial)}"', f'secret = "{secret}"']
    return "\n".join([*top, *model, *bounds, *sets, ""])


def matrix(values: Array) -> str:
    return '"""[\n' + ";\n".join(" ".join(f"{it:.10g}" for it in row) for row in values) + '\n]"""'


def reach(a: Array, pushes: Array, widths: Array) -> Array:
    """About how far each state gets, from the responses at some hundreds of times."""
    rates, shapes = np.linalg.eig(a)
    sources = np.linalg.solve(shapes, np.hstack([pushes, np.diag(widths)[:, widths > 0]]))
    times = np.geomspace(0.05 / abs(rates).max(), 8 / abs(rates.real).min(), 400)
    forced, most = np.zeros(len(a)), np.zeros(len(a))
    for time, length in zip(times, np.diff(times, prepend=0)):
        response = abs((shapes @ (np.exp(rates * time)[:, None] * sources)).real)
        forced += length * response[:, : pushes.shape[1]].sum(axis=1)
        most = np.maximum(most, forced + response[:, pushes.shape[1] :].sum(axis=1))
    return most


def without_walls(text: str) -> str:
    """The same problem with the states' bounds moved into `initial`."""
    bounds = tomllib.loads(text)["state"]
    within = " and ".join(f"{low} <= {name} <= {high}" for name, (low, high) in bounds.items())
    table = "[state]\n" + "".join(f"{name} = [-inf, inf]\n" for name in bounds)
    text = re.sub(r"\[state\]\n(?:(?!\[).*\n)*", table, text)
    return re.sub(r'^(initial = "+)', rf"\g<1>{within} and ", text, flags=re.MULTILINE)
