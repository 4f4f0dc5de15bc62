"""What the commands return. The attributes are the keys of their JSON."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from . import display, files, parts, program
from .errors import Error
from .files import Files
from .options import File, Number, flags
from .parts import Point, Verdict
from .records import Exact, Record
from .runs import Episode, episodes

__all__ = ["Bracket", "Check", "Point", "Ranking", "Repair", "Result", "Sweep", "Verification"]

EVIDENCE = ("certificate.json", "witness.json")
Row = dict[str, Any]


class Result(Record):
    values: dict[str, Exact]
    reason: str | None
    stopped_early: bool
    advice: list[str]
    seconds: float
    version: str
    config: str | None
    warnings: list[str]
    asked: dict[str, str | None] | None
    format: str | None
    files: dict[str, str] | None

    def __init__(self, json: Mapping[str, Any], contents: Files | None = None) -> None:
        super().__init__(json)
        # The files of the output folder: the evidence, its proof, the problem as solved, the report.
        self.contents = dict(contents or {})

    def save(self, folder: File, *, force: bool = False) -> None:
        """Writes the files that `out` would have."""
        files.write(self.contents, Path(folder), force=force)

    @cached_property
    def figures(self) -> dict[str, str]:
        """Each figure's SVG, by its name."""
        if not any(name.endswith(EVIDENCE) for name in self.contents):
            return {}
        with program.scratch_folder() as scratch:
            self.save(scratch / "run")
            drawn = json.loads(program.run(["plot", "run"], folder=scratch))["figures"]
            paths = [scratch / figure["file"] for figure in drawn]
            return {path.stem: path.read_text(encoding="utf-8") for path in paths}

    def _summary(self) -> str:
        raise NotImplementedError

    def _paragraphs(self) -> list[str]:
        return []

    def _rows(self) -> list[Row]:
        return []

    def __repr__(self) -> str:
        values = ", ".join(f"{name} = {value}" for name, value in self.values.items())
        place, reason = values and f" with {values}", f": {self.reason}" if self.reason else ""
        return self._summary() + place + reason

    def _repr_html_(self) -> str:
        paragraphs = self._paragraphs() + self.advice
        return display.page(repr(self), paragraphs, self.figures, self._rows())


class Statement(Result):
    """What `verify` and `check` both tell."""

    delta: Exact | None
    delta_per_output: dict[str, Exact] | None
    notion: str | None
    look_back: int | None
    horizon: int | None
    norm: Literal["euclidean", "max", "per-output"] | None
    outputs: list[str] | None
    observed_inputs: list[str] | None
    hidden_inputs: list[str] | None
    window: str | None
    note: str | None
    claim: str
    assurance: Literal["exact", "solvers"] | None
    evidence: Literal["certificate", "witness"] | None
    formulas: list[parts.Formula]
    solvers: list[str]
    failed: list[str]
    counterexamples: dict[str, parts.Counterexample]
    obligations: list[parts.Obligation]
    disagreements: list[parts.Disagreement]
    approximations: list[parts.ModelError]
    doubt: str | None
    replay_seconds: float
    walls: parts.Walls | None
    leak: parts.Leak | None
    problem: str | None

    def evidence_file(self) -> bytes:
        """The certificate or the witness, if it is proved."""
        for name in EVIDENCE:
            if name in self.contents:
                return self.contents[name]
        raise Error(f"there is no proved evidence: {self!r}")

    def runs(
        self,
        count: int | None = None,
        *,
        steps: int | None = None,
        seed: int | None = None,
        start: Mapping[str, Number] | None = None,
        inputs: File | None = None,
    ) -> list[Episode]:
        """Random secret runs with the certificate's decoy, or the witness with its nearest one."""
        options = {"runs": count, "steps": steps, "seed": seed, "start": start}
        given = flags({**options, "inputs": None if inputs is None else Path(inputs).absolute()})
        held = {
            "evidence.json": self.evidence_file(),
            "problem.toml": self.contents["problem.toml"],
        }
        with program.scratch_folder() as scratch:
            files.write(held, scratch)
            arguments = ["simulate", "problem.toml", "evidence.json", *given]
            return episodes(json.loads(program.run(arguments, folder=scratch)))

    def _at(self) -> str:
        return "" if self.delta is None else f" at δ = {self.delta_per_output or self.delta}"

    def _paragraphs(self) -> list[str]:
        return self.claim.splitlines()


class Verification(Statement):
    verdict: Verdict
    learner: str | None
    candidate_from: str | None
    estimate: parts.Estimate | None
    searchers: list[str]
    seed: int
    work: float | None
    search: list[parts.Round] | None

    def _summary(self) -> str:
        return self.verdict + self._at()


class Check(Statement):
    result: Literal["valid", "invalid", "undecided"]
    paper_conditions: list[parts.PaperCondition] | None

    def _summary(self) -> str:
        failed = f", failing {', '.join(self.failed)}" if self.failed else ""
        return f"{self.result} {self.evidence or 'evidence'}{self._at()}{failed}"


class Repair(Verification):
    """The verdict at `values`. It is `opaque` if a repair was found."""

    repair: parts.RepairCourse | None

    def _rows(self) -> list[Row]:
        tried = self.repair.tried if self.repair else []
        return [{**it.values, "distance": it.distance, "verdict": it.verdict} for it in tried]


class Bracket(Result):
    always_leaks: bool
    leaks_at: Exact | None
    opaque_at: Exact | None
    width: Exact | None
    hardest: float | None
    leaks: Verification | None
    opaque: Verification | None
    attempts: list[parts.Attempt]
    seed: int
    work: float | None

    def __init__(self, json: Mapping[str, Any], contents: Files | None = None) -> None:
        super().__init__(json, contents)
        for folder, end in [("leaks", self.leaks), ("opaque", self.opaque)]:
            if end:
                end.contents = files.within(self.contents, folder)

    def _summary(self) -> str:
        if self.always_leaks:
            return "leaks at every δ"
        ends = [("leaks", self.leaks_at), ("opaque", self.opaque_at)]
        known = [f"{side} at δ = {delta}" for side, delta in ends if delta is not None]
        return ", ".join(known) or "no verdict at any δ"

    def _paragraphs(self) -> list[str]:
        return [line for end in (self.leaks, self.opaque) if end for line in end._paragraphs()]


class Sweep(Result):
    points: list[Point]
    varied: list[str]
    reads: list[str]
    seed: int

    def rows(self) -> list[Row]:
        """One for each point, as `pandas.DataFrame` takes them.

        A column of our own gets `_` at its end if a constant has its name.
        """

        def row(point: Point) -> Row:
            found: Row = {name: float(point.values[name]) for name in self.varied}
            own: Row = {
                key: None if point[key] is None else float(point[key])
                for key in ["leaks_at", "opaque_at", "delta"]
            }
            own |= {key: point[key] for key in ["always_leaks", "verdict", "status", "lifespan"]}
            return found | {key + "_" * (key in found): value for key, value in own.items()}

        return [row(point) for point in self.points]

    @cached_property
    def figures(self) -> dict[str, str]:
        return (
            {"sweep": self.contents["sweep.svg"].decode()} if "sweep.svg" in self.contents else {}
        )

    def _summary(self) -> str:
        narrow = sum(point.status == "narrow" for point in self.points)
        return f"a narrow bracket at {narrow} of {len(self.points)} points"

    def _paragraphs(self) -> list[str]:
        return ["Each point is proved by itself. Nothing is claimed between them."]

    def _rows(self) -> list[Row]:
        return self.rows()


class Ranking(Result):
    """How much each constant moves the threshold, as estimated in floating point."""

    ranking: list[parts.Influence]
    threshold: float | None
    delta: Exact | None

    def rows(self) -> list[Row]:
        """One for each constant, with the threshold where it is a little lower and higher."""
        return [
            {
                "name": it.name,
                "value": float(it.value),
                "effect": it.effect,
                "if_lower": it.lower.threshold if it.lower else None,
                "if_higher": it.higher.threshold if it.higher else None,
            }
            for it in self.ranking
        ]

    def _summary(self) -> str:
        return "by estimated effect: " + ", ".join(it.name for it in self.ranking)

    def _rows(self) -> list[Row]:
        return self.rows()
