"""A problem that is built in Python. The program alone judges whether it is well formed."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from html import escape
from pathlib import Path
from typing import Any, Literal, Self, TypedDict, Unpack

import numpy as np
import tomlkit

from . import files, linear, networks
from .errors import InputError
from .options import File, Number

Time = Literal["discrete", "continuous"]
# `(low, high)`, or a mode as `{"values": [0, 1]}`.
Bounds = Iterable[Number] | Mapping[str, Iterable[Number]]

SETS = ("initial", "secret", "non_secret", "window")
TABLES = (
    "constants",
    "model",
    "state",
    "input",
    "definitions",
    "dynamics",
    "output",
    "sets",
    "networks",
)


class Keys(TypedDict, total=False):
    """The keys and tables of a problem file. Four of the sets may also stand by themselves."""

    delta: Number | Mapping[str, Number] | None
    norm: Literal["euclidean", "max"] | None
    observed_inputs: Sequence[str] | None
    notion: Literal["initial-state", "current-state", "infinite-step", "k-step"] | None
    look_back: int | None
    horizon: int | None
    model_note: str | None
    constants: Mapping[str, Number] | None
    model: Mapping[str, Any] | None
    state: Mapping[str, Bounds] | None
    input: Mapping[str, Bounds] | None
    definitions: Mapping[str, Number] | None
    dynamics: Mapping[str, Number] | None
    output: Mapping[str, str] | None
    sets: Mapping[str, str] | None
    networks: Mapping[str, Any] | None
    initial: str | None
    secret: str | None
    non_secret: str | None
    window: str | None


class LinearKeys(Keys, total=False):
    """With names in place of x1, u1, y1 and so on."""

    states: Sequence[str]
    inputs: Sequence[str]
    outputs: Sequence[str]


class Problem:
    """A system, a secret and a precision, under the keys of a problem file.

    It copies what it is given, networks too, so later changes to those do not reach it.
    """

    def __init__(self, **keys: Unpack[Keys]) -> None:
        self._tree: dict[str, Any] = {}
        self._networks: dict[str, bytes] = {}
        self._update(dict(keys))

    @classmethod
    def from_matrices(
        cls,
        A: Any,
        B: Any = None,
        C: Any = None,
        D: Any = None,
        *,
        time: Time,
        dt: Number | None = None,
        **keys: Unpack[LinearKeys],
    ) -> Self:
        """x⁺ = A x + B u, or its derivative sampled every `dt`, with the output y = C x.

        A matrix is dense or sparse, or the `Path` of a file that holds only it. An entry may be a
        formula of the constants, as text.
        """
        rest: dict[str, Any] = dict(keys)
        model = {"plugin": "linear", "time": time, "dt": dt}
        model |= {key: rest.pop(key, None) for key in ["states", "inputs", "outputs"]}
        given = zip(linear.MATRICES, [A, B, C, D], strict=True)
        model |= {name: linear.matrix(name, matrix) for name, matrix in given}
        return cls(model=model | dict(rest.pop("model", None) or {}), **rest)

    @classmethod
    def from_system(
        cls, system: Any, *, dt: Number | None = None, **keys: Unpack[LinearKeys]
    ) -> Self:
        """A `StateSpace` or a `TransferFunction`, of python-control or of SciPy.

        A continuous one is sampled every `dt`. A transfer function has the states that its own
        package gives it. If `output` is given, it takes the place of the system's outputs.
        """
        model, time_base = linear.of_system(system)
        if time_base is None:
            raise InputError("the system has dt=None; give it 0 if it is continuous, or else True")
        if time_base == 0 and dt is None:
            raise InputError("the system is continuous, so give the observer's sampling time as dt")
        if time_base != 0 and dt is not None and (time_base is True or dt != time_base):
            raise InputError(f"the system is discrete already, with dt={time_base}; leave dt out")
        model |= {"time": "discrete"} if time_base else {"time": "continuous", "dt": dt}
        return cls._of_model(model, keys)

    @classmethod
    def from_file(
        cls, path: File, *, time: Time, dt: Number | None = None, **keys: Unpack[LinearKeys]
    ) -> Self:
        """The matrices A, B, C and D of a `.mat` or an `.npz` file. `output` replaces C and D."""
        return cls._of_model(linear.of_file(Path(path)) | {"time": time, "dt": dt}, keys)

    @classmethod
    def _of_model(cls, model: dict[str, Any], keys: Mapping[str, Any]) -> Self:
        replaced = ("C", "D", "outputs") if keys.get("output") else ()
        kept = {key: value for key, value in model.items() if key not in replaced}
        return cls.from_matrices(**(kept | dict(keys)))

    def replace(self, **keys: Unpack[Keys]) -> Self:
        """A copy with other settings, and with these entries put into its tables. None removes."""
        other = type(self)()
        other._tree, other._networks = dict(self._tree), dict(self._networks)
        other._update(dict(keys))
        return other

    def _update(self, keys: dict[str, Any]) -> None:
        if unknown := keys.keys() - Keys.__optional_keys__:
            known = ", ".join(Keys.__annotations__)
            raise TypeError(f"unexpected keyword `{min(unknown)}`; a problem has {known}")
        for key in TABLES:
            if not isinstance(keys.get(key), Mapping | None):
                raise InputError(f"`{key}` must be a dict of names and values")
        if alone := {key: keys.pop(key) for key in SETS if key in keys}:
            sets = dict(keys.get("sets") or {})
            if twice := alone.keys() & sets.keys():
                raise InputError(f"the set `{min(twice)}` is given twice")
            keys["sets"] = sets | alone
        if keys.get("networks"):
            keys["networks"] = {
                name: self._attach(name, it) for name, it in keys["networks"].items()
            }
        for key, value in keys.items():
            if key in TABLES and value is not None:
                value = {**self._tree.get(key, {}), **value}
            self._tree[key] = value
        self._tree = _plain(self._tree, "")

    def _attach(self, name: str, network: Any) -> Any:
        entry, attached = networks.attach(name, network)
        others = [it for key, it in self._tree.get("networks", {}).items() if key != name]
        if entry in others and any(self._networks.get(it) != attached[it] for it in attached):
            raise InputError(f"two different networks have the file name {entry}")
        self._networks |= attached
        self._tree["networks"] = {**self._tree.get("networks", {}), name: entry}
        return entry

    def to_toml(self) -> str:
        """The text that the program reads."""
        document = tomlkit.document()
        for key, value in self._tree.items():
            if key not in TABLES:
                document[key] = _inline(value)
        for key in TABLES:
            if self._tree.get(key):
                table = document[key] = tomlkit.table()
                for name, value in self._tree[key].items():
                    table[name] = _inline(value)
        return document.as_string()

    def save(self, path: File, *, force: bool = False) -> None:
        """Writes the problem file, with its networks beside it."""
        written = {**self._networks, Path(path).name: self.to_toml().encode()}
        files.write(written, Path(path).parent, force=force)

    def __repr__(self) -> str:
        return self.to_toml()

    def _repr_html_(self) -> str:
        return f"<pre>{escape(self.to_toml())}</pre>"


def _plain(value: Any, where: str) -> Any:
    """A copy in TOML's own types, in which no number has lost a digit."""
    if isinstance(value, np.floating):
        # Its own shortest decimal: a 32-bit 0.1 is 0.1.
        return float(str(value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Fraction | Decimal):
        return str(value)
    if isinstance(value, Mapping):
        given = {str(key): item for key, item in value.items() if item is not None}
        return {key: _plain(item, f"{where}.{key}".lstrip(".")) for key, item in given.items()}
    if isinstance(value, np.ndarray):
        # A row of NumPy's `matrix` would be a matrix again.
        array = np.asarray(value)
        return [_plain(item, where) for item in array] if array.ndim else _plain(array[()], where)
    if isinstance(value, list | tuple | range):
        return [_plain(item, where) for item in value]
    raise InputError(f"`{where}` holds {value!r}, which is no number, formula, list or dict")


def _inline(value: Any) -> Any:
    """Within a table, everything stays on its key's line, and so in its order."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return tomlkit.string(value, multiline=True) if "\n" in str(value) else value
