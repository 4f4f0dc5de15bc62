"""Runs opacert and its peers side by side, and prints the tables of docs/performance.md."""

import argparse
import os
import tempfile
import time
from pathlib import Path

import proofs
import verdicts
from measure import hardware
from results import COMPARISON, HERE, Plan, table

PROOF_ROWS = {
    "milp": proofs.against_milp,
    "z3": proofs.against_z3,
    "replay": proofs.replay,
    "threads": proofs.threads,
}
ROWS = ["paper", "neural", *PROOF_ROWS, "scale"]


def options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="benchmarks/run.sh", description=__doc__)
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=ROWS, help="default: all")
    parser.add_argument("--quick", action="store_true", help="fewer seeds and shorter time limits")
    parser.add_argument("--build", type=Path, default=HERE.parent / "target" / "release")
    return parser.parse_args()


def tables(plan: Plan, rows: list[str]) -> list[str]:
    main, others, baseline = [], [], verdicts.Baseline(plan)
    for row in ["paper", "neural"]:
        main += verdicts.paper(plan, baseline, row == "neural") if row in rows else []
    if PROOF_ROWS.keys() & rows:
        certificates = proofs.certificates(plan)
        header = ["certificate", "finding", "replaying", "fastest MILP solver", "which", "z3"]
        others.append(table(header, [proofs.details(it, rows) for it in certificates]))
        main += [summary(certificates) for row, summary in PROOF_ROWS.items() if row in rows]
    if "scale" in rows:
        sizes = [f"{size} states" for size in verdicts.SIZES]
        header = ["model", *sizes, "growth exponent", "peak MiB"]
        others.insert(0, table(header, verdicts.scale(plan)))
    return ([table(["work", *COMPARISON], main)] if main else []) + others


def main() -> None:
    chosen, load, start = options(), os.getloadavg()[0], time.perf_counter()
    with tempfile.TemporaryDirectory() as scratch:
        make = Plan.quick if chosen.quick else Plan.full
        plan = make(chosen.build.resolve(), Path(scratch))
        print("\n\n".join(tables(plan, chosen.rows)))
    minutes = (time.perf_counter() - start) / 60
    print(
        f"\n{hardware()}; load {load:.1f} at the start; {plan.seeds} seeds; {minutes:.1f} minutes in all."
    )


if __name__ == "__main__":
    main()
