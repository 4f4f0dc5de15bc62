"""Runs each family of large inputs at two sizes, and prints how its cost grows between them.

Exits with 1 if a run ends with another exit code than its family expects.
"""

import argparse
import json
import math
import re
import sys
import tempfile
from dataclasses import dataclass
from multiprocessing import Process
from pathlib import Path

from measure import Run, hardware, run

from .families import FAMILIES

CHECK = "check {problem} {evidence} --threads 1"
SIMULATE = "simulate {problem} {evidence} --steps 1000 --runs {size} --out {folder}/runs.csv"
# A time below this is mostly the program's start, and says nothing of growth.
LEAST_SECONDS = 0.05


@dataclass(frozen=True)
class Row:
    family: str
    # The second is the stated limit, if the family has one.
    sizes: tuple[int, int]
    exits: tuple[int, ...] = (0,)
    command: str = CHECK
    label: str = ""

    @property
    def name(self) -> str:
        return f"{self.family}, {self.label}" if self.label else self.family


ROWS = [
    Row("rooms", (100, 1000)),
    Row("platoon", (50, 500)),
    Row("dense", (70, 700)),
    Row("dense", (800, 1000), exits=(2,), label="past the limit on symbols"),
    Row("dense-continuous", (51, 511)),
    Row("horizon", (1000, 10_000)),
    Row("drift", (1000, 10_000)),
    Row("long-witness", (10_000, 100_000)),
    Row("long-witness-sum", (10_000, 100_000)),
    Row("long-witness-square", (10_000, 100_000)),
    Row("long-witness-sine", (10_000, 100_000)),
    Row("barrier-network", (100, 497), exits=(1,)),
    Row("plant-network", (100, 497)),
    Row("mode", (100, 1000)),
    Row("counter", (100, 1000)),
    Row("input-levels", (100, 1000)),
    Row("rk4-linear", (10, 100)),
    Row("rk4-linear", (10, 100), command=CHECK + " --out {folder}/out", label="`--out`"),
    Row("rk4-sine", (10, 100)),
    Row("rk4-square", (10, 100)),
    Row("states", (100, 1000)),
    Row("inputs", (100, 1000)),
    Row("outputs", (100, 1000)),
    Row("comparisons", (1000, 10_000)),
    Row("nesting", (20, 200)),
    Row("symbols", (199_000, 1_990_000)),
    Row("definitions", (10_000, 100_000)),
    Row("definitions", (120_000, 240_000), exits=(3,), label="past the prover's limit on nesting"),
    Row("digits", (1000, 10_000)),
    Row("exponent", (40, 400)),
    Row("power", (100, 1000)),
    Row("size", (2**24 // 10, 2**24)),
    Row("nesting", (20, 200), command=SIMULATE, label="`simulate`, thousands of rows"),
]


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/large.sh", description=__doc__)
    program = Path(__file__).resolve().parents[2] / "target/release/opacert"
    parser.add_argument("--program", type=Path, default=program)
    parser.add_argument("--filter", default="", help="only the rows whose names match")
    parser.add_argument("--timeout", type=float, default=300, help="CPU seconds a run (300)")
    parser.add_argument("--keep", type=Path, help="a folder for the inputs")
    return parser.parse_args()


def write(family: str, size: int, paths: dict[str, Path]) -> None:
    problem, evidence = FAMILIES[family](size)
    paths["problem"].write_text(problem)
    paths["evidence"].write_text(json.dumps(evidence))


def measured(row: Row, size: int, scratch: Path, chosen: argparse.Namespace) -> Run:
    folder = scratch / f"{row.family}-{size}"
    folder.mkdir(parents=True, exist_ok=True)
    paths = {"problem": folder / "problem.toml", "evidence": folder / "evidence.json"}
    # In a process of its own, since a child's peak memory starts at its parent's.
    writer = Process(target=write, args=[row.family, size, paths])
    writer.start()
    writer.join()
    words = [word.format(folder=folder, size=size, **paths) for word in row.command.split()]
    command = [chosen.program, *words, "--force", "--timeout", 10 * chosen.timeout]
    return run(command, 11 * chosen.timeout, chosen.timeout)


def cells(row: Row, runs: list[Run]) -> list[str]:
    small, large = (max(it.timing.cpu, LEAST_SECONDS) for it in runs)
    exponent = math.log(large / small) / math.log(row.sizes[1] / row.sizes[0])
    return [
        row.name,
        ", ".join(map(str, row.sizes)),
        ", ".join(str(it.status) for it in runs),
        ", ".join(f"{it.timing.cpu:.2f}" for it in runs),
        f"{exponent:.1f}",
        ", ".join(f"{it.timing.memory:.0f}" for it in runs),
    ]


def main() -> int:
    chosen, is_as_expected = options(), True
    print(hardware(), end="\n\n")
    print("| family | sizes | exit codes | CPU seconds | growth exponent | peak MiB |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for row in (row for row in ROWS if re.search(chosen.filter, row.name)):
            runs = [measured(row, size, chosen.keep or Path(scratch), chosen) for size in row.sizes]
            is_as_expected &= all(it.status in row.exits for it in runs)
            print(f"| {' | '.join(cells(row, runs))} |", flush=True)
    return 0 if is_as_expected else 1


if __name__ == "__main__":
    sys.exit(main())
