"""What a run is asked to do, and how its results are printed."""

import sys
from dataclasses import dataclass
from pathlib import Path

from measure import Timing
from tabulate import tabulate

HERE = Path(__file__).resolve().parent
COMPARISON = ["opacert", "peer", "ratio", "ratio in CPU time", "peak MiB"]


@dataclass(frozen=True)
class Plan:
    build: Path
    scratch: Path
    seeds: int
    # For each of our own runs, by the wall clock.
    seconds: float
    # For the peers, in CPU time.
    baseline_seconds: float
    solver_seconds: float
    z3_seconds: float
    is_quick: bool

    @classmethod
    def full(cls, build: Path, scratch: Path) -> "Plan":
        peers = {"baseline_seconds": 150, "solver_seconds": 120, "z3_seconds": 300}
        return cls(build, scratch, seeds=5, seconds=120, is_quick=False, **peers)

    @classmethod
    def quick(cls, build: Path, scratch: Path) -> "Plan":
        peers = {"baseline_seconds": 25, "solver_seconds": 5, "z3_seconds": 30}
        return cls(build, scratch, seeds=3, seconds=60, is_quick=True, **peers)


def figure(value: float) -> str:
    return f"{value:.0f}" if value >= 100 else f"{value:.3g}"


def time(timing: Timing) -> str:
    return f"{'' if timing.finished else '> '}{figure(timing.wall)} s (CPU {figure(timing.cpu)})"


def ratios(ours: Timing, peer: Timing) -> list[str]:
    """How many times faster we are, by the wall clock and in CPU time."""
    if not ours.finished and not peer.finished:
        return ["unknown", "unknown"]
    sign = "< " if not ours.finished else "" if peer.finished else "> "
    return [sign + figure(peer.wall / ours.wall), sign + figure(peer.cpu / ours.cpu)]


def comparison(work: str, ours: Timing, peer: Timing) -> list[str]:
    """A row of the main table."""
    times = [time(ours), time(peer), *ratios(ours, peer)]
    return noted([work, *times, figure(ours.memory)])


def noted(row: list[str]) -> list[str]:
    """Shows a row as progress."""
    print(" | ".join(row), file=sys.stderr, flush=True)
    return row


def table(header: list[str], rows: list[list[str]]) -> str:
    return str(tabulate(rows, header, tablefmt="github", disable_numparse=True))
