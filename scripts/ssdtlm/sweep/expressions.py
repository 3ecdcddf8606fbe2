"""Constraints, derived values and targets: Python's arithmetic, with units and dotted names."""

import ast
import copy
import difflib
import math
import operator
import re
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial
from itertools import pairwise
from typing import Any

from simpleeval import SimpleEval

from ssdtlm.errors import InputError
from ssdtlm.sweep.quantities import NUMBER, UNIT, magnitude

LONGEST_EXPRESSION = 500
LARGEST_POWER_BITS = 4096

TOKEN = re.compile(
    rf"""(?P<text>'[^']*'|"[^"]*")"""
    rf"|(?P<name>[^\W\d]\w*(?:\.\w+)*)"
    rf"|(?P<number>{NUMBER}(?: *(?:{UNIT}))?)(?![\w.])"
)
STAND_IN = re.compile(r"_\d+")
KEYWORDS = ("and", "or", "not", "if", "else", "in")
TRUTH = {"true": True, "false": False}


def power(base: Fraction, exponent: Fraction) -> Fraction:
    if abs(exponent) * max(base.numerator, base.denominator).bit_length() > LARGEST_POWER_BITS:
        raise ValueError("the power is too large")
    return Fraction(base**exponent)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": min,
    "max": max,
    "abs": abs,
    "round": round,
    "ceil": math.ceil,
    "floor": math.floor,
    "log2": math.log2,
    "sqrt": math.sqrt,
}
ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: power,
    ast.USub: operator.neg,
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, items: item in items,
    ast.NotIn: lambda item, items: item not in items,
}
ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
ALLOWED = (
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.Name, ast.Tuple),
    *(ast.Load, ast.And, ast.Or, ast.Not, *ARITHMETIC, *COMPARISONS),
)

Lookup = Callable[[str], Any]


class NoValueError(Exception):
    """A name stands for a figure that this point does not have."""


def suggestion(name: str, known: Iterable[str]) -> str:
    nearest = difflib.get_close_matches(name, list(known), n=1, cutoff=0.5)
    return f"; did you mean '{nearest[0]}'?" if nearest else ""


def calculate(function: Callable[..., Any], *operands: Any) -> Fraction:
    for operand in operands:
        if not isinstance(operand, Fraction | bool):
            raise TypeError(f"'{operand}' is not a number")
    return Fraction(function(*map(Fraction, operands)))


def compare(comparison: type, left: Any, right: Any) -> bool:
    if comparison in ORDERINGS:
        left, right = (math.inf if side == "unlimited" else side for side in (left, right))
        for side in (left, right):
            if isinstance(side, str | tuple):
                raise TypeError(f"'{side}' is not a number")
    return bool(COMPARISONS[comparison](left, right))


OPERATORS = {
    ast.Not: operator.not_,
    **{kind: partial(calculate, function) for kind, function in ARITHMETIC.items()},
    **{kind: partial(compare, kind) for kind in COMPARISONS},
}
CALLS = {name: partial(calculate, function) for name, function in FUNCTIONS.items()}


class Expression:
    """simpleeval evaluates it, in exact fractions, so a study file runs no code."""

    def __init__(self, text: str) -> None:
        self.text = text
        self._words: dict[str, str] = {}  # By their stand-ins, like the next two.
        self._names: dict[str, str] = {}
        self._constants: dict[str, Any] = {}
        if len(text) > LONGEST_EXPRESSION:
            raise InputError(f"an expression may have at most {LONGEST_EXPRESSION} characters")
        try:
            self._tree = ast.parse(TOKEN.sub(self._stand_in, text).strip(), mode="eval").body
        except (SyntaxError, ValueError, MemoryError, RecursionError):
            hint = "; a comparison is ==" if re.search("[^=<>!]=[^=]", text) else ""
            raise InputError(f"'{text}' is not an expression{hint}") from None
        nodes = list(ast.walk(self._tree))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        functions = [node for node in nodes if isinstance(node, ast.Name) and node.id in FUNCTIONS]
        if not all(isinstance(node, ALLOWED) for node in nodes) or set(called) != set(functions):
            raise InputError(
                f"'{text}' may hold arithmetic, comparisons, {', '.join(KEYWORDS)}, "
                f"and calls of {', '.join(FUNCTIONS)}"
            )
        self._evaluator = SimpleEval(OPERATORS, CALLS)
        either = self._evaluator.nodes[ast.BoolOp]
        self._evaluator.nodes |= {
            ast.BoolOp: lambda node: bool(either(node)),  # A truth value, and not an operand.
            ast.Tuple: lambda node: tuple(map(self._evaluate, node.elts)),
        }

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self._names.values()))

    @property
    def as_operand_of_and(self) -> str:
        match self._tree:
            case ast.BoolOp(op=ast.Or()):
                return f"({self.text})"
        return self.text

    def value(self, lookup: Lookup) -> Any:
        """A Fraction, a truth value or a text; None if a name has no value."""
        self._evaluator.nodes[ast.Name] = lambda node: self._named(node.id, lookup)
        try:
            return self._evaluate(self._tree)
        except NoValueError:
            return None
        except ZeroDivisionError:
            raise InputError(f"'{self.text}' divides by zero") from None
        except (TypeError, ValueError, OverflowError, RecursionError) as error:
            raise InputError(f"'{self.text}': {error}") from None

    def inequalities(self) -> Iterator[tuple["Expression", "Expression", bool]]:
        """Each that must hold for this condition to: its sides, and whether the left is more."""
        match self._tree:
            case ast.BoolOp(op=ast.And(), values=parts):
                for part in parts:
                    yield from self._part(part).inequalities()
            case ast.Compare(left=first, ops=kinds, comparators=others):
                sides = pairwise(map(self._part, (first, *others)))
                for (left, right), kind in zip(sides, kinds, strict=True):
                    if isinstance(kind, ORDERINGS):
                        yield left, right, isinstance(kind, ast.Gt | ast.GtE)

    @staticmethod
    def condition(text: str) -> "Expression":
        expression = Expression(text)
        match expression._tree:
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(op=ast.Not()):
                return expression
        raise InputError(f"'{text}' is not a condition, such as 'dies <= 64'")

    def _part(self, tree: ast.expr) -> "Expression":
        part, code = copy.copy(self), ast.unparse(tree)
        part._tree, part.text = tree, STAND_IN.sub(lambda word: self._words[word[0]], code)
        part._names = {w: self._names[w] for w in STAND_IN.findall(code) if w in self._names}
        return part

    def _stand_in(self, token: re.Match[str]) -> str:
        word, stand_in = token[0], f"_{token.start()}"
        if word in KEYWORDS or word in FUNCTIONS:
            return word
        self._words[stand_in] = word
        if token["text"]:
            self._constants[stand_in] = word[1:-1]
        elif token["number"] or word in TRUTH:
            self._constants[stand_in] = TRUTH.get(word, magnitude(word))
        else:
            self._names[stand_in] = word
        return f" {stand_in} "

    def _named(self, stand_in: str, lookup: Lookup) -> Any:
        if stand_in in self._constants:
            return self._constants[stand_in]
        value = lookup(self._names[stand_in])
        if value is None:
            raise NoValueError
        number = magnitude(value)
        return value if number is None else number

    def _evaluate(self, node: ast.expr) -> Any:
        return self._evaluator.eval(self.text, node)
