"""Proves or refutes approximate opacity of control systems.

Each function runs the command of its name, on a problem file or a `Problem`:

    opacert.verify("plant.toml", delta=0.5).verdict
"""

from .commands import bound, check, repair, sweep, verify
from .errors import Error, InputError, OpacertWarning
from .problem import Problem
from .results import Bracket, Check, Point, Ranking, Repair, Sweep, Verification
from .runs import Episode, Trace

__all__ = [
    "Bracket",
    "Check",
    "Episode",
    "Error",
    "InputError",
    "OpacertWarning",
    "Point",
    "Problem",
    "Ranking",
    "Repair",
    "Sweep",
    "Trace",
    "Verification",
    "bound",
    "check",
    "repair",
    "sweep",
    "verify",
]
