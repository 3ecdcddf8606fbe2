"""Confidence intervals and Pareto fronts."""

import functools
import math
import operator
import statistics
from collections.abc import Sequence

CONFIDENCE = 0.95
LEAST_DIFFERENCE = 0.001


def share_within(t: float, degrees: int) -> float:
    """P(|T| < t) of Student's distribution, by its finite series for whole degrees of freedom."""
    angle = math.atan(t / math.sqrt(degrees))
    odd = degrees % 2
    term, total = math.cos(angle) ** odd, 0.0
    for power in range(odd, degrees - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return 2 / math.pi * (angle + series) if odd else series


@functools.cache
def t_quantile(degrees: int) -> float:
    low, high = 0.0, 16.0
    for _ in range(40):
        middle = (low + high) / 2
        low, high = (middle, high) if share_within(middle, degrees) < CONFIDENCE else (low, middle)
    return high


def half_width(values: Sequence[float]) -> float | None:
    """Of the 95% confidence interval of the mean; None for a single value."""
    if not values[1:]:
        return None
    mean = statistics.fmean(values)
    variance = math.fsum((value - mean) ** 2 for value in values) / (len(values) - 1)
    return (
        t_quantile(len(values) - 1) * math.sqrt(variance / len(values))
        if len(set(values)) > 1
        else 0.0
    )


def levelled(values: Sequence[float]) -> list[float]:
    """Values that differ only by noise become equal: each takes the least of its group."""
    levels = {}
    level = math.nan
    for value in sorted(set(values)):
        if not math.isclose(value, level, rel_tol=LEAST_DIFFERENCE):
            level = value
        levels[value] = level
    return [levels[value] for value in values]


def pareto_front(costs: Sequence[tuple[float, ...]]) -> set[int]:
    """The places of those that no other beats: at most as costly in all, and less so in one."""
    costs = list(zip(*map(levelled, zip(*costs, strict=True)), strict=True)) or costs
    front: list[tuple[float, ...]] = []
    # In this order, whatever beats one comes before it.
    for cost in sorted(set(costs)):
        if not any(all(map(operator.le, other, cost)) for other in reversed(front)):
            front.append(cost)
    unbeaten = set(front)
    return {place for place, cost in enumerate(costs) if cost in unbeaten}
