"""Runs the program, and leaves no process behind however the run ends."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .errors import Error, InputError

BAD_INPUT = 2
ANSWERS = (0, 1, 3)
# The program ends within two seconds of a signal, and saves what it has.
PATIENCE_SECONDS = 5

_lock = threading.Lock()
_running: dict["subprocess.Popen[str]", str | None] = {}
_called_off: set[str] = set()


def path() -> Path:
    """The program that the package holds, unless OPACERT_PROGRAM names another."""
    return Path(os.environ.get("OPACERT_PROGRAM") or Path(__file__).parent / "program/bin/opacert")


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder, whose name is kept out of the messages that are raised within."""
    with tempfile.TemporaryDirectory(prefix="opacert-") as folder:
        try:
            yield Path(folder)
        except Error as error:
            error.args = (str(error).replace(folder + os.sep, ""),)
            raise


def run(
    arguments: Sequence[str],
    *,
    folder: Path | None = None,
    progress: bool = False,
    group: str | None = None,
) -> str:
    """The JSON that the program prints when run in that folder. `group` is for `call_off`."""
    with tempfile.TemporaryFile("w+", encoding="utf-8") as printed:
        try:
            process = subprocess.Popen(
                [path(), arguments[0], "--json", *arguments[1:]],
                cwd=folder,
                env={**os.environ, "OPACERT_PARENT": str(os.getpid())},
                stdin=subprocess.DEVNULL,
                stdout=printed,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
        except OSError as why:
            raise Error(f"cannot run {path()}: {why.strerror}") from why
        failure = _follow(process, progress, group)
        printed.seek(0)
        answer = printed.read()
    if process.returncode in ANSWERS and answer:
        return answer
    kind = InputError if process.returncode == BAD_INPUT else Error
    raise kind(failure or f"the program ended with status {process.returncode}")


def _follow(process: "subprocess.Popen[str]", progress: bool, group: str | None) -> str:
    """Waits for the program and its workers, and returns its error, if it printed one."""
    failure: list[str] = []
    try:
        with _lock:
            _running[process] = group
            if group in _called_off:
                process.terminate()
        # The workers hold this pipe too, so it ends only once they have.
        for line in process.stderr or ():
            if failure or line.startswith("error: "):
                failure.append(line)
            elif progress and not line.startswith("warning: "):
                print(line, end="", file=sys.stderr, flush=True)
        process.wait()
    finally:
        try:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            process.kill()
            process.wait()
            with _lock:
                _running.pop(process, None)
    return "".join(failure).removeprefix("error: ").rstrip()


def call_off(group: str) -> None:
    """Ends the runs of that group which this process has started, or is about to."""
    with _lock:
        _called_off.add(group)
        processes = [process for process, its_group in _running.items() if its_group == group]
    for process in processes:
        process.terminate()
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(PATIENCE_SECONDS)
        process.kill()
