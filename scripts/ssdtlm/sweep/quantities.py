"""Numbers with units.

The base units are µs, B, MB/s, MT/s, MHz, µJ and W. They agree with each other (a byte in a
microsecond is 1 MB/s) and with the result fields, which end in `_us`, `_bytes` and `_uj`.
"""

import re
from fractions import Fraction
from typing import Any


def scaled(names: str, first: Fraction | int, factor: int = 1000) -> dict[str, Fraction]:
    return {name: Fraction(first) * factor**power for power, name in enumerate(names.split())}


MICRO = Fraction(1, 10**6)
BITS = scaled("Mbit Gbit Tbit", 2**17, 1024)  # Binary, as on the datasheet of a die.
DIMENSIONS = (
    scaled("ps ns us ms s", MICRO) | {"µs": Fraction(1), "μs": Fraction(1)},
    scaled("B KiB MiB GiB TiB", 1, 1024) | scaled("kB MB GB TB", 1000) | BITS,
    scaled("B/s kB/s MB/s GB/s", MICRO) | scaled("MiB/s GiB/s", 2**20 * MICRO, 1024),
    scaled("T/s kT/s MT/s GT/s", MICRO),
    scaled("Hz kHz MHz GHz", MICRO),
    scaled("pJ nJ uJ mJ J", MICRO),
    scaled("uW mW W", MICRO),
)
UNITS = {name: scale for dimension in DIMENSIONS for name, scale in dimension.items()}
UNPRINTED = {"µs", "μs", "kB", "MB", "GB", "TB", "MiB/s", "GiB/s", "GT/s", *BITS}

NUMBER = r"(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,2})?"
UNIT = "|".join(sorted(map(re.escape, UNITS), key=len, reverse=True))
QUANTITY = re.compile(rf"\s*({NUMBER}) *({UNIT})?\s*")


def split(text: str) -> tuple[Fraction, str] | None:
    """The value in base units and the unit as written; None if the text is no quantity."""
    match = QUANTITY.fullmatch(text)
    if not match:
        return None
    return Fraction(match[1]) * UNITS.get(match[2], 1), match[2] or ""


def magnitude(value: Any) -> Fraction | None:
    """A number, or a text with a unit, in base units."""
    if isinstance(value, Fraction):
        return value
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        return None
    text = str(value)
    if not isinstance(value, str):
        return Fraction(text) if text.lstrip("-") not in ("nan", "inf") else None
    parts = split(text)
    return parts[0] if parts else None


def dimension_of(unit: str) -> dict[str, Fraction]:
    return next((dimension for dimension in DIMENSIONS if unit in dimension), {})


def base_unit(unit: str) -> str:
    return next((name for name, scale in dimension_of(unit).items() if scale == 1), "")


def plain(value: Fraction) -> int | float:
    return int(value) if value.denominator == 1 else float(value)


def written(value: Fraction, like_unit: str) -> str | int | float:
    """A value in the largest unit of `like_unit`'s kind that keeps it whole."""
    units = {name: size for name, size in dimension_of(like_unit).items() if name not in UNPRINTED}
    if like_unit in BITS:
        units = BITS
    if not units:
        return plain(value)
    whole = [name for name, size in units.items() if value and value % size == 0]
    name = max(whole, key=units.__getitem__) if whole else next(iter(units))
    return f"{round(value / units[name])}{name}"
