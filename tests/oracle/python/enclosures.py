"""Checks enclosures of functions and their first two derivatives against mpmath.

Reads a JSON list of cases from the file that is named, and prints each fault and then a count.
"""

import json
import sys
from fractions import Fraction
from pathlib import Path

from mpmath import mp, mpf

sys.set_int_max_str_digits(0)
mp.prec = 1500
# mpmath's own rounding, far below that of any enclosure.
NOISE = mpf(2) ** -1400


def number(text):
    value = Fraction(text)
    return mpf(value.numerator) / value.denominator


def derivatives(function, x):
    """The value, the slope and the curvature; None where one does not exist."""
    match function:
        case "exp":
            return [mp.exp(x)] * 3
        case "ln":
            return [mp.ln(x), 1 / x, -1 / x**2]
        case "sin":
            return [mp.sin(x), mp.cos(x), -mp.sin(x)]
        case "cos":
            return [mp.cos(x), -mp.sin(x), -mp.cos(x)]
        case "tan":
            return [mp.tan(x), mp.sec(x) ** 2, 2 * mp.sin(x) * mp.sec(x) ** 3]
        case "tanh":
            return [mp.tanh(x), mp.sech(x) ** 2, -2 * mp.sinh(x) * mp.sech(x) ** 3]
        case "atan":
            return [mp.atan(x), 1 / (1 + x**2), -2 * x / (1 + x**2) ** 2]
    n = number(function.removeprefix("^"))
    factors = enumerate([1, n, n * (n - 1)])
    return [
        None if x == 0 and n < order else factor * x ** (n - order) for order, factor in factors
    ]


def is_defined(function, low, high):
    if function == "tan":
        return mp.floor(low / mp.pi - 0.5) == mp.floor(high / mp.pi - 0.5)
    if not function.startswith("^"):
        return function != "ln" or low > 0
    n = Fraction(function[1:])
    return (n.denominator == 1 or low >= 0) and (n >= 0 or not low <= 0 <= high)


def probes(low, high):
    """The ends, some points between, and every kind of point at which a derivative turns."""
    quarter = mp.pi / 2
    turns = [(mp.ceil(low / quarter) + index) * quarter for index in range(4)]
    root = mp.sqrt(mpf(1) / 3)
    turns += [mpf(0), root, -root, mp.atanh(root), -mp.atanh(root)]
    between = [low + (high - low) * share / 3 for share in [1, 2]]
    return {low, high, *between, *(turn for turn in turns if low < turn < high)}


def faults(case):
    function, (low, high) = case["function"], map(number, case["span"])
    if not is_defined(function, low, high):
        yield "it is enclosed where it is undefined"
        return
    bounds = [[end and number(end) for end in pair] for pair in case["bounds"]]
    for x in probes(low, high):
        pairs = zip(derivatives(function, x), bounds, strict=True)
        for order, (value, (lower, upper)) in enumerate(pairs):
            if value is None:
                continue
            slack = abs(value) * NOISE
            if (lower is not None and value + slack < lower) or (
                upper is not None and value - slack > upper
            ):
                yield f"derivative {order} is {mp.nstr(value, 30)} at {mp.nstr(x, 30)}"
    lower, upper = bounds[0]
    # Near a pole, tan magnifies the rounding of its argument.
    size = max(1, abs(upper)) ** (2 if function == "tan" else 1)
    if low == high and upper - lower > size * mpf(2) ** (16 - case["precision"]):
        yield "the enclosure of a point is too wide"


def main():
    cases = json.loads(Path(sys.argv[1]).read_text())
    for case in cases:
        for fault in faults(case):
            print(f"{case['function']} on {case['span']} at {case['precision']} bits: {fault}")
    print(f"checked {len(cases)}")


if __name__ == "__main__":
    main()
