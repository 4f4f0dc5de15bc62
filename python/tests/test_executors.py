import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import opacert
import psutil
import pytest
from conftest import METER, assert_brackets, eventually, meter_threshold
from distributed import Client, LocalCluster
from test_problem import controlled, halving_network

LOOPBACK = "127.0.0.1"


class Meddling(ThreadPoolExecutor):
    """Hands each job and what it returned to a function, whose result is passed on."""

    def __init__(self, meddle):
        super().__init__(1)
        self.meddle = meddle

    def submit(self, work, job):
        return super().submit(lambda: self.meddle(job, work(job)))


def statuses(sweep):
    return [point.status for point in sweep.points]


def test_only_the_open_points_are_sent_and_they_carry_their_files():
    sent = []
    Path("problem").mkdir()
    problem = controlled(halving_network()).replace(constants={"edge": 1}, secret="x > edge")
    problem.save("problem/plant.toml")

    def note(job, files):
        sent.append(job.folder)
        assert not any(str(Path.cwd()) in word for word in job.arguments)
        return files

    with Meddling(note) as executor:
        options = {"executor": executor, "out": "out", "precision": 0.5}
        opacert.sweep("problem/plant.toml", {"edge": [1]}, **options)
        sweep = opacert.sweep("problem/plant.toml", {"edge": [1, 0.5, 7]}, **options)
    assert sent == ["points/edge=1", "points/edge=0.5"]
    assert statuses(sweep) == ["narrow", "narrow", "refused"]
    assert sweep.points[1].leaks_at < 1.5 <= sweep.points[1].opaque_at


def test_what_comes_back_is_not_believed():
    first = {}

    def spoil(job, files):
        if not first:
            first.update(files)
            return files
        if job.folder.endswith("0.7"):
            raise OSError("the node went down")
        if job.folder.endswith("0.8"):
            return files | {"../../escaped": b""}
        if job.folder.endswith("0.9"):
            return files | {"opaque/proof": files["opaque/proof"][:-40]}
        return first

    vary = {"smoothing": [0.99, 0.6, 0.7, 0.8, 0.9]}
    with Meddling(spoil) as executor, pytest.warns(opacert.OpacertWarning) as warned:
        sweep = opacert.sweep(METER, vary, executor=executor, out="out")
    assert statuses(sweep) == ["narrow"] + 4 * ["undecided"]
    causes = ["went down", "outside", "proof is refused", "0.6 do not all hold"]
    messages = sorted(str(it.message) for it in warned)
    assert all(cause in it for cause, it in zip(causes, messages, strict=True))
    assert {it.name for it in Path("out/points").iterdir()} == {"smoothing=0.99", "smoothing=0.6"}


def test_a_dask_cluster_that_loses_a_worker_gives_every_point():
    cluster = LocalCluster(
        n_workers=0,
        host=LOOPBACK,
        protocol="tcp://",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
    )
    # With no nanny, a worker that dies stays dead.
    start = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
    start += ["--host", LOOPBACK, "--nthreads=1", "--no-nanny", "--no-dashboard"]
    start += ["--dashboard-address", f"{LOOPBACK}:0"]
    workers, orphans = [], []

    def kill_one_at_work():
        eventually(lambda: any(Path("out/points").glob("*")))
        orphans.extend(eventually(lambda: psutil.Process(workers[0].pid).children()))
        workers[0].kill()

    with cluster, Client(cluster) as client:
        try:
            for folder in ["one", "other"]:
                Path(folder).mkdir()
                workers.append(subprocess.Popen(start, cwd=folder))
            client.wait_for_workers(2, timeout=120)
            processes = [psutil.Process(), *(psutil.Process(it.pid) for it in workers)]
            sockets = [socket for it in processes for socket in it.net_connections()]
            assert {it.laddr.ip for it in sockets if it.status == "LISTEN"} == {LOOPBACK}
            killer = threading.Thread(target=kill_one_at_work)
            killer.start()
            shutil.copy(METER, "meter.toml")
            vary = {"smoothing": (0.7, 0.99, 59)}
            sweep = opacert.sweep("meter.toml", vary, executor=client.get_executor(), out="out")
            killer.join()
            assert orphans and workers[0].wait() == -9 and workers[1].poll() is None
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert len(sweep.points) == 59
    for point in sweep.points:
        assert_brackets(point, meter_threshold(point.values["smoothing"]))
