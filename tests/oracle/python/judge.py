"""Prints seeded random problems with evidence, and z3's verdict on each obligation.

Usage: judge.py FIRST_SEED COUNT. Each line of the output is one JSON object.
"""

import json
import random
import re
import sys
from decimal import Decimal, getcontext
from fractions import Fraction

import z3
from families import FAMILIES
from obligations import Certificate, System, Witness

HAIRS = [Decimal("1e-30"), Decimal("1e-12"), Decimal("1e-7"), Decimal("0.1")]
# z3's own measure of work, which unlike time is the same on every machine.
EFFORT = 20_000_000
NUMBER = re.compile(r"(?<![\w.])\d+(\.\d+)?")


def subject(problem, evidence):
    kind = Witness if "start" in evidence else Certificate
    return kind(System(problem), evidence)


def tight_delta(problem, evidence):
    """The δ at which the evidence turns from valid to invalid, to 40 digits.

    None if z3 gives up.
    """
    distance, where, is_maximum = subject(problem, evidence).turning_point()
    search = z3.Optimize()
    search.set(rlimit=EFFORT)
    search.add(where)
    goal = search.maximize(distance) if is_maximum else search.minimize(distance)
    answer = search.check()
    if answer != z3.sat:
        return Decimal(1) if answer == z3.unsat else None
    value = Fraction(str(goal.upper_values()[1]))
    return Decimal(value.numerator) / value.denominator


def nudged(rng, text):
    """The formula with one of its numbers off by a hair."""
    numbers = list(NUMBER.finditer(text))
    if not numbers:
        return f"{text} + {rng.choice(HAIRS):f}"
    old = rng.choice(numbers)
    new = Decimal(old[0]) + rng.choice([-1, 1]) * rng.choice(HAIRS)
    return f"{text[: old.start()]}({new:f}){text[old.end() :]}"


def draw(seed):
    rng = random.Random(seed)
    problem, evidence = rng.choice(FAMILIES)(rng)
    offset = rng.choice([0, 0, 0, rng.choice(HAIRS), rng.choice(HAIRS), -rng.choice(HAIRS)])
    offset *= -1 if "start" in evidence else 1
    tight = tight_delta(problem, evidence)
    problem["delta"] = max((Decimal(1) if tight is None else tight) + offset, Decimal(0))
    if len(problem["output"]) > 1 and problem["delta"] > 0 and rng.random() < 0.5:
        del problem["norm"]
        if rng.random() < 0.5:
            problem["delta"] = {name: problem["delta"] for name in problem["output"]}
        else:
            problem["delta"] *= Decimal(rng.choice(["1.2", "1.5"]))
    if "barrier" in evidence and rng.random() < 0.3:
        tables = [problem["dynamics"], evidence["decoy_start"], evidence["decoy_input"]]
        places = [(table, key) for table in tables for key in table] + [(evidence, "barrier")] * 2
        table, key = rng.choice(places)
        table[key] = nudged(rng, table[key])
    return problem, evidence, tight is not None


def holds(premise, conclusion):
    """None if z3 gives up."""
    solver = z3.Solver()
    solver.set(rlimit=EFFORT)
    solver.add(premise, z3.Not(conclusion))
    return {"unsat": True, "sat": False}.get(str(solver.check()))


def written(value, equals):
    """JSON, or an inline TOML value, with decimals as they are."""
    if isinstance(value, dict):
        pairs = (f'"{key}"{equals}{written(it, equals)}' for key, it in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(written(it, equals) for it in value) + "]"
    return f"{value:f}" if isinstance(value, Decimal) else json.dumps(value)


def main():
    getcontext().prec = 40
    first, count = map(int, sys.argv[1:])
    for seed in range(first, first + count):
        problem, evidence, is_tight = draw(seed)
        claims = subject(problem, evidence).claims()
        case = {
            "seed": seed,
            "problem": "".join(f"{key} = {written(it, ' = ')}\n" for key, it in problem.items()),
            "evidence": written(evidence, ": "),
            "is_tight": is_tight,
            "holds": {name: holds(*claim) for name, claim in claims.items()},
        }
        print(json.dumps(case), flush=True)


if __name__ == "__main__":
    main()
