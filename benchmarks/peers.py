"""Times one outside solver on some exported files, on one thread.

Usage: peers.py SOLVER default|lean CPU_SECONDS FILE...

Prints the wall and the CPU time, imports left out, or is killed when the CPU time is up. A MILP
solver is told that only the sign of the minimum matters. `lean` turns off cuts and heuristics.
"""

import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from measure import children_cpu

CUTOFF = 1e-6
# Takes a file and the CPU time that is left, and says whether the solver got to an end.
Solve = Callable[[str, float], bool]


def gurobi(lean: bool) -> Solve:
    import gurobipy

    settings = {"OutputFlag": 0, "Threads": 1, "Cutoff": CUTOFF}
    environment = gurobipy.Env(params=settings | ({"Cuts": 0, "Heuristics": 0} if lean else {}))

    def solve(file: str, _: float) -> bool:
        model, codes = gurobipy.read(file, environment), gurobipy.GRB
        model.optimize()
        return model.Status in (codes.OPTIMAL, codes.CUTOFF, codes.INFEASIBLE, codes.INF_OR_UNBD)

    return solve


def highs(lean: bool) -> Solve:
    import highspy

    settings: dict[str, float] = {"output_flag": False, "threads": 1, "objective_bound": CUTOFF}
    if lean:
        heuristics = ["feasibility_jump", "rens", "rins", "root_reduced_cost"]
        settings |= {f"mip_heuristic_run_{name}": False for name in heuristics}
        settings |= {"mip_allow_restart": False, "mip_detect_symmetry": False}

    def solve(file: str, _: float) -> bool:
        model, codes = highspy.Highs(), highspy.HighsModelStatus
        for option, value in settings.items():
            model.setOptionValue(option, value)
        model.readModel(file)
        model.run()
        return model.getModelStatus() in (codes.kOptimal, codes.kInfeasible, codes.kObjectiveBound)

    return solve


def scip(lean: bool) -> Solve:
    import pyscipopt

    def solve(file: str, _: float) -> bool:
        model = pyscipopt.Model()
        model.hideOutput()
        model.readProblem(file)
        model.setObjlimit(CUTOFF)
        if lean:
            model.setSeparating(pyscipopt.SCIP_PARAMSETTING.OFF)
            model.setHeuristics(pyscipopt.SCIP_PARAMSETTING.OFF)
            model.setPresolve(pyscipopt.SCIP_PARAMSETTING.FAST)
        model.optimize()
        return model.getStatus() in ("optimal", "infeasible")

    return solve


def output_of(command: list[str], seconds: float) -> str:
    def limit() -> None:
        signal.setitimer(signal.ITIMER_PROF, seconds)

    done = subprocess.run(command, check=False, capture_output=True, text=True, preexec_fn=limit)
    return done.stdout


def cbc(lean: bool) -> Solve:
    settings = ["cutoff", str(CUTOFF)] + (["cuts", "off", "heuristics", "off"] if lean else [])

    def solve(file: str, seconds: float) -> bool:
        output = output_of(["cbc", file, *settings, "solve"], seconds)
        return "Total time" in output and ("Optimal" in output or "infeasible" in output)

    return solve


def z3(_: bool) -> Solve:
    program = str(Path(sys.executable).with_name("z3"))
    return lambda file, seconds: output_of([program, file], seconds).strip() == "unsat"


SOLVERS = {"Gurobi": gurobi, "SCIP": scip, "CBC": cbc, "HiGHS": highs, "z3": z3}


def cpu() -> float:
    return time.process_time() + children_cpu()


def main() -> None:
    name, setting, seconds, *files = sys.argv[1:]
    solve = SOLVERS[name](setting == "lean")
    signal.setitimer(signal.ITIMER_PROF, float(seconds))
    start, cpu_start = time.perf_counter(), cpu()
    left = (max(float(seconds) - (cpu() - cpu_start), 1e-3) for _ in files)
    finished = all(map(solve, files, left))
    print(time.perf_counter() - start, cpu() - cpu_start, finished)


if __name__ == "__main__":
    main()
