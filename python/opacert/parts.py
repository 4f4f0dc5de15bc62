"""The objects within a result. The manual's page on commands explains each key."""

from typing import Literal

from .records import Exact, Record

Verdict = Literal["opaque", "not-opaque", "unknown"]


class Formula(Record):
    part: str
    text: str


class Counterexample(Record):
    point: dict[str, Exact]
    values: dict[str, Exact | dict[str, float]]
    violation: float | None


class SolverAnswer(Record):
    status: str
    bound: float | None
    infeasible: bool
    seconds: float


class Obligation(Record):
    name: str
    status: Literal["proved", "holds", "refuted", "undecided", "skipped"]
    seconds: float
    solvers: dict[str, SolverAnswer]
    lacks_bounds: bool | None
    reason: str | None
    counterexample: Counterexample | None


class Disagreement(Record):
    solver: str
    obligation: str
    reason: str


class ModelError(Record):
    of: str
    step_error: float | None
    of_runs: bool | None
    distance_error: float | None
    proved: bool


class Walls(Record):
    end_secret_runs: list[str]
    restrict_secret_runs: list[str]
    stop_decoys: list[str]
    longest_secret_run: int | None
    all_secret_runs_end: Literal["proved", "seen"] | None
    most_secret_steps: int | None


class Leak(Record):
    steps: int
    secret_step: int
    last_decoy_lost_at: int | None
    nearest_decoy: float | None


class Estimate(Record):
    hardest: float | None
    probable: Verdict
    rising: bool


class Round(Record):
    searcher: str
    seconds: float
    loss: float | None
    violation: float | None
    note: str


class PaperCondition(Record):
    condition: int
    lower: float | None
    upper: float | None
    met: bool | None
    summary: str


class Attempt(Record):
    delta: Exact
    verdict: Verdict
    seconds: float


class Point(Record):
    """One point of a sweep. It speaks of these values alone."""

    values: dict[str, Exact]
    status: Literal["narrow", "wide", "undecided", "refused", "pending"]
    leaks_at: Exact | None
    opaque_at: Exact | None
    always_leaks: bool
    delta: Exact | None
    verdict: Verdict
    assurance: Literal["exact", "solvers"] | None
    is_factor: bool
    notion: str | None
    look_back: int | None
    horizon: int | None
    reason: str | None
    lifespan: str | None
    note: str | None
    approximations: list[ModelError]
    resumed: bool
    folder: str
    seconds: float


class Change(Record):
    name: str
    before: Exact
    after: Exact
    low: Exact
    high: Exact


class Tried(Record):
    values: dict[str, Exact]
    distance: float
    verdict: Verdict


class RepairCourse(Record):
    changes: list[Change]
    distance: float
    estimated_distance: float | None
    tried: list[Tried]


class Nudge(Record):
    value: Exact
    threshold: float | None


class Influence(Record):
    name: str
    value: Exact
    effect: float | None
    lower: Nudge | None
    higher: Nudge | None
