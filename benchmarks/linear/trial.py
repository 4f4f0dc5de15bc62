"""One plant: `bound`, `verify` on either side, and the estimate of `oracle.py`."""

import json
import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import Timing, run

ORACLE = Path(__file__).resolve().parents[1] / "field" / "linear" / "oracle.py"
# It keeps the whole transient, and a stiff plant's does not fit in the memory.
ORACLE_BYTES = 4 << 30


@dataclass(frozen=True)
class Limits:
    """In seconds."""

    verify: float
    bound: float
    oracle: float


@dataclass
class Trial:
    program: Path
    problem: Path
    limits: Limits
    # What fell short, and what contradicts the oracle or an expected verdict.
    misses: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)

    def ask(self, command: str, seconds: float, *options: object) -> tuple[dict[str, Any], Timing]:
        arguments = [self.program, command, self.problem, "--json", "--timeout", seconds, *options]
        done = run(arguments, seconds + 10)
        return json.loads(done.output or "{}"), done.timing

    def bound(self) -> tuple[tuple[float, float] | None, Timing]:
        """The bracket, if it closes to 1%."""
        answer, timing = self.ask("bound", self.limits.bound)
        if timing.finished and timing.wall <= self.limits.bound and answer["opaque_at"]:
            return (float(answer["leaks_at"]), float(answer["opaque_at"])), timing
        self.misses.append(f"bound [{answer.get('leaks_at')}, {answer.get('opaque_at')}]")
        return None, timing

    def verify(self, runs: dict[str, str]) -> Timing:
        """For each δ and its expected verdict."""
        total = Timing(0, 0)
        for delta, expected in runs.items():
            answer, timing = self.ask("verify", self.limits.verify, "--delta", delta)
            verdict = answer.get("verdict")
            is_met = (verdict, answer.get("assurance")) == (expected, "exact")
            is_met &= timing.wall <= self.limits.verify
            if not is_met:
                is_wrong = verdict in {"opaque", "not-opaque"} - {expected}
                (self.wrong if is_wrong else self.misses).append(f"{verdict} at {delta}")
            total += Timing(timing.wall, timing.cpu, is_met, timing.memory)
        return total

    def oracle(self, bracket: tuple[float, float]) -> Timing | None:
        """Its time without the imports, if it has an estimate. That must meet the bracket."""
        command = ["prlimit", f"--as={ORACLE_BYTES}", sys.executable, "-B", ORACLE]
        done, idle = run([*command, self.problem], self.limits.oracle), run(command, 60).timing
        found = re.search(r"leaks at (\S+) in .* opaque at (\S+);", done.output)
        if not found:
            return None
        if float(found[1]) > bracket[1] or float(found[2]) < bracket[0]:
            self.wrong.append(f"the oracle has [{found[1]}, {found[2]}]")
        least = 1e-3
        return Timing(
            max(done.timing.wall - idle.wall, least), max(done.timing.cpu - idle.cpu, least)
        )
