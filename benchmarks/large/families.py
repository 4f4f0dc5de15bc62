"""Problems of any size, most of them with evidence."""

import json
import random
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any

Evidence = dict[str, Any]
Case = tuple[str, Evidence | None]
FAMILIES: dict[str, Callable[[int], Case]] = {}


def family(make: Callable[[int], Case]) -> Callable[[int], Case]:
    FAMILIES[make.__name__.replace("_", "-")] = make
    return make


def table(name: str, entries: Iterable[tuple[str, object]]) -> str:
    return f"[{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in entries)


def certificate(barrier: str, start: dict[str, str], inputs: dict[str, str]) -> Evidence:
    return {
        "format": "opacert-certificate/1",
        "barrier": barrier,
        "decoy_start": start,
        "decoy_input": inputs,
    }


def witness(start: dict[str, float], inputs: list[dict[str, float]]) -> Evidence:
    return {"format": "opacert-witness/1", "start": start, "inputs": inputs}


def box(states: list[str], width: float) -> str:
    return f"max({', '.join(f'abs({x} - {x}_hat)' for x in states)}, 0) - {width}"


def lag(
    dynamics: str = "0.5*x + u", secret: str = "x > 0.9", top: str = "", more: str = ""
) -> Case:
    """One stable state, opaque at δ = 0.2, with a valid certificate."""
    problem = f"delta = 0.2\n{top}\n[state]\nx = [0, 1]\n[input]\nu = [0, 0.4]\n"
    problem += table("dynamics", [("x", dynamics)]) + '[output]\ny = "x"\n'
    problem += table("sets", [("secret", secret)]) + more
    return problem, certificate("abs(x - x_hat) - 0.15", {"x": "0.88"}, {"u": "u"})


def layers(widths: list[int], scale: float = 1) -> list[dict[str, Any]]:
    dice = random.Random(0)

    def numbers(count: int, size: float) -> list[float]:
        return [round(dice.uniform(-size, size), 6) for _ in range(count)]

    return [
        {"weights": [numbers(m, scale / m**0.5) for _ in range(n)], "bias": numbers(n, 0.1)}
        for m, n in pairwise(widths)
    ]


def inline(network: list[dict[str, Any]]) -> str:
    rows = (f"{{ weights = {it['weights']}, bias = {it['bias']} }}" for it in network)
    return f"[networks]\nN = [{', '.join(rows)}]\n"


@family
def rooms(n: int) -> Case:
    """The ring of n rooms, with the sets and the valid box of examples/cases/rooms-24."""
    states = [f"t{i}" for i in range(1, n + 1)]
    initial = " and ".join(f"19 <= {t} <= 21" for t in states)
    problem = f'delta = 0.7\n[model]\nplugin = "rooms"\nn = {n}\n'
    problem += table("sets", [("initial", initial), ("secret", "t1 >= 20.5")])
    start = {t: t for t in states} | {"t1": "20.4"}
    return problem, certificate(box(states, 0.6), start, {f"u{i}": f"u{i}" for i in range(1, n, 2)})


@family
def platoon(n: int) -> Case:
    """n vehicles (2n states) at rest in formation, and a valid certificate that scales the run."""
    rest = [f"v{i} == 0" for i in range(1, n + 1)] + [f"p{i} == p1" for i in range(2, n + 1)]
    problem = f'delta = 1.3\n[model]\nplugin = "platoon"\nn = {n}\n'
    problem += table("sets", [("initial", " and ".join(rest)), ("secret", "p1 < 1")])
    start = {f"p{i}": f"0.9*p{i} + 1" for i in range(1, n + 1)}
    start |= {f"v{i}": f"0.9*v{i}" for i in range(1, n + 1)}
    gaps = ", ".join(f"abs({x}_hat - ({value}))" for x, value in start.items())
    return problem, certificate(f"max({gaps})", start, {"u": "0.9*u"})


def dense_linear(n: int, continuous: bool) -> Case:
    dice = random.Random(0)
    a = [[round(dice.uniform(0, 0.8) / n, 8) for _ in range(n)] for _ in range(n)]
    for i in range(n if continuous else 0):
        a[i][i] = round(a[i][i] - 1, 8)
    model: list[tuple[str, object]] = [("plugin", "linear"), ("A", a), ("B", [0.1] * n)]
    model.append(("C", [0, 1] + [0] * (n - 2)))
    model += [("time", "continuous"), ("dt", 0.5)] if continuous else []
    states = [f"x{i}" for i in range(1, n + 1)]
    problem = (
        "delta = 0.2\n" + table("model", model) + table("state", ((x, [0, 1]) for x in states))
    )
    problem += '[input]\nu1 = [0, 1]\n[sets]\nsecret = "x1 > 0.9"\n'
    start = {x: x for x in states} | {"x1": "0.88"}
    return problem, certificate(box(states, 0.15), start, {"u1": "u1"})


@family
def dense(n: int) -> Case:
    """A dense, positive, contracting `linear` system of n states, with a valid box."""
    return dense_linear(n, continuous=False)


@family
def dense_continuous(n: int) -> Case:
    """The same in continuous time."""
    return dense_linear(n, continuous=True)


@family
def horizon(n: int) -> Case:
    """The one-state lag, watched for n steps."""
    return lag(top=f"horizon = {n}")


@family
def drift(n: int) -> Case:
    """A secret rate, a tenth of δ from showing after a horizon of n steps; a timed certificate."""
    problem = f"delta = 1\nhorizon = {n}\n[state]\nx = [0, 10]\nr = [0, 1]\n[input]\n"
    problem += f'u = [0, 0.001]\n[dynamics]\nx = "x + (1.8*r + u)/{n}"\nr = "r"\n'
    problem += '[output]\ny = "x"\n[sets]\ninitial = "x == 0"\nsecret = "r > 0.5"\n'
    barrier = f"max(x_hat - x, x - x_hat - 0.9*step/{n}, abs(r_hat - 0.5), 0.5 - r, -x_hat)"
    return problem, certificate(barrier, {"x": "0", "r": "0.5"}, {"u": "u"})


def meter(dynamics: str, n: int) -> Case:
    problem = "delta = 0.45\n[state]\nmeter = [0, 1.5]\nload = [0, 1]\n[input]\nmask = [0, 0.2]\n"
    problem += table("dynamics", [("meter", dynamics), ("load", "load")])
    problem += '[output]\ny = "meter"\n[sets]\ninitial = "meter == 0"\n'
    problem += 'secret = "load >= 0.7"\nnon_secret = "load <= 0.5"\n'
    return problem, witness({"meter": 0, "load": 1}, [{"mask": 0.2}] * n)


@family
def long_witness(n: int) -> Case:
    """examples/cases/hidden-load at δ = 0.45: a valid witness of n steps (22 would do)."""
    return meter("0.9*meter + 0.1*(load + mask)", n)


@family
def long_witness_sum(n: int) -> Case:
    """An integrator, so that numbers stay short: a valid witness that needs 0.9 n steps."""
    return meter(f"meter + (load + mask)/{n}", n)


@family
def long_witness_square(n: int) -> Case:
    """As long-witness with a small quadratic loss, so exact values double in length each step."""
    return meter("0.9*meter - 0.001*meter^2 + 0.1*(load + mask)", n)


@family
def long_witness_sine(n: int) -> Case:
    """As long-witness with a small sine."""
    return meter("0.9*meter - 0.001*sin(meter) + 0.1*(load + mask)", n)


@family
def barrier_network(n: int) -> Case:
    """The lag with a random 2-n-n-1 barrier, which is invalid. n = 222 gives 50,000 weights."""
    problem, evidence = lag()
    assert evidence
    return problem, evidence | {"barrier": "N(x, x_hat)", "networks": {"N": layers([2, n, n, 1])}}


@family
def plant_network(n: int) -> Case:
    """The lag with a tiny, clamped 1-n-n-1 network added; the certificate is valid regardless."""
    return lag("0.5*x + u + clamp(N(x), 0, 0.01)", more=inline(layers([1, n, n, 1])))


@family
def mode(n: int) -> Case:
    """The lag with a constant mode of n values that feeds it."""
    problem, _ = lag(f"0.5*x + u + 0.05*m/{n}")
    problem = problem.replace("[input]", f"m = {{ values = {list(range(n))} }}\n[input]")
    barrier = "max(abs(x - x_hat) - 0.15, abs(m - m_hat))"
    evidence = certificate(barrier, {"x": "0.88", "m": "m"}, {"u": "u"})
    return problem.replace("[output]", 'm = "m"\n[output]'), evidence


@family
def counter(n: int) -> Case:
    """As mode, but the mode counts round and round."""
    problem, evidence = mode(n)
    return problem.replace('m = "m"', f'm = "if(m >= {n - 1}, 0, m + 1)"'), evidence


@family
def input_levels(n: int) -> Case:
    """The lag with an input of n levels."""
    problem, evidence = lag(f"0.5*x + 0.4*u/{n}")
    return problem.replace("u = [0, 0.4]", f"u = {{ values = {list(range(n))} }}"), evidence


def ode(derivative: str, n: int) -> Case:
    model = f'plugin = "ode"\ndt = 0.5\nmethod = "rk4"\nsubsteps = {n}\n'
    problem, evidence = lag(more=f'[model]\n{model}derivatives.x = "{derivative}"\n')
    return problem.replace('[dynamics]\nx = "0.5*x + u"\n', ""), evidence


@family
def rk4_linear(n: int) -> Case:
    """x' = u - x by RK4 with n substeps; the certificate is valid."""
    return ode("u - x", n)


@family
def rk4_sine(n: int) -> Case:
    """x' = u - sin(x) by RK4 with n substeps; the certificate is valid."""
    return ode("u - sin(x)", n)


@family
def rk4_square(n: int) -> Case:
    """x' = u - x - 0.1 x² by RK4 with n substeps; the certificate is valid."""
    return ode("u - x - 0.1*x^2", n)


@family
def states(n: int) -> Case:
    """The lag with n states in all, the others merely decaying."""
    problem, _ = lag()
    others = [f"z{i}" for i in range(1, n)]
    problem = problem.replace("[input]", "".join(f"{z} = [0, 1]\n" for z in others) + "[input]")
    decay = "".join(f'{z} = "0.5*{z}"\n' for z in others)
    start = {"x": "0.88"} | {z: z for z in others}
    evidence = certificate("abs(x - x_hat) - 0.15", start, {"u": "u"})
    return problem.replace("[output]", decay + "[output]"), evidence


@family
def inputs(n: int) -> Case:
    """The lag driven by the mean of n inputs."""
    names = [f"u{i}" for i in range(n)]
    problem, _ = lag(f"0.5*x + ({' + '.join(names)})/{n}")
    problem = problem.replace("u = [0, 0.4]\n", "".join(f"{u} = [0, 0.4]\n" for u in names))
    return problem, certificate("abs(x - x_hat) - 0.15", {"x": "0.88"}, {u: u for u in names})


@family
def outputs(n: int) -> Case:
    """The lag with n outputs, compared by the max norm."""
    problem, evidence = lag(top='norm = "max"')
    seen = "".join(f'y{i} = "x*{i + 1}/{n}"\n' for i in range(n))
    return problem.replace('y = "x"\n', seen), evidence


@family
def comparisons(n: int) -> Case:
    """A secret set of n comparisons."""
    return lag(secret=" or ".join(f"x > {0.9 + i * 1e-6:.6f}" for i in range(n)))


@family
def nesting(n: int) -> Case:
    """n levels of brackets."""
    return lag("(" * n + "x" + ")" * n + "*0.5 + u")


@family
def symbols(n: int) -> Case:
    """Dynamics of about n symbols."""
    return lag("0.5*x + u" + "+x-x" * (n // 4))


@family
def definitions(n: int) -> Case:
    """A chain of n definitions."""
    chain = ((f"d{i + 1}", f"min(d{i}, {2 + i})") for i in range(n))
    return lag(f"0.5*d{n} + u", more=table("definitions", [("d0", "x"), *chain]))


@family
def digits(n: int) -> Case:
    """A number of n characters."""
    return lag("0.4" + "9" * (n - 3) + "*x + u")


@family
def exponent(n: int) -> Case:
    """A term 1e-n."""
    return lag(f"0.5*x + u + 1e-{n}*x")


@family
def power(n: int) -> Case:
    """A term x^n."""
    return lag(f"0.5*x + u + 0.01*x^{n}")


@family
def size(n: int) -> Case:
    """A problem file of exactly n bytes, mostly comment."""
    problem, evidence = lag()
    return problem + "#" * (n - len(problem)), evidence
