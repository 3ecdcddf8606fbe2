"""What the measurements say: which settings they decide or bound, and which figures clash."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ssdtlm.calibrate.closed_forms import FLASH_RATIO, READ_SPREAD
from ssdtlm.calibrate.fit import Fit, Pull, Solution, Target
from ssdtlm.calibrate.measurements import quantile_of
from ssdtlm.calibrate.space import BLOCKS
from ssdtlm.sweep.points import as_word

AS_GOOD = 2.0  # So much more misfit is one figure off by two tolerances.
NARROW = 1.2
MISSED = 4  # Tolerances.
IMPOSSIBLE = math.log(1.2)


@dataclass(frozen=True)
class Finding:
    key: str
    value: Any
    status: str  # decided, bounded, assumed or known.
    allowed: str = ""  # The values that fit as well, in words.


def shown(key: str, value: float, unit: str) -> str:
    return f"{1 - 1 / value:.3f}" if key == FLASH_RATIO else f"{float(f'{value:.3g}'):g}{unit}"


def finding_of_range(fit: Fit, best: Solution, key: str, equals: Sequence[Solution]) -> Finding:
    """It pulls the setting to each end of its range, and lets the others make up for it."""
    span, value = fit.space.family(best.drive.shape).ranges[key], best.drive.values[key]
    values = [value, *(each.drive.values[key] for each in equals if key in each.drive.values)]
    for end in (span.least, span.most):
        if distance := abs(math.log(end / value)):
            pulled = fit.solve(
                best.drive.shape, pull=Pull(key, end, distance / math.sqrt(2 * AS_GOOD))
            )
            values.append(pulled.drive.values[key])
    least, most, unit = min(values), max(values), fit.space.units[key]
    slack = (span.most / span.least) ** 0.05
    limits = [f"at least {shown(key, least, unit)}"] * (least > span.least * slack)
    limits += [f"at most {shown(key, most, unit)}"] * (most < span.most / slack)
    # What matters of the flash is its spare.
    width = (most - 1) / (least - 1) if key == FLASH_RATIO else most / least
    status = "decided" if width <= NARROW else "bounded" if limits else "assumed"
    allowed = f"{shown(key, least, unit)} to {shown(key, most, unit)}"
    name = {FLASH_RATIO: "ftl.spare_factor", READ_SPREAD: "nand.t_read, slowest / fastest"}
    return Finding(
        name.get(key, key),
        shown(key, value, unit),
        status,
        limits[0] if len(limits) == 1 and status == "bounded" else allowed,
    )


def findings(fit: Fit, best: Solution) -> Iterator[Finding]:
    """One for each setting of the drive."""
    space = fit.space
    equals = [
        each
        for each in fit.search(best.drive.shape, widely=True)
        if each.misfit <= best.misfit + AS_GOOD
    ]
    fit.solve(best.drive.shape)  # The pulls start from there.
    settings = space.settings(best.drive)
    for key in best.drive.values:
        yield finding_of_range(fit, best, key, equals)
    for key, value in best.drive.shape:
        if key in settings:
            fitting = {value, *(dict(each.drive.shape)[key] for each in equals)}
            others = len(space.choices[key]) - len(fitting)
            status = "decided" if len(fitting) == 1 else "bounded" if others else "assumed"
            words = sorted(map(as_word, fitting), key=lambda word: word.rjust(9))
            yield Finding(key, value, status, ", ".join(words))
    for key, value in settings.items():
        if key in space.sheet.known or key in ("ftl.capacity", "nand.bits_per_cell"):
            yield Finding(key, value, "known")
        elif key not in (*best.drive.values, *space.choices, BLOCKS):
            yield Finding(key, value, "assumed")


def is_impossible(fit: Fit, best: Solution) -> bool:
    """Whether the drive is far from a rate or a mean. A tail may be the vendor's firmware."""
    return any(
        abs(miss) > max(IMPOSSIBLE, MISSED * target.figure.tolerance)
        for target, miss in zip(fit.targets, best.misses, strict=True)
        if not quantile_of(target.figure.field) and target.load.is_simple
    )


def clash(fit: Fit, best: Solution) -> list[Target]:
    """Figures that no plausible drive gives together, of which each is needed for that."""

    def worst(solution: Solution) -> float:
        return float(np.max(abs(solution.misses) / fit.tolerances))

    if worst(best) <= MISSED:
        return []
    ignored: list[int] = []
    for at in map(int, np.argsort(abs(best.misses) / fit.tolerances)):
        without = [*ignored, at]
        if worst(fit.solve(best.drive.shape, without)) <= MISSED:
            continue
        if worst(fit.search(best.drive.shape, without)[0]) > MISSED:
            ignored = without
    return [target for at, target in enumerate(fit.targets) if at not in ignored]
