"""A plant's networks, as the ONNX files that the program reads."""

import copy
import os
import sys
from pathlib import Path
from typing import Any

from . import files, program
from .errors import InputError


def attach(name: str, network: Any) -> tuple[Any, dict[str, bytes]]:
    """What stands for it under `[networks]`, and the files that this names.

    It is a path, an ONNX model or its bytes, a `torch.nn.Module`, or a list of layers. A module whose
    first layer is not `Linear` comes in a pair with the number of its inputs.
    """
    if isinstance(network, str | os.PathLike):
        try:
            return Path(network).name, files.read_with_weights(Path(network))
        except OSError as why:
            raise InputError(f"cannot read the network `{name}`: {why}") from why
    module, inputs = (
        network if isinstance(network, tuple) and len(network) == 2 else (network, None)
    )
    # Whoever has a module has imported torch.
    if (torch := sys.modules.get("torch")) and isinstance(module, torch.nn.Module):
        network = _exported(torch, name, module, inputs)
    elif hasattr(network, "SerializeToString"):
        network = network.SerializeToString()
    if isinstance(network, bytes):
        return f"{name}.onnx", {f"{name}.onnx": network}
    return network, {}


def _exported(torch: Any, name: str, module: Any, inputs: int | None) -> bytes:
    first = next((it for it in module.modules() if isinstance(it, torch.nn.Linear)), None)
    if inputs is None and first is None:
        raise InputError(f"the network `{name}` has no Linear layer; give it as (module, inputs)")
    # As it is deployed, and without changing the caller's own.
    module = copy.deepcopy(module).cpu().eval()
    weights = next(module.parameters(), torch.zeros(0))
    example = torch.zeros(1, inputs or getattr(first, "in_features", 0), dtype=weights.dtype)
    with program.scratch_folder() as scratch:
        file = scratch / "network.onnx"
        torch.onnx.export(module, (example,), file, external_data=False, verbose=False)
        return file.read_bytes()
