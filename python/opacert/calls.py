"""One run of a command on a problem, with the files that it saved."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import program
from .options import File, flags, require_known
from .problem import Problem

RESULT = "result.json"


@dataclass(frozen=True)
class Answer:
    # The JSON, in which exact numbers still have all their digits.
    text: str
    contents: dict[str, bytes]


@dataclass(frozen=True)
class Posed:
    """A problem that lies on disk, the options, and a folder that lasts as long as this does."""

    problem: Path
    options: Mapping[str, Any]
    scratch: Path

    @property
    def out(self) -> Path:
        return Path(self.options.get("out") or self.scratch / "out")

    def run(self, command: str, *paths: File, **own: object) -> Answer:
        """`own` has the command's own options, and any that replace the common ones."""
        options = {**self.options, "out": self.out, **own}
        progress = bool(options.pop("progress", False))
        positional: Sequence[str] = [os.fspath(path) for path in [self.problem, *paths]]
        text = program.run([command, *flags(options), "--", *positional], progress=progress)
        out = Path(options["out"])
        return Answer(text, saved_in(out) if json.loads(text).get("files") is not None else {})


@contextmanager
def posed(problem: File | Problem, options: Mapping[str, Any]) -> Iterator[Posed]:
    require_known(options)
    with program.scratch_folder() as scratch:
        if isinstance(problem, Problem):
            problem.save(scratch / "problem.toml")
            problem = scratch / "problem.toml"
        yield Posed(Path(problem), options, scratch)


def saved_in(folder: Path) -> dict[str, bytes]:
    """The files of the run that an output folder holds, if it holds one whole."""
    try:
        names = [*json.loads((folder / RESULT).read_bytes())["files"], RESULT]
        paths = {name: (folder / name).resolve() for name in names}
        inside = folder.resolve()
        return {name: it.read_bytes() for name, it in paths.items() if it.is_relative_to(inside)}
    except (OSError, ValueError, KeyError, TypeError):
        return {}
