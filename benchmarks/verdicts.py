"""From a problem file to an exact verdict: the paper's examples, and ever larger systems."""

import json
import math
import statistics
import sys
from dataclasses import replace
from pathlib import Path

from measure import Timing, median, run
from results import HERE, Plan, comparison, figure, noted, time

CASES = HERE.parent / "examples" / "cases"
# Each example, and the baseline's faster initialisation. A full run tries both.
EXAMPLES = {"vehicle": "torch", "three-dim": "gaussian", "non-polynomial": "torch"}
SIZES = [6, 12, 24, 50, 100]


def verify(plan: Plan, problem: Path, options: list[str], seeds: int) -> Timing:
    """Finished only where the verdict is `opaque` and exact."""

    def once(seed: int) -> Timing:
        command = [plan.build / "opacert", "verify", problem, "--json", "--seed", seed, *options]
        done = run([*command, "--timeout", plan.seconds], plan.seconds + 10)
        is_exact = done.status == 0 and json.loads(done.output)["assurance"] == "exact"
        return replace(done.timing, finished=is_exact)

    return median(once, seeds)


class Baseline:
    """The paper's method. Its own clocks leave out the imports."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.known: dict[tuple[str, ...], Timing] = {}

    def once(self, arguments: list[str], seed: int) -> Timing:
        limit = self.plan.baseline_seconds
        command = [sys.executable, HERE / "baseline.py", *arguments, "--seed", seed]
        done = run([*command, "--big-m", "interval", "--timeout", limit], math.inf)
        result = json.loads(done.checked("the baseline"))
        finished = result["outcome"] == "success"
        return Timing(result["wall_seconds"], result["total_seconds"], finished)

    def median(self, *arguments: str) -> Timing:
        if arguments not in self.known:
            self.known[arguments] = median(lambda it: self.once([*arguments], it), self.plan.seeds)
        return self.known[arguments]

    def best(self, example: str, options: list[str]) -> Timing:
        starts = [EXAMPLES[example]] if self.plan.is_quick else ["gaussian", "torch"]
        timings = [self.median("--example", example, "--init", it, *options) for it in starts]
        return min(timings, key=lambda it: (not it.finished, it.cpu))


def paper(plan: Plan, baseline: Baseline, is_neural: bool) -> list[list[str]]:
    rows = []
    for example in EXAMPLES:
        delta = ["--delta", "1.3"] if is_neural and example == "vehicle" else []
        options = (["--learner", "neural"] if is_neural else []) + delta
        ours = verify(plan, CASES / f"paper-{example}" / "problem.toml", options, plan.seeds)
        work = f"{example}, " + (f"`{' '.join(options)}`" if options else "default settings")
        rows.append(comparison(work, ours, baseline.best(example, delta)))
    return rows


def rooms(states: int) -> str:
    initial = " and ".join(f"19 <= t{room} <= 21" for room in range(1, states + 1))
    model = f'[model]\nplugin = "rooms"\nn = {states}\n'
    return f'delta = 0.7\n{model}[sets]\ninitial = "{initial}"\nsecret = "t1 >= 20.5"\n'


def platoon(states: int) -> str:
    """The paper's vehicle as the leader. All start at rest and in formation."""
    vehicles = range(1, states // 2 + 1)
    initial = " and ".join(["v1 == 0"] + [f"v{it} == 0 and p{it} == p1" for it in vehicles[1:]])
    model = f'[model]\nplugin = "platoon"\nn = {len(vehicles)}\n'
    return f'delta = 1.3\n{model}[sets]\ninitial = "{initial}"\nsecret = "p1 < 1"\n'


def scale(plan: Plan) -> list[list[str]]:
    """One row for each model. After two sizes that are not finished, no larger one is tried."""
    rows = []
    for model in [rooms, platoon]:
        timings: list[Timing] = []
        while len(timings) < len(SIZES) and sum(not it.finished for it in timings) < 2:
            problem = plan.scratch / "scale.toml"
            problem.write_text(model(SIZES[len(timings)]))
            timings.append(verify(plan, problem, [], 1 if plan.is_quick else plan.seeds))
        times = [time(it) for it in timings] + ["not tried"] * (len(SIZES) - len(timings))
        memory = figure(timings[-1].memory)
        rows.append(noted([f"`{model.__name__}`", *times, growth(timings), memory]))
    return rows


def growth(timings: list[Timing]) -> str:
    """The slope of log CPU time against log size, over the three largest sizes that finished."""
    points = [(math.log(n), math.log(it.cpu)) for n, it in zip(SIZES, timings) if it.finished][-3:]
    if len(points) < 2:
        return "unknown"
    sizes, times = zip(*points)
    return f"{statistics.linear_regression(sizes, times).slope:.1f}"
