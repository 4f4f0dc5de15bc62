"""Runs a program, and measures it together with every process that it starts."""

import contextlib
import ctypes
import math
import os
import resource
import signal
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
SAMPLING_INTERVAL = 0.1
PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
TICKS_PER_SECOND = os.sysconf("SC_CLK_TCK")


@dataclass(frozen=True)
class Timing:
    """In seconds and MiB. The times of work that is not finished are lower bounds."""

    wall: float
    cpu: float
    finished: bool = True
    memory: float = 0

    def __add__(self, other: "Timing") -> "Timing":
        finished, memory = self.finished and other.finished, max(self.memory, other.memory)
        return Timing(self.wall + other.wall, self.cpu + other.cpu, finished, memory)


@dataclass(frozen=True)
class Run:
    timing: Timing
    # The exit code, or minus the signal that ended it.
    status: int
    output: str
    log: str

    def checked(self, what: str) -> str:
        """The output of a program that may not fail."""
        if self.status != 0:
            sys.exit(f"{what} failed with status {self.status}:\n{self.log}")
        return self.output


def children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def descendants_usage() -> tuple[float, float]:
    """The CPU seconds so far and the resident MiB of all the processes below this one."""
    children: dict[int, list[tuple[int, int, int]]] = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            # The fields of proc_pid_stat(5) from the third on. The ticks include reaped children's.
            fields = Path("/proc", pid, "stat").read_bytes().rpartition(b")")[2].split()
            parent, ticks, pages = int(fields[1]), sum(map(int, fields[11:15])), int(fields[21])
            children.setdefault(parent, []).append((int(pid), ticks, pages))
    family = children.pop(os.getpid(), [])
    for member, _, _ in family:
        family.extend(children.pop(member, []))
    seconds = sum(ticks for _, ticks, _ in family) / TICKS_PER_SECOND
    return seconds, sum(pages for _, _, pages in family) * PAGE_BYTES / 2**20


def run(command: Sequence[object], seconds: float, cpu_seconds: float = math.inf) -> Run:
    """Sends SIGTERM after `cpu_seconds`, and SIGKILL after `seconds` by the wall clock.

    Its timing is finished if it exits with 0. The calling process may have no other children.
    """
    # Workers that outlive the program become our children, so that their CPU time is counted.
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ended, samples = threading.Event(), [0.0]

    def watch(pid: int) -> None:
        was_asked = False
        while not ended.wait(SAMPLING_INTERVAL):
            used, memory = descendants_usage()
            samples.append(memory)
            with contextlib.suppress(ProcessLookupError):
                if time.perf_counter() - start > seconds:
                    os.kill(pid, signal.SIGKILL)
                elif used > cpu_seconds and not was_asked:
                    was_asked = True
                    os.kill(pid, signal.SIGTERM)

    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as log:
        cpu, start = children_cpu(), time.perf_counter()
        child = subprocess.Popen(list(map(str, command)), stdout=output, stderr=log)
        threading.Thread(target=watch, args=[child.pid], daemon=True).start()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        wall = time.perf_counter() - start
        ended.set()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        output.seek(0)
        log.seek(0)
        memory = max(*samples, usage.ru_maxrss / 1024)
        timing = Timing(wall, children_cpu() - cpu, child.returncode == 0, memory)
        return Run(timing, child.returncode, output.read(), log.read())


def median(measure: Callable[[int], Timing], count: int) -> Timing:
    """Over seeds from 0. Unfinished runs count as the slowest, and most of them settle it."""
    timings: list[Timing] = []
    while len(timings) < count and sum(not it.finished for it in timings) <= count // 2:
        timings.append(measure(len(timings)))
    in_order = sorted(timings, key=lambda it: (not it.finished, it.wall))
    middle = in_order[min(count // 2, len(timings) - 1)]
    cpu = sorted((not it.finished, it.cpu) for it in timings)[in_order.index(middle)][1]
    return replace(middle, cpu=cpu, memory=max(it.memory for it in timings))


def geometric_mean(timings: Iterable[Timing]) -> Timing:
    every = list(timings)
    wall, cpu = map(statistics.geometric_mean, zip(*((it.wall, it.cpu) for it in every)))
    return Timing(wall, cpu, all(it.finished for it in every), max(it.memory for it in every))


def hardware() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    models = (line.split(":")[1].strip() for line in lines if line.startswith("model name"))
    memory = os.sysconf("SC_PHYS_PAGES") * PAGE_BYTES / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{next(models, os.uname().machine)}, {cores} cores, {memory:.0f} GiB"
