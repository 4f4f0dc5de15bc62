"""JSON objects whose keys are typed attributes."""

import types
import typing
from collections.abc import Mapping
from fractions import Fraction
from functools import cache
from typing import Any

# A number that the program knows exactly. It is a fraction if its decimals never end.
Exact = float | Fraction


class Record:
    """A subclass annotates its keys. One that the JSON leaves out is None."""

    json: Mapping[str, Any]

    def __init__(self, json: Mapping[str, Any]) -> None:
        self.json = json
        kinds = keys_of(type(self))
        for key in kinds | dict(json):
            setattr(self, key, _as(kinds.get(key), json.get(key)))

    def __getitem__(self, key: str) -> Any:
        if key not in self.json and key not in keys_of(type(self)):
            raise KeyError(key)
        return getattr(self, key)

    def __repr__(self) -> str:
        fields = ", ".join(f"{key}={getattr(self, key)!r}" for key in self.json)
        return f"{type(self).__name__}({fields})"


def keys_of(record: type) -> dict[str, Any]:
    """The type of each of the JSON's keys."""
    return _annotations(record)


@cache
def _annotations(record: Any) -> dict[str, Any]:
    return {key: kind for key, kind in typing.get_type_hints(record).items() if key != "json"}


def _as(kind: Any, value: Any) -> Any:
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if value is None:
        return None
    if origin in (types.UnionType, typing.Union):
        is_fraction = Fraction in parts and isinstance(value, str)
        return Fraction(value) if is_fraction else _as(parts[0], value)
    if origin is list:
        return [_as(parts[0], item) for item in value]
    if origin is dict:
        return {name: _as(parts[1], item) for name, item in value.items()}
    return kind(value) if isinstance(kind, type) and issubclass(kind, Record) else value
