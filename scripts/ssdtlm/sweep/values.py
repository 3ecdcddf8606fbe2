"""The values of an axis, written as `1,2,4`, `1..8`, `0.1..0.3:0.05` or `4KiB..1MiB:x4`."""

import re
from fractions import Fraction

from ssdtlm.errors import InputError
from ssdtlm.sweep.points import Value
from ssdtlm.sweep.quantities import dimension_of, split, written

MOST_VALUES = 100_000
LARGEST_VALUE = 2**64
RANGE = re.compile(r"(?P<first>[^:]+?)\.\.(?P<last>[^:]+)(?::(?P<times>x)?(?P<step>.*))?")


def typed(text: str) -> Value:
    """A number or truth value if it is written as one would be printed, and otherwise the text."""
    if re.fullmatch(r"0|[1-9]\d{0,30}", text):
        return int(text)
    if re.fullmatch(r"\d+\.\d+", text) and repr(float(text)) == text:
        return float(text)
    return {"true": True, "false": False}.get(text, text)


def steps(first: Fraction, last: Fraction, step: Fraction, multiply: bool) -> list[Fraction]:
    if last < first:
        raise InputError("its end lies before its start")
    if last > LARGEST_VALUE:
        raise InputError("its end is too large")
    if multiply and (step < Fraction(101, 100) or first == 0):
        raise InputError("it needs a start above 0 and a factor of at least 1.01")
    if multiply:
        values = [first]
        while (following := (values[-1] * step).limit_denominator(10**40)) <= last:
            if following == values[-1]:
                raise InputError("its start is too small")
            values.append(following)
        return values
    if step == 0 or (last - first) // step >= MOST_VALUES:
        raise InputError(f"it has more than {MOST_VALUES:,} values")
    return [first + count * step for count in range((last - first) // step + 1)]


def range_values(text: str) -> list[Value] | None:
    """None if the text is not meant as a range."""
    match = RANGE.fullmatch(text)
    if not match or not (first := split(match["first"])):
        return None
    last, kind = split(match["last"]), dimension_of(first[1])
    if not last or dimension_of(last[1]) != kind:
        raise InputError("both ends are numbers, with units of one kind")
    if match["step"] is None and (kind or first[0].denominator * last[0].denominator != 1):
        raise InputError(f"it needs a step, as in {text}:x2 or {text}:{match['first']}")
    step = split("1" if match["step"] is None else match["step"])
    if not step or dimension_of(step[1]) != ({} if match["times"] else kind):
        raise InputError("the step is like the ends, or a factor such as x2")
    values = steps(first[0], last[0], step[0], bool(match["times"]))
    return [written(value, first[1]) for value in values]


def parse_values(text: str, *, ranges: bool = True) -> list[Value]:
    r"""Commas part the items, and `\,` is a comma within one."""
    values: list[Value] = []
    for piece in re.split(r"(?<!\\),", text):
        item = piece.replace("\\,", ",")
        if not item.strip():
            raise InputError(f"'{text}' has an empty value")
        if not ranges:
            values.append(item)
            continue
        try:
            values += range_values(item.strip()) or [typed(item.strip())]
        except InputError as error:
            raise InputError(f"the range '{item}': {error}") from None
        if len(values) > MOST_VALUES:
            raise InputError(f"an axis may have at most {MOST_VALUES:,} values")
    return values
