"""Decides linear plants 5% either side of their thresholds, with walls and without, and brackets them.

Exits with 1 if a verdict is wrong.
"""

import argparse
import math
import statistics
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from measure import Timing, geometric_mean, hardware
from results import HERE, figure, noted, ratios, table, time

from .plants import Plant, flexible_structure, generated, stiff_loop, without_walls
from .trial import Limits, Trial

FIELD = HERE / "field" / "linear"
GROUPS = ["field", "generated", "large", "growth"]
SIZES = [6, 12, 25, 50, 100, 200]
MARGIN = 0.05


@dataclass(frozen=True)
class Score:
    name: str
    proofs: Timing
    bound: Timing
    oracle: Timing | None
    misses: list[str]
    wrong: list[str]


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/linear.sh", description=__doc__)
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=GROUPS, help="default: all")
    parser.add_argument("--seeds", nargs=2, type=int, default=[1000, 1100], metavar=("FROM", "TO"))
    parser.add_argument("--oracle-seconds", type=float, default=10, help="default: 10")
    parser.add_argument("--walls-only", action="store_true", help="leave the bounds where they are")
    parser.add_argument("--keep", type=Path, help="a folder for the problem files")
    parser.add_argument("--program", type=Path, default=HERE.parent / "target/release/opacert")
    return parser.parse_args()


def plants(group: str, seeds: range) -> Iterator[tuple[Plant, dict[str, str]]]:
    """Each with its expected verdicts by δ, if those are known beforehand."""
    if group == "field":
        for name, known in tomllib.loads((FIELD / "expected.toml").read_text()).items():
            runs = {str(it["delta"]): it["verdict"] for it in known["runs"]}
            yield Plant(name, (FIELD / name / "problem.toml").read_text()), runs
    elif group == "large":
        yield from ((make(), {}) for make in (flexible_structure, stiff_loop))
    elif group == "growth":
        yield from ((generated(0, size), {}) for size in SIZES)
    else:
        yield from ((generated(seed), {}) for seed in seeds)


def score(
    plant: Plant, runs: dict[str, str], path: Path, limits: Limits, chosen: argparse.Namespace
) -> Score:
    """The times are those with walls."""
    path.write_text(plant.text)
    trial = Trial(chosen.program, path, limits)
    bracket, bound = trial.bound()
    if bracket and not runs:
        lower, upper = bracket[0] * (1 - MARGIN), bracket[1] * (1 + MARGIN)
        runs = {f"{upper:.4g}": "opaque", f"{lower:.4g}": "not-opaque"}
    proofs = trial.verify(runs)
    oracle = trial.oracle(bracket) if bracket and limits.oracle else None
    if not chosen.walls_only:
        trial.problem = path.with_suffix(".open.toml")
        trial.problem.write_text(without_walls(plant.text))
        trial.bound()
        trial.verify(runs)
    faults = ["WRONG: " + it for it in trial.wrong] + trial.misses
    noted([plant.name, time(proofs), time(bound), time(oracle) if oracle else "-", *faults])
    return Score(plant.name, proofs, bound, oracle, trial.misses, trial.wrong)


def summary(name: str, scores: list[Score]) -> list[str]:
    met = [it for it in scores if not it.misses and not it.wrong]
    row = [name, f"{len(met)} of {len(scores)}"]
    if met:
        row += [
            time(geometric_mean(it.proofs for it in met)),
            figure(max(it.proofs.wall for it in met)),
        ]
        row += [
            figure(max(it.bound.wall for it in met)),
            figure(max(it.proofs.memory for it in met)),
        ]
    if both := [(it.proofs, it.oracle) for it in met if it.oracle]:
        ours, peer = (geometric_mean(side) for side in zip(*both))
        row += [f"{time(peer)}, on {len(both)}", ratios(ours, peer)[0]]
    return row


def main() -> int:
    chosen, rows, is_wrong = options(), [], False
    with tempfile.TemporaryDirectory() as scratch:
        folder = chosen.keep or Path(scratch)
        for group in chosen.groups:
            is_large = group in {"large", "growth"}
            limits = Limits(120, 120, 0) if is_large else Limits(10, 30, chosen.oracle_seconds)
            each = enumerate(plants(group, range(*chosen.seeds)))
            scores = [score(*it, folder / f"{group}-{at}.toml", limits, chosen) for at, it in each]
            is_wrong |= any(it.wrong for it in scores)
            rows += (
                [summary(it.name, [it]) for it in scores] if is_large else [summary(group, scores)]
            )
            if group == "growth":
                points = [
                    (math.log(n), math.log(it.proofs.cpu))
                    for n, it in zip(SIZES, scores)
                    if it.proofs.cpu
                ]
                sizes, times = zip(*points[-3:])
                print(f"growth exponent: {statistics.linear_regression(sizes, times).slope:.1f}")
    header = ["plants", "all met", "both proofs", "slowest, s", "slowest `bound`, s", "peak MiB"]
    print(table([*header, "`oracle.py`", "ratio"], rows), f"\n\n{hardware()}")
    return int(is_wrong)


sys.exit(main())
