"""Figures as people read them. One without a meaning is a dash."""

import math
from collections.abc import Sequence

MISSING = "–"

TIME_UNITS = (("ns", 1e-3), ("µs", 1.0), ("ms", 1e3), ("s", 1e6))
SIZE_UNITS = (("B", 1), ("KiB", 2**10), ("MiB", 2**20), ("GiB", 2**30), ("TiB", 2**40))


def number(value: float | None) -> str:
    """A count in full; anything else to three digits, or all those before the point."""
    if value is None or not math.isfinite(value):
        return MISSING
    if isinstance(value, int) or value == 0:
        return f"{value:,.0f}"
    exponent = int(f"{value:.2e}".partition("e")[2])
    return f"{value:,.{max(0, 2 - exponent)}f}"


def percent(share: float | None) -> str:
    return MISSING if share is None else f"{share:.1%}"


def fitting_unit(value: float, units: Sequence[tuple[str, float]]) -> tuple[str, float]:
    """The largest unit, with its size, of which the value is at least one."""
    return next(
        (unit for unit in reversed(units) if float(f"{value / unit[1]:.3g}") >= 1), units[0]
    )


def duration(microseconds: float | None) -> str:
    if not microseconds:
        return number(microseconds)
    name, scale = fitting_unit(microseconds, TIME_UNITS)
    return f"{number(microseconds / scale)} {name}"


def size(count: float | None) -> str:
    if count is None:
        return MISSING
    name, scale = fitting_unit(count, SIZE_UNITS)
    scaled = count / scale
    return f"{number(int(scaled) if scaled.is_integer() else scaled)} {name}"
