"""Exact proofs of the learned certificates, against solvers on their exports."""

import json
import math
import signal
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from measure import Timing, geometric_mean, median, run
from results import HERE, Plan, comparison, noted, time

MILP_SOLVERS = ["Gurobi", "SCIP", "CBC", "HiGHS"]
HARDEST = 3
# A quick run stops z3 at this many times our own time.
Z3_QUICK_FACTOR = 200
# Short runs are repeated, and their median is taken.
REPEATED_BELOW = 0.5


def peer(solver: str, setting: str, seconds: float, files: list[Path]) -> Timing:
    command = [sys.executable, "-B", HERE / "peers.py", solver, setting, seconds, *files]
    done = run(command, math.inf)
    if done.status == -signal.SIGPROF:
        return Timing(seconds, seconds, finished=False)
    wall, cpu, finished = done.checked(solver).split()[-3:]
    return Timing(float(wall), float(cpu), finished == "True")


@dataclass
class Certificate:
    """Each measurement is made when it is first asked for."""

    plan: Plan
    file: Path

    @property
    def name(self) -> str:
        return f"{self.file.parent.name}/{self.file.stem}"

    @property
    def inputs(self) -> list[Path]:
        return [self.file.with_name("problem.toml"), self.file]

    @cached_property
    def folder(self) -> Path:
        folder = self.plan.scratch / self.name
        folder.mkdir(parents=True)
        return folder

    def timed(self, *action: object) -> Timing:
        command = [self.plan.build / "time-proof", *self.inputs, self.folder / "proof", *action]
        first = run(command, self.plan.seconds).timing
        if first.cpu >= REPEATED_BELOW:
            return first
        return median(lambda _: run(command, self.plan.seconds).timing, 3)

    @cached_property
    def finding(self) -> Timing:
        return self.timed("find", 1)

    @cached_property
    def replaying(self) -> Timing:
        return self.timed("replay") if self.finding.finished else Timing(0, 0, finished=False)

    @property
    def proving(self) -> Timing:
        return self.finding + self.replaying

    @cached_property
    def exports(self) -> list[dict[str, Any]]:
        command = [self.plan.build / "opacert", "export", *self.inputs, "--out", self.folder]
        return list(
            json.loads(run([*command, "--json"], math.inf).checked(f"exporting {self.name}"))[
                "files"
            ]
        )

    def files(self, suffix: str) -> list[Path]:
        """Programs for obligations that need no solver are left out."""
        needed = (self.folder / it["name"] for it in self.exports if not it.get("settled"))
        return [file for file in needed if file.suffix == suffix]

    @cached_property
    def fastest_solver(self) -> tuple[str, Timing]:
        """Each solver gets only as long as the best so far took."""
        seconds = self.plan.solver_seconds
        best = ("none", Timing(seconds, seconds, finished=False))
        for solver in MILP_SOLVERS:
            for setting in ["lean", "default"]:
                timing = peer(solver, setting, best[1].cpu, self.files(".mps"))
                if timing.finished and timing.cpu < best[1].cpu:
                    best = (f"{solver}, {setting}", timing)
        return best

    @cached_property
    def z3(self) -> Timing | None:
        """None unless it is piecewise linear."""
        files = self.files(".smt2")
        if not all("(set-logic QF_LRA)" in file.read_text() for file in files):
            return None
        seconds = self.plan.z3_seconds
        if self.plan.is_quick:
            seconds = min(seconds, Z3_QUICK_FACTOR * self.proving.cpu)
        return peer("z3", "default", seconds, files)


def certificates(plan: Plan) -> list[Certificate]:
    """A quick run takes every second one, by name."""
    files = sorted(HERE.glob("learned/*/*.json"))
    return [Certificate(plan, file) for file in (files[1::2] if plan.is_quick else files)]


def mean_row(work: str, pairs: list[tuple[Timing, Timing]]) -> list[str]:
    ours, peers = map(geometric_mean, zip(*pairs))
    return comparison(f"{work} (geometric mean of {len(pairs)})", ours, peers)


def against_milp(every: list[Certificate]) -> list[str]:
    pairs = [(it.proving, it.fastest_solver[1]) for it in every]
    return mean_row("exact proof, against the fastest MILP solver", pairs)


def against_z3(every: list[Certificate]) -> list[str]:
    pairs = [(it.proving, it.z3) for it in every if it.z3]
    return mean_row("exact proof, against z3", pairs)


def replay(every: list[Certificate]) -> list[str]:
    pairs = [(it.replaying, it.finding) for it in every if it.finding.finished]
    return mean_row("replaying a proof, against finding it", pairs)


def threads(every: list[Certificate]) -> list[str]:
    proved = [it for it in every if it.finding.finished]
    hardest = sorted(proved, key=lambda it: it.finding.cpu)[-HARDEST:]
    pairs = [(it.timed("find", 2), it.finding) for it in hardest]
    return mean_row("the hardest proofs on two threads, against one", pairs)


def details(certificate: Certificate, rows: list[str]) -> list[str]:
    cells = [certificate.name, time(certificate.finding), time(certificate.replaying)]
    solver, timing = certificate.fastest_solver if "milp" in rows else ("", None)
    z3 = certificate.z3 if "z3" in rows else None
    return noted([*cells, time(timing) if timing else "", solver, time(z3) if z3 else ""])
