"""The `[model]` of a linear plant, from matrices as other tools hold them."""

import os
import sys
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from .errors import InputError

MATRICES = "ABCD"
# The program's own limit on states. It keeps a huge sparse matrix from being filled in.
MOST_ROWS = 1000
UNREADABLE = (OSError, ValueError, EOFError, zipfile.BadZipFile)


def matrix(name: str, given: Any) -> Any:
    """A matrix as the file has it, or None if it is empty. Text and formulas stay as they are."""
    if given is None or isinstance(given, str):
        return given
    values = _dense(name, given)
    if values.dtype.kind in "OU":
        return values.tolist()
    if values.dtype.kind not in "biufc" or values.ndim > 2:
        raise InputError(f"`{name}` must be a matrix of numbers")
    for fault, is_bad in [("finite", ~np.isfinite(values)), ("real", values.imag != 0)]:
        if is_bad.any():
            row, column = np.argwhere(is_bad)[0] + 1
            raise InputError(f"`{name}` is not {fault} in row {row}, column {column}")
    values = values.astype(int) if values.dtype.kind == "b" else values.real
    # NumPy writes the shortest decimal that reads back as the same number of its type.
    rows = (" ".join(str(entry) if entry else "0" for entry in row) for row in values)
    return "[" + ";\n ".join(rows) + "]" if values.size else None


def _dense(name: str, given: Any) -> Any:
    if isinstance(given, os.PathLike):
        given = _only_matrix(Path(given))
    if max(getattr(given, "shape", ()), default=0) > MOST_ROWS:
        raise InputError(f"`{name}` has the shape {given.shape}, and the limit is {MOST_ROWS}")
    if hasattr(given, "toarray"):
        given = given.toarray()
    try:
        return np.atleast_2d(np.asarray(given))
    except ValueError as why:
        raise InputError(f"the rows of `{name}` differ in length") from why


def of_system(system: Any) -> tuple[dict[str, Any], float | bool | None]:
    """The matrices and names of a python-control or SciPy system, and its time base.

    That is 0 for continuous time, a sampling time or True for discrete time, and None if unstated.
    """
    # Whoever has such a system has imported its package.
    control, signal = sys.modules.get("control"), sys.modules.get("scipy.signal")
    if control and isinstance(system, control.StateSpace | control.TransferFunction):
        try:
            realised = control.ss(system)
        except (ValueError, NotImplementedError) as why:
            raise InputError(f"the system has no state-space form: {why}") from why
        labels = [realised.state_labels, realised.input_labels, realised.output_labels]
        names = zip(["states", "inputs", "outputs"], labels, strict=True)
        model = {key: each for key, each in names if each}
        time_base = system.dt
    elif signal and isinstance(system, signal.lti | signal.dlti):
        realised, model, time_base = system.to_ss(), {}, system.dt or 0
    else:
        raise TypeError(
            f"expected a StateSpace or a TransferFunction of python-control or SciPy, not {type(system)}"
        )
    return model | {name: getattr(realised, name) for name in MATRICES}, time_base


def of_file(path: Path) -> dict[str, Any]:
    """A, and any of B, C and D, in either case, at the top of the file or in its one struct."""
    variables = _variables(path)
    structs = [it.flat[0] for it in variables.values() if _is_struct(it)]
    scopes = [variables, *(vars(struct) for struct in structs)]
    scopes = [scope for scope in scopes if "A" in scope or "a" in scope]
    if len(scopes) != 1:
        raise InputError(
            f"{path} must hold one matrix `A`, and holds {len(scopes)} among "
            f"{', '.join(variables) or 'nothing'}; of a MATLAB `ss`, save what `ssdata` returns"
        )
    scope = scopes[0]
    # Beside `A`, a small letter is some other variable, unless it is a vector's usual name.
    spellings = {name: [name, name.lower()] for name in "ABC"}
    spellings |= {name: [name if "A" in scope else name.lower()] for name in "DE"}
    found = {
        name: next((scope[key] for key in keys if key in scope), None)
        for name, keys in spellings.items()
    }
    if (mass := found.pop("E")) is not None:
        mass = _dense("E", mass)
        if mass.size and not np.array_equal(mass, np.eye(len(mass))):
            raise InputError(
                f"{path} holds E x' = A x + B u; solve that for x', and give the result"
            )
    return found


def _is_struct(value: Any) -> bool:
    return (
        isinstance(value, np.ndarray) and value.size == 1 and hasattr(value.flat[0], "_fieldnames")
    )


def _only_matrix(path: Path) -> Any:
    variables = _variables(path)
    if len(variables) != 1:
        raise InputError(f"{path} must hold one matrix, and holds {', '.join(variables) or 'none'}")
    return variables.popitem()[1]


def _variables(path: Path) -> dict[str, Any]:
    """The one matrix of `scipy.sparse.save_npz` is called A. Nothing is unpickled."""
    # Importing SciPy takes longer than most verdicts do.
    import scipy.io
    import scipy.sparse

    if path.suffix.lower() not in (".mat", ".npz"):
        raise InputError(f"{path}: expected a .mat or an .npz file")
    try:
        if path.suffix.lower() == ".mat":
            loaded = scipy.io.loadmat(str(path), struct_as_record=False, spmatrix=False)
            return {name: it for name, it in loaded.items() if not name.startswith("__")}
        with np.load(path) as archive:
            if {"format", "shape", "data"} <= set(archive):
                return {"A": scipy.sparse.load_npz(path)}
            return dict(archive)
    except NotImplementedError as why:
        raise InputError(f"{path} is in MATLAB's format 7.3; save it with -v7") from why
    except (*UNREADABLE, scipy.io.matlab.MatReadError) as why:
        raise InputError(f"cannot read {path}: {why}") from why
