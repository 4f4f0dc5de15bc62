"""Reads formulas into z3 terms, by way of Python's own parser."""

import ast
import functools
import operator
import re
from fractions import Fraction

import z3

OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.USub: operator.neg,
    ast.Not: z3.Not,
    ast.And: z3.And,
    ast.Or: z3.Or,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}


def real(number):
    return z3.RealVal(Fraction(str(number)))


def largest(*parts):
    return functools.reduce(lambda a, b: z3.If(a >= b, a, b), parts)


def smallest(*parts):
    return functools.reduce(lambda a, b: z3.If(a <= b, a, b), parts)


FUNCTIONS = {
    "max": largest,
    "min": smallest,
    "abs": lambda a: largest(a, -a),
    "relu": lambda a: largest(a, real(0)),
    "clamp": lambda a, low, high: smallest(largest(a, low), high),
    "ite": z3.If,
}


def network(layers):
    """The first output of a network, as a function."""

    def call(*values):
        for index, layer in enumerate(layers):
            if index > 0:
                values = [FUNCTIONS["relu"](value) for value in values]
            values = [
                z3.Sum([real(w) * value for w, value in zip(row, values, strict=True)]) + real(bias)
                for row, bias in zip(layer["weights"], layer["bias"], strict=True)
            ]
        return values[0]

    return call


def read(text, names):
    """`names` maps variables to terms, and networks to functions."""
    source = re.sub(r"\bif\(", "ite(", str(text))

    def term(node):
        match node:
            case ast.Constant():
                return real(source[node.col_offset : node.end_col_offset])
            case ast.Name(id=name):
                return names[name]
            case ast.UnaryOp(op=op, operand=operand):
                return OPERATORS[type(op)](term(operand))
            case ast.BinOp(left=left, op=op, right=right):
                return OPERATORS[type(op)](term(left), term(right))
            case ast.BoolOp(op=op, values=values):
                return OPERATORS[type(op)](*map(term, values))
            case ast.Compare(left=left, ops=ops, comparators=others):
                sides = [term(side) for side in [left, *others]]
                links = zip(ops, sides, sides[1:], strict=False)
                return z3.And([OPERATORS[type(op)](a, b) for op, a, b in links])
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return (FUNCTIONS | names)[name](*map(term, arguments))
        raise ValueError(f"cannot read {text}")

    return term(ast.parse(source, mode="eval").body)
