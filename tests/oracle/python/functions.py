"""Checks values and domains of formulas at points against mpmath, or exactly where they jump.

Reads a JSON list of cases from the file that is named, and prints each fault and then a count.
"""

import json
import math
import sys
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from enclosures import NOISE, number
from mpmath import mp, mpf

TABLE = [(-1, 2), (Fraction(1, 4), -3), (1, Fraction(1, 2)), (4, 1)]


def looked_up(x):
    for (a, first), (b, second) in pairwise(TABLE):
        if a <= x <= b:
            return first + (second - first) * (x - a) / (b - a)
    return None


def truth(formula, x, y):
    """None where it is undefined."""
    a, b = number(x), number(y)
    match formula.split("(")[0].replace("arc", "a"):
        case "asin" | "acos" as name:
            return getattr(mp, name)(a) if abs(x) <= 1 else None
        case "atan" | "sinh" | "cosh" | "sign" | "sigmoid" as name:
            return getattr(mp, name)(a)
        case "atan2":
            return mp.atan2(b, a)
        case "hypot":
            return mp.hypot(a, b)
        case "floor" | "ceil" as name:
            return getattr(math, name)(x)
        case "mod":
            return x % y if y else None
        case "interp1":
            return looked_up(x)
        case "interp":
            return looked_up(Fraction(min(max(x, -1), 4)))
    raise ValueError(formula)


def fault(case):
    value = truth(case["formula"], *map(Fraction, case["point"]))
    if case["defined"] != (value is not None):
        return f"its being defined is given as {case['defined']}"
    if value is None:
        return case["bounds"] and "it is enclosed where it is undefined"
    value = number(value) if isinstance(value, Fraction) else value
    (lower, upper), size = map(number, case["bounds"]), max(1, abs(value))
    if not lower - size * NOISE <= value <= upper + size * NOISE:
        return f"it is {mp.nstr(value, 30)}"
    return upper - lower > size * mpf(2) ** -70 and "the enclosure is too wide"


def main():
    cases = json.loads(Path(sys.argv[1]).read_text())
    for case in cases:
        if found := fault(case):
            print(f"{case['formula']} at {case['point']}: {found}")
    print(f"checked {len(cases)}")


if __name__ == "__main__":
    main()
