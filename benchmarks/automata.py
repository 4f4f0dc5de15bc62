#!/usr/bin/env python3
"""Times opacert on random automata, proof included, beside an observer that proves nothing.

Every second automaton is opaque. The exit code is 0 only if opacert decides all, and rightly.
"""

import argparse
import itertools
import json
import random
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from measure import hardware, run

PROGRAM = Path(__file__).resolve().parents[1] / "target" / "release" / "opacert"
NOTIONS = ("initial-state", "current-state", "infinite-step")
# In the order of their exit codes.
VERDICTS = ("opaque", "not-opaque")
TIMEOUT = 120

States = frozenset[int]
Edge = tuple[int, str, int]
Moves = dict[str, list[States]]  # By observable event and state: where it can lead.


@dataclass(frozen=True)
class Automaton:
    """Its states count from 0. An edge is a source, an event and a target."""

    size: int
    edges: frozenset[Edge]
    unobservable: frozenset[str]
    initial: States
    secret: States

    def closure(self, states: Iterable[int]) -> States:
        """Those states, and all that unobservable events lead to from them."""
        silent = [edge for edge in self.edges if edge[1] in self.unobservable]
        found = set(states)
        while more := {target for source, _, target in silent if source in found} - found:
            found |= more
        return frozenset(found)

    def moves(self) -> Moves:
        """A move is one observable event, with any unobservable ones before and after it."""
        closures = [self.closure([state]) for state in range(self.size)]
        direct: dict[str, list[States]] = defaultdict(lambda: [frozenset()] * self.size)
        for source, event, target in self.edges:
            if event not in self.unobservable:
                direct[event][source] |= closures[target]
        return {event: [image(direct[event], it) for it in closures] for event in sorted(direct)}

    def starts(self, notion: str) -> States:
        """Where a run can be before the first move. Only an initial state can hide another."""
        return self.initial if notion == "initial-state" else self.closure(self.initial)


def image(targets: Sequence[States], states: States) -> States:
    return frozenset(itertools.chain.from_iterable(targets[state] for state in states))


def backwards(targets: Sequence[States]) -> list[States]:
    states = range(len(targets))
    return [frozenset(source for source in states if it in targets[source]) for it in states]


def observer(start: States, moves: Moves) -> set[States]:
    """The subset construction: the estimate that follows each observation."""
    found, newest = {start}, {start}
    while newest:
        newest = {image(targets, it) for it in newest for targets in moves.values()} - found
        found |= newest
    return found


def is_opaque(automaton: Automaton, notion: str) -> bool:
    """The two-way observer: no past and future together may leave only secret states."""
    moves = automaton.moves()
    start, anywhere = automaton.starts(notion), frozenset(range(automaton.size))
    reverse = {event: backwards(targets) for event, targets in moves.items()}
    pasts = {start} if notion == "initial-state" else observer(start, moves)
    futures = {anywhere} if notion == "current-state" else observer(anywhere, reverse)
    estimates = (past & future for past in pasts for future in futures)
    return not any(estimate and estimate <= automaton.secret for estimate in estimates)


def random_automaton(size: int, chance: random.Random) -> Automaton:
    """It has the events a, b and an unobservable one. Of its three starts, only 0 is secret."""
    states = range(size)
    fan_outs = {"a": (0, 1, 2, 2, 3), "b": (0, 1, 2, 2, 3), "silent": (0, 0, 0, 0, 0, 0, 0, 1)}
    edges = frozenset(
        (source, event, target)
        for source in states
        for event, fan_out in fan_outs.items()
        for target in chance.sample(states, chance.choice(fan_out))
    )
    secret = frozenset([0, *chance.sample(states[3:], size // 4)])
    return Automaton(size, edges, frozenset(["silent"]), frozenset([0, 1, 2]), secret)


def cases(size: int, seed: int, notion: str) -> Iterator[tuple[Automaton, str]]:
    """Random automata without end, each with its verdict: opaque and not opaque by turns."""
    chance = random.Random(seed)
    for verdict in itertools.cycle(VERDICTS):
        automaton = random_automaton(size, chance)
        while len(automaton.moves()) < 2 or is_opaque(automaton, notion) != (verdict == "opaque"):
            automaton = random_automaton(size, chance)
        yield automaton, verdict


def problem(automaton: Automaton, notion: str) -> str:
    used = {event for _, event, _ in automaton.edges}
    return f"""notion = "{notion}"

[model]
plugin = "automaton"
states = {list(range(automaton.size))}
transitions = {json.dumps(sorted(automaton.edges))}
unobservable = {json.dumps(sorted(automaton.unobservable & used))}
initial = {sorted(automaton.initial)}
secret = {sorted(automaton.secret)}
"""


def race(program: Path, automaton: Automaton, notion: str, verdict: str) -> tuple[float, float]:
    """The CPU seconds of the observer, and of opacert with its workers."""
    began = time.process_time()
    is_opaque(automaton, notion)
    observing = time.process_time() - began
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "problem.toml")
        path.write_text(problem(automaton, notion), encoding="utf-8")
        done = run([program, "verify", path, "--threads", 1, "--timeout", TIMEOUT], 2 * TIMEOUT)
    if done.status != VERDICTS.index(verdict):
        sys.exit(f"an automaton is {verdict}, but opacert says:\n{done.output}{done.log}")
    return observing, done.timing.cpu


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[50, 200, 400], help="states")
    parser.add_argument("--notions", choices=NOTIONS, nargs="+", default=NOTIONS)
    parser.add_argument("--count", type=int, default=4, help="automata for each row")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    arguments = parser.parse_args()

    print(f"{hardware()}; mean CPU seconds\n")
    print("| states | notion | observer | opacert | ratio |\n|---|---|---|---|---|")
    for size, notion in itertools.product(arguments.sizes, arguments.notions):
        drawn = itertools.islice(cases(size, arguments.seed, notion), arguments.count)
        times = [race(arguments.program, it, notion, verdict) for it, verdict in drawn]
        peer, own = (sum(column) / arguments.count for column in zip(*times))
        print(f"| {size} | {notion} | {peer:.3f} | {own:.3f} | {own / peer:.2f} |", flush=True)


if __name__ == "__main__":
    main()
