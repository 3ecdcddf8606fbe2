"""What a paper claims of a figure, and whether a measurement bears it out."""

import math
import re
from dataclasses import dataclass
from enum import Enum

# A single figure agrees within this share of itself.
TOLERANCE = 0.25

# Schemes that differ by less are equal, so that noise bears out no claim of "over 0%".
LEAST_EFFECT = 0.001

AMOUNT = r"(-?\d+(?:\.\d+)?)(%| times)"
CLAIMED = re.compile(rf"(?:(up to|over|at least|at most) |{AMOUNT} to )?{AMOUNT}")


class Verdict(Enum):
    AGREES = "agrees"
    SAME_DIRECTION = "same direction"
    DISAGREES = "disagrees"
    NONE = "no verdict"


def amount(digits: str, unit: str) -> float:
    return float(digits) / (100 if unit == "%" else 1)


@dataclass(frozen=True)
class Claimed:
    """The values from `low` to `high`, which are equal for a single figure."""

    text: str
    low: float
    high: float

    @staticmethod
    def parse(text: str) -> "Claimed":
        """Read `78%`, `3 times`, `2% to 9%`, or a figure after up to, over, at least or at most."""
        if not (match := CLAIMED.fullmatch(text)):
            raise ValueError(f"'{text}' is no claimed figure")
        word, start, start_unit, digits, unit = match.groups()
        value = amount(digits, unit)
        low, high = {
            "over": (math.nextafter(value, math.inf), math.inf),
            "at least": (value, math.inf),
            "at most": (-math.inf, value),
        }.get(word, (amount(start, start_unit) if start else value, value))
        return Claimed(text, low, high)

    @property
    def is_maximum(self) -> bool:
        return self.text.startswith("up to")

    def distance(self, measured: float) -> float:
        return max(self.low - measured, measured - self.high, 0)

    def judge(self, measured: float, no_effect: float | None) -> Verdict:
        """`no_effect` is what equal schemes would give. A level, such as a hit ratio, has none."""
        if no_effect is not None and abs(measured - no_effect) < LEAST_EFFECT:
            measured = no_effect
        same_direction = no_effect is not None and (
            (self.low >= no_effect and self.high > no_effect and measured > no_effect)
            or (self.high <= no_effect and self.low < no_effect and measured < no_effect)
        )
        if self.low < self.high:
            agrees = self.low <= measured <= self.high
        else:
            near = round(abs(measured - self.low) - TOLERANCE * abs(self.low), 12) <= 0
            # A quarter of "1.2 times" reaches past no effect at all.
            agrees = near and (same_direction or no_effect in (None, self.low))
        if agrees:
            return Verdict.AGREES
        return Verdict.SAME_DIRECTION if same_direction else Verdict.DISAGREES
