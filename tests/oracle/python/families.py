"""Random piecewise-linear problems, with evidence that is often valid and seldom has a margin."""

import itertools
from decimal import Decimal


def tenths(rng, low, high):
    return Decimal(rng.randint(low, high)) / 10


def shares(rng, count):
    """Weights that add up to 1."""
    cuts = sorted([0, 10] + [rng.randint(0, 10) for _ in range(count - 1)])
    return [Decimal(b - a) / 10 for a, b in itertools.pairwise(cuts)]


def total(terms):
    return " + ".join(f"{weight}*{term}" for weight, term in terms)


def gentle(rng, name, is_monotone):
    """A function from [0, 4] into it, whose slope is at most 1 in size."""
    knee = tenths(rng, 5, 35)
    rising = [name, name, f"min({name}, {knee})", f"relu({name} - {knee})"]
    return rng.choice(rising + ([] if is_monotone else [f"abs({name} - {knee})", f"(4 - {name})"]))


def base(rng):
    """States from 0 to 4, of which the first is secret below an edge."""
    states = [f"x{index}" for index in range(1, rng.choice([1, 2, 2, 3]) + 1)]
    inputs = [f"u{index}" for index in range(1, rng.choice([0, 1, 1, 2]) + 1)]
    edge = tenths(rng, 3, 15)
    problem = {
        "delta": 1,
        "norm": "max",
        "observed_inputs": [name for name in inputs if rng.random() < 0.2],
        "state": {name: [0, 4] for name in states},
        "input": {name: rng.choice([[0, 4], [0, 4], {"values": [0, 1, 4]}]) for name in inputs},
        "output": {"y": rng.choice(["x1", total(zip(shares(rng, 2), states, strict=False))])},
        "sets": {
            "secret": rng.choice([f"x1 < {edge}"] * 3 + [f"not x1 >= {edge}", f"x1 <= {edge}"])
        },
    }
    if rng.random() < 0.3:
        problem["output"]["z"] = gentle(rng, rng.choice(states), False)
    if len(states) > 1 and rng.random() < 0.3:
        problem["sets"]["initial"] = rng.choice(["x2 == 1", "x2 <= 1 or x2 > 3", "1 <= x2 < 2"])
    return problem, states, inputs, edge


def averaging(rng, states, inputs, is_monotone):
    """Dynamics that keep X and move no two states apart."""
    dynamics = {}
    for name in states:
        terms = [gentle(rng, it, is_monotone) for it in states] + inputs
        dynamics[name] = total(zip(shares(rng, len(terms)), terms, strict=True))
        if rng.random() < 0.2:
            dynamics[name] = f"clamp({dynamics[name]} + {tenths(rng, -10, 10)}, 0, 4)"
    return dynamics


def evidence(barrier, states, inputs, **changed):
    return {
        "format": "opacert-certificate/1",
        "barrier": barrier,
        "decoy_start": {name: changed.get(name, name) for name in states},
        "decoy_input": {name: changed.get(name, name) for name in inputs},
    }


def tube(rng):
    """The decoy stays within a box around the secret run."""
    problem, states, inputs, edge = base(rng)
    problem["dynamics"] = averaging(rng, states, inputs, False)
    gaps = ", ".join(f"abs({name} - {name}_hat)" for name in states)
    radius = edge + rng.choice([0, 0, tenths(rng, 0, 3)])
    start = rng.choice([f"{edge}", f"{radius}", f"x1 + {edge}", f"max(x1, {edge})"])
    if rng.random() < 0.3:
        problem["sets"]["secret"] = f"2 < x1 < {2 + edge}"
        start = f"if(x1 < {2 + edge / 2}, 2, {2 + edge})"
        radius /= 2
    barrier = rng.choice([f"max({gaps}, 0) - {radius}", f"if(max({gaps}, 0) > {radius}, 1, -1)"])
    return problem, evidence(barrier, states, inputs, x1=start)


def order(rng):
    """The decoy stays above the secret run, which also serves the other notions."""
    problem, states, inputs, edge = base(rng)
    problem["dynamics"] = averaging(rng, states, inputs, True)
    pieces = [f"{name} - {name}_hat, {name}_hat - {name} - {edge}" for name in states]
    if rng.random() < 0.4:
        problem["notion"] = rng.choice(["current-state", "infinite-step"])
        problem["dynamics"]["x1"] = rng.choice(
            ["x1", "min(x1 + 0.5, 4)", problem["dynamics"]["x1"]]
        )
        pieces.append(f"{edge} - x1_hat")
    return problem, evidence(f"max({', '.join(pieces)})", states, inputs, x1=f"max(x1, {edge})")


def mix(rng):
    """The decoy is a mix of the secret run and one that rests at 4. Runs may meet the walls."""
    problem, states, inputs, edge = base(rng)
    problem["sets"].pop("initial", None)
    problem["dynamics"] = {
        name: "4 + " + total((tenths(rng, -6, 12), f"({it} - 4)") for it in states + inputs)
        for name in states
    }
    keep = 1 - edge / 4
    mixed = {name: f"{keep}*{name} + {edge}" for name in states + inputs}
    gaps = [f"{name}_hat - ({mixed[name]})" for name in states]
    barrier = rng.choice(
        [
            f"max({', '.join(f'abs({gap})' for gap in gaps)}, -1)",
            " + ".join(f"relu({gap}) + relu(-({gap}))" for gap in gaps),
        ]
    )
    return problem, evidence(barrier, states, inputs, **mixed)


def drift(rng):
    """The decoy falls behind by a fixed amount in each step, which only a horizon forgives."""
    problem, states, inputs, edge = base(rng)
    problem["horizon"] = rng.randint(1, 4)
    problem["dynamics"] = averaging(rng, states, inputs, False)
    lag = tenths(rng, 1, 5)
    problem["dynamics"]["x1"] = f"if(x1 < 2, x1, min(x1 + {lag}, 4))"
    if inputs and rng.random() < 0.4:
        problem["sets"]["input"] = rng.choice(["u1 <= x1 + 3", "u1 <= 1 or x1 >= 0"])
    gaps = ", ".join(f"abs({name} - {name}_hat)" for name in states)
    barrier = f"max({gaps}, 0) - {edge} - {lag}*step"
    return problem, evidence(barrier, states, inputs, x1=f"{edge}")


def shift(rng):
    """The decoy keeps a fixed lead, for which a window leaves room."""
    problem, states, inputs, edge = base(rng)
    problem["dynamics"] = averaging(rng, states[1:], inputs, False)
    push = total((tenths(rng, -3, 3), name) for name in [*states[1:], *inputs, "1"])
    problem["dynamics"]["x1"] = f"x1 + {push}"
    problem["sets"]["window"] = f"x1 {rng.choice(['<', '<='])} {4 - edge}"
    gaps = [f"abs(x1_hat - x1 - {edge})"] + [f"abs({it}_hat - {it})" for it in states[1:]]
    return problem, evidence(" + ".join(gaps), states, inputs, x1=f"x1 + {edge}")


def learned(rng):
    """A tube that is bent by a small random network."""
    problem, certificate = tube(rng)
    names = [name + suffix for suffix in ["", "_hat"] for name in problem["state"]]
    widths = [len(names), rng.randint(2, 4), *rng.choice([[], [], [2]]), 1]
    layers = [
        {
            "weights": [[tenths(rng, -5, 5) for _ in range(before)] for _ in range(after)],
            "bias": [tenths(rng, -10, 10) for _ in range(after)],
        }
        for before, after in itertools.pairwise(widths)
    ]
    call = f"N({', '.join(names)})"
    shape = rng.choice(["{} + 0.1*{} - 0.2", "max({}, {} - 0.5)", "min({}, {} + 0.5)"])
    barrier = shape.format(certificate["barrier"], call)
    return problem, certificate | {"barrier": barrier, "networks": {"N": layers}}


def witness(rng):
    problem, _ = rng.choice([tube, order, mix, drift, shift])(rng)
    start = {name: 1 for name in problem["state"]} | {"x1": tenths(rng, 0, 3)}
    inputs = [
        {name: rng.choice([0, 1, 4]) for name in problem["input"]} for _ in range(rng.randint(0, 4))
    ]
    return problem, {"format": "opacert-witness/1", "start": start, "inputs": inputs}


FAMILIES = [tube, tube, order, mix, drift, shift, learned, learned, witness, witness]
