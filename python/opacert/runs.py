"""Secret runs and their decoys, as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


@dataclass(frozen=True)
class Trace:
    """One run, with a row for each step. It has one input fewer than it has states."""

    states: Array
    inputs: Array
    outputs: Array
    state_names: list[str]
    input_names: list[str]
    output_names: list[str]

    def __getitem__(self, name: str) -> Array:
        """The values of a state, or else of an input, or else of an output."""
        for names, values in [
            (self.state_names, self.states),
            (self.input_names, self.inputs),
            (self.output_names, self.outputs),
        ]:
            if name in names:
                return values[:, names.index(name)]
        raise KeyError(name)


@dataclass(frozen=True)
class Episode:
    """A secret run and its decoy, if it has any. They illustrate, and prove nothing."""

    secret: Trace
    decoy: Trace | None
    # Between their outputs, at each of the decoy's steps.
    distances: Array
    barrier: Array | None


def episodes(simulated: Mapping[str, Any]) -> list[Episode]:
    """From the JSON of `simulate`."""
    kinds = ["states", "inputs", "outputs"]

    def trace(run: Mapping[str, Any]) -> Trace:
        states, inputs, outputs = (
            np.array(run[kind], dtype=float).reshape(len(run[kind]), len(simulated[kind]))
            for kind in kinds
        )
        return Trace(states, inputs, outputs, *(simulated[kind] for kind in kinds))

    return [
        Episode(
            secret=trace(run["secret"]),
            decoy=None if run["decoy"] is None else trace(run["decoy"]),
            distances=np.array(run["distances"], dtype=float),
            barrier=None if run["barrier"] is None else np.array(run["barrier"], dtype=float),
        )
        for run in simulated["runs"]
    ]
