import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from conftest import eventually

# Its bracket never gets this narrow, so the run would go on for ever.
SCRIPT = """
import sys
from concurrent.futures import ThreadPoolExecutor
import opacert

problem = opacert.Problem(
    constants=dict(k=1), state=dict(x=(0, 1)), dynamics=dict(x="x/2"), output=dict(y="exp(x)"),
    secret="x > k/2",
)
endless = dict(precision="1e-300", timeout=float("inf"))
try:
    {call}
except KeyboardInterrupt:
    print("interrupted", flush=True)
    sys.stdin.read()
"""
CALLS = [
    "opacert.bound(problem, **endless)",
    "opacert.sweep(problem, 'k=0.5:1:6', executor=ThreadPoolExecutor(2), **endless)",
]


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def at_work(python):
    """All of its descendants, once a search has started a plugin's worker."""
    with suppress(psutil.NoSuchProcess):
        for child in python.children():
            if "--replay-only" not in child.cmdline() and child.children():
                return python.children(recursive=True)
    return []


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_no_process_is_left_behind(call, ending):
    script = [sys.executable, "-c", SCRIPT.format(call=call)]
    with subprocess.Popen(script, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:
        try:
            started = eventually(lambda: at_work(psutil.Process(it.pid)))
            it.send_signal(ending)
            if ending == signal.SIGINT:
                assert it.stdout.readline() == "interrupted\n"
                assert not any(map(is_alive, psutil.Process(it.pid).children()))
            eventually(lambda: not any(map(is_alive, started)))
        finally:
            it.kill()
