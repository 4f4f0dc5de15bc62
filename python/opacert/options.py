"""Keywords as the program's options."""

import os
from collections.abc import Iterable, Mapping
from decimal import Decimal
from fractions import Fraction
from typing import Literal, TypedDict

# A float means its shortest decimal, so 0.1 is one tenth. Text may be a quotient, as in "1/3".
Number = float | Fraction | Decimal | str
File = str | os.PathLike[str]
# By name, or as typed after --vary.
Vary = Mapping[str, str | Iterable[Number]] | str | Iterable[str]


class Options(TypedDict, total=False):
    """Those of every command. `progress` shows the program's progress on standard error."""

    delta: Number | Mapping[str, Number] | None
    set: Mapping[str, Number] | None
    out: File | None
    timeout: float | None
    threads: int | None
    seed: int | None
    solver: str | Iterable[str] | None
    learner: str | Iterable[str] | None
    pwl: str | None
    assurance: Literal["exact", "solvers"] | None
    config: File | None
    plugin_dir: File | Iterable[File] | None
    force: bool
    progress: bool


def require_known(options: Mapping[str, object]) -> None:
    if unknown := options.keys() - Options.__optional_keys__:
        known = ", ".join(sorted(Options.__optional_keys__))
        raise TypeError(f"unexpected keyword `{min(unknown)}`; the common options are {known}")


def flags(options: Mapping[str, object]) -> list[str]:
    """Each flag is one word with its value, so that no value is taken for a flag."""
    words = []
    for key, value in options.items():
        flag = "--" + key.replace("_", "-")
        if value is None or isinstance(value, bool):
            words += [flag] if value else []
        elif isinstance(value, os.PathLike):
            words.append(f"{flag}={os.fspath(value)}")
        elif isinstance(value, Mapping):
            pairs = ",".join(f"{name}={number!s}" for name, number in value.items())
            words += [f"{flag}={pairs}"] if pairs else []
        elif isinstance(value, Iterable) and not isinstance(value, str):
            words += [word for item in value for word in flags({key: item})]
        else:
            words.append(f"{flag}={value!s}")
    return words


def varied(vary: Vary, *, may_list: bool) -> list[str]:
    """What follows each --vary. Where values may be listed, only a tuple is a range."""
    if not isinstance(vary, Mapping):
        return [vary] if isinstance(vary, str) else list(vary)

    def written(values: str | Iterable[Number]) -> str:
        if isinstance(values, str):
            return values
        separator = "," if may_list and not isinstance(values, tuple) else ":"
        return separator.join(map(str, values))

    return [f"{name}={written(values)}" for name, values in vary.items()]
