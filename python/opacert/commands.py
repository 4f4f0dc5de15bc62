"""The commands as functions. Each takes a path or a `Problem`, and the options as keywords.

Bad input raises `InputError`. Ctrl-C stops the program, which first saves what it has in `out`.
"""

import json
import warnings
from concurrent.futures import Executor
from typing import TypeVar, Unpack, overload

from . import remote
from .calls import Answer, Posed, posed
from .errors import OpacertWarning
from .options import File, Number, Options, Vary, varied
from .problem import Problem
from .results import Bracket, Check, Ranking, Repair, Result, Statement, Sweep, Verification

Kind = TypeVar("Kind", bound=Result)


def verify(
    problem: File | Problem,
    *,
    start_from: File | Statement | None = None,
    **options: Unpack[Options],
) -> Verification:
    """Searches for a proof that the system is opaque, or that it leaks."""
    with posed(problem, options) as it:
        given = None if start_from is None else _evidence(it, start_from)
        return _result(Verification, it.run("verify", start_from=given))


def check(
    problem: File | Problem,
    evidence: File | Statement,
    *,
    proof: File | None = None,
    paper_conditions: bool = False,
    **options: Unpack[Options],
) -> Check:
    """Judges a certificate or a witness: a file, or that of an earlier result."""
    with posed(problem, options) as it:
        file = _evidence(it, evidence)
        return _result(Check, it.run("check", file, proof=proof, paper_conditions=paper_conditions))


def bound(
    problem: File | Problem, *, precision: Number | None = None, **options: Unpack[Options]
) -> Bracket:
    """Brackets the δ at which the verdict turns."""
    with posed(problem, options) as it:
        return _result(Bracket, it.run("bound", precision=precision))


def sweep(
    problem: File | Problem,
    vary: Vary,
    *,
    precision: Number | None = None,
    executor: Executor | None = None,
    replay_only: bool = False,
    **options: Unpack[Options],
) -> Sweep:
    """Brackets that δ for each value of one or two constants.

    `vary` gives each name a tuple `(low, high, count)`, or a list or an array of values. With
    `out`, it goes on from the points that are saved there. With an `executor`, each point is a job,
    and `timeout` and `threads` are each job's.
    """
    own = {"vary": varied(vary, may_list=True), "precision": precision}
    with posed(problem, options) as it:
        if executor is None or replay_only:
            return _result(Sweep, it.run("sweep", **own, replay_only=replay_only))
        return _result(Sweep, remote.sweep(it, executor, own))


@overload
def repair(problem: File | Problem, vary: Vary, **options: Unpack[Options]) -> Repair: ...
@overload
def repair(problem: File | Problem, vary: None = None, **options: Unpack[Options]) -> Ranking: ...
def repair(
    problem: File | Problem, vary: Vary | None = None, **options: Unpack[Options]
) -> Repair | Ranking:
    """Finds the least change at which the system is proved opaque.

    `vary` gives each name its `(low, high)`. Without it, the constants are only ranked.
    """
    ranges = [] if vary is None else varied(vary, may_list=False)
    with posed(problem, options) as it:
        answer = it.run("repair", vary=ranges)
        return _result(Repair, answer) if ranges else _result(Ranking, answer)


def _evidence(it: Posed, evidence: File | Statement) -> File:
    if not isinstance(evidence, Statement):
        return evidence
    file = it.scratch / "evidence.json"
    file.write_bytes(evidence.evidence_file())
    return file


def _result(kind: type[Kind], answer: Answer) -> Kind:
    result = kind(json.loads(answer.text), answer.contents)
    for warning in result.warnings:
        warnings.warn(warning, OpacertWarning, stacklevel=3)
    return result
