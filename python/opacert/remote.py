"""A sweep whose points are worked on by an executor.

A job carries its problem there and its evidence back, so no disk is shared. Nothing that comes back
is believed. Each proof is replayed on arrival, and the result is made by a sweep here that searches
for nothing: it holds the proofs to the problem as it reads it, and to the model's error.
"""

import itertools
import json
import sys
import uuid
import warnings
from collections.abc import Mapping
from concurrent.futures import Executor, Future, as_completed
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import files, program
from .calls import RESULT, Answer, Posed, saved_in
from .errors import InputError, OpacertWarning
from .options import flags

OUT = "out"
ENDS = {"leaks": "witness.json", "opaque": "certificate.json"}
DEFAULT_CONFIG = Path("opacert.toml")
# These are about this machine's files and screen.
LOCAL_OPTIONS = ("out", "force", "progress", "config", "plugin_dir")


@dataclass(frozen=True)
class Job:
    """One point. Its paths are within a folder that the worker makes."""

    arguments: list[str]
    inputs: files.Files
    folder: str
    group: str


def work_on(job: Job) -> dict[str, bytes]:
    """Runs on a worker, and returns the files of the point's folder."""
    with program.scratch_folder() as scratch:
        files.write(job.inputs, scratch)
        program.run(job.arguments, folder=scratch, group=job.group)
        return saved_in(scratch / OUT / job.folder)


def sweep(posed: Posed, executor: Executor, own: Mapping[str, Any]) -> Answer:
    """`own` has the options that only `sweep` takes."""
    if posed.options.get("assurance") == "solvers":
        raise InputError(
            "a verdict by solvers has no proof to replay, so it cannot use an executor"
        )
    # This refuses bad input before any job is sent, and finds the points that are saved already.
    plan = _exactly(_replay(posed, own))
    group = uuid.uuid4().hex
    inputs, arguments = _shared(posed, plan["reads"], own["precision"])
    points: dict[Future[dict[str, bytes]], Mapping[str, Any]] = {}
    try:
        for point in plan["points"]:
            if point["status"] not in ("narrow", "refused"):
                saved = saved_in(posed.out / point["folder"])
                earlier = {f"{OUT}/{point['folder']}/{name}": it for name, it in saved.items()}
                place = flags({"vary": _place(plan, point)})
                job = Job([*arguments, *place], inputs | earlier, point["folder"], group)
                points[executor.submit(work_on, job)] = point
        received = _gather(posed, plan, points)
    except BaseException:
        for future in points:
            future.cancel()
        program.call_off(group)
        raise
    answer = _replay(posed, own)
    for point in _exactly(answer)["points"]:
        if received.get(point["folder"]) not in (None, {end: point[f"{end}_at"] for end in ENDS}):
            _warn(f"the proofs that came for {point['folder']} do not all hold for this problem")
    return answer


def _warn(message: str) -> None:
    warnings.warn(message, OpacertWarning, stacklevel=4)


def _replay(posed: Posed, own: Mapping[str, Any]) -> Answer:
    return posed.run("sweep", **own, replay_only=True, timeout="inf", threads=None, progress=False)


def _exactly(answer: Answer) -> Any:
    return json.loads(answer.text, parse_float=str)


def _place(plan: Mapping[str, Any], point: Mapping[str, Any]) -> list[str]:
    return [f"{name}={point['values'][name]}" for name in plan["varied"]]


def _shared(
    posed: Posed, reads: list[str], precision: object
) -> tuple[dict[str, bytes], list[str]]:
    """The files and the arguments that all jobs have."""
    inputs = {f"given/{posed.problem.name}": posed.problem.read_bytes()}
    for name in reads:
        read = files.read_with_weights(posed.problem.with_name(name))
        inputs |= {f"given/{name}": contents for name, contents in read.items()}
    options = {key: value for key, value in posed.options.items() if key not in LOCAL_OPTIONS}
    # The executor decides how many points run at once.
    options |= {"threads": options.get("threads") or 1, "out": OUT, "precision": precision}
    if named := posed.options.get("config"):
        inputs["config.toml"], options["config"] = Path(named).read_bytes(), "config.toml"
    elif DEFAULT_CONFIG.exists():
        inputs[DEFAULT_CONFIG.name] = DEFAULT_CONFIG.read_bytes()
    # Native code is not sent: the workers must have it at the same place.
    folders = [it.split("=", 1)[1] for it in flags({"plugin_dir": posed.options.get("plugin_dir")})]
    options["plugin_dir"] = [Path(folder).absolute() for folder in folders]
    return inputs, ["sweep", f"given/{posed.problem.name}", *flags(options)]


def _gather(
    posed: Posed,
    plan: Mapping[str, Any],
    points: dict[Future[dict[str, bytes]], Mapping[str, Any]],
) -> dict[str, dict[str, Any]]:
    """Each point's ends, by its folder. One that fails costs no other, unless all fail."""
    received, failures, total = {}, [], len(points)
    for count, future in enumerate(as_completed(points), 1):
        point = points.pop(future)
        place, folder = ", ".join(_place(plan, point)), point["folder"]
        try:
            ends = received[folder] = _replayed(future.result())
        # An executor raises what it likes for a job that it lost.
        except Exception as why:  # noqa: BLE001
            failures.append(why)
            _warn(f"the point {place} is lost: {why!r}")
            continue
        _keep(future.result(), posed.out / folder, force=bool(posed.options.get("force")))
        if posed.options.get("progress"):
            news = ", ".join(
                f"{end} at {delta}" for end, delta in ends.items() if delta is not None
            )
            print(f"[{count}/{total}] {place}: {news or 'undecided'}", file=sys.stderr, flush=True)
    if failures and len(failures) == total:
        raise failures[0]
    return received


def _replayed(arrived: files.Files) -> dict[str, Any]:
    """The δ of each end that is there. A proof that the kernel rejects raises an error."""
    ends = dict.fromkeys(ENDS)
    with program.scratch_folder() as scratch:
        files.write(arrived, scratch)
        for end, evidence in ENDS.items():
            if f"{end}/{evidence}" in arrived:
                program.run(
                    ["check", "problem.toml", evidence, "--proof=proof"], folder=scratch / end
                )
                ends[end] = json.loads(arrived[f"{end}/{RESULT}"], parse_float=str)["delta"]
    return ends


def _keep(arrived: files.Files, folder: Path, *, force: bool) -> None:
    """What the folder held is kept under another name, as the program would."""
    if not arrived or saved_in(folder) == arrived:
        return
    if folder.exists() and not force:
        names = (folder.with_name(f"{folder.name}.kept-{it}") for it in itertools.count(1))
        folder.rename(next(name for name in names if not name.exists()))
    files.write(arrived, folder, force=True)
