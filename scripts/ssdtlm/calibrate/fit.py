"""The most plausible drive by the closed forms, once simulations have corrected them.

A drive's cost is the negative logarithm of its odds: half the squares of its misses, in
tolerances, and of its settings' distances from the usual ones. A figure that the model cannot meet
counts only linearly, so that it does not spoil the others.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import least_squares

from ssdtlm.calibrate.closed_forms import ClosedForms
from ssdtlm.calibrate.loads import Load
from ssdtlm.calibrate.measurements import Figure
from ssdtlm.calibrate.space import Drive, Family, Shape, Space
from ssdtlm.errors import InputError

Vector = NDArray[np.float64]

LINEAR_FROM = 2  # Tolerances.
# The settings of a shape that only work together. The others are tried one by one.
JOINT = ("geometry.", "nand.", "slc.", "flash.")
SHAPES_AT_FIRST, SHAPES_LATER = 130, 20
ODDER = 4.0  # Shapes up to so much costlier than the best count as plausible.
# A part that is fast enough has no slope to follow, so slower ones are tried as starts.
SLOWER = {"controller.frequency": 1 / 1.3, "bus.rate": 1 / 1.3, "nand.slc.t_program": 1.2}
SLOWER_STEPS = 7


@dataclass(frozen=True)
class Target:
    load: Load
    figure: Figure

    def __str__(self) -> str:
        figure = self.figure
        return f"{figure.field} = {figure.measured:,.10g} of '{self.load.measurement.name}'"


@dataclass(frozen=True)
class Correction:
    """The logarithm of simulated / closed form for each target, as a plane through one drive."""

    at: Drive
    offset: Vector
    slopes: Mapping[str, Vector] = field(default_factory=dict)

    def of(self, values: Mapping[str, float]) -> Vector:
        total = self.offset
        for key, slope in self.slopes.items():
            if key in values and key in self.at.values:
                total = total + slope * np.clip(math.log(values[key] / self.at.values[key]), -1, 1)
        return total


@dataclass(frozen=True)
class Solution:
    drive: Drive
    misses: Vector  # Logarithms of model / measured.
    misfit: float  # What they add to the cost.
    cost: float


@dataclass(frozen=True)
class Pull:
    """In place of the usual values: draws one setting to an end of its range."""

    key: str
    to: float
    scatter: float


class Fit:
    def __init__(self, space: Space, targets: Sequence[Target]) -> None:
        self.space, self.targets = space, targets
        self._measured = np.log([target.figure.measured or 1 for target in targets])
        self.tolerances = np.array([target.figure.tolerance for target in targets])
        self.corrections: list[Correction] = []  # The best first.
        self._earlier: dict[Shape, Solution] = {}
        self._behind: dict[Shape, float] = {}  # How much costlier than the best each last was.

    def closed_forms(self, drive: Drive) -> Vector:
        """Logarithms; NaN where there is no formula."""
        numbers = self.space.family(drive.shape).numbers(drive.values)
        forms = {
            load: ClosedForms(numbers | load.numbers, load.traffic, self.space.cell.slowness)
            for load in dict.fromkeys(target.load for target in self.targets)
            if load.is_described
        }
        values = (
            forms[each.load].figure(each.figure.field) if each.load in forms else None
            for each in self.targets
        )
        return np.array([math.log(max(value, 1e-9)) if value else math.nan for value in values])

    def judge(self, drive: Drive, figures: Vector) -> Solution:
        """Of a drive whose figures, as logarithms, are known."""
        family, misses = self.space.family(drive.shape), figures - self._measured
        misfit = float(np.sum(self._weighed(misses) ** 2) / 2)
        oddness = family.oddness + float(np.sum(distances(family, drive.values) ** 2) / 2)
        return Solution(drive, misses, misfit, misfit + oddness)

    def solve(
        self, shape: Shape, ignored: Collection[int] = (), pull: Pull | None = None
    ) -> Solution:
        """The best drive of one shape. The targets at the `ignored` places do not count."""
        family = self.space.family(shape)
        keys, ranges = list(family.ranges), family.ranges.values()
        least, most = (
            np.log([span.least for span in ranges]),
            np.log([span.most for span in ranges]),
        )
        before = self._earlier[shape].drive.values if shape in self._earlier else {}
        start = np.log([before.get(key, span.usual) for key, span in family.ranges.items()])

        def figures(values: Mapping[str, float]) -> Vector:
            model = self._model(Drive(shape, values))
            model[[*ignored]] = self._measured[[*ignored]]
            return model

        def residuals(logarithms: Vector) -> Vector:
            values = dict(zip(keys, map(math.exp, logarithms), strict=True))
            rest = distances(family, values)
            if pull:
                rest = np.append(rest / 100, math.log(values[pull.key] / pull.to) / pull.scatter)
            return np.append(self._weighed(figures(values) - self._measured), rest)

        if keys:
            start = np.clip(start, least + 1e-6, most - 1e-6)
            for at in (keys.index(key) for key in SLOWER if key in keys and not pull):
                step = np.eye(len(keys))[at] * math.log(SLOWER[keys[at]])
                starts = (start + n * step for n in range(SLOWER_STEPS))
                within = (each for each in starts if least[at] < each[at] < most[at])
                start = min(within, key=lambda each: float(np.sum(residuals(each) ** 2)))
            start = least_squares(residuals, start, bounds=(least, most), ftol=5e-3, max_nfev=40).x
        values = dict(zip(keys, map(math.exp, start), strict=True))
        solution = self.judge(Drive(shape, values), figures(values))
        if not pull and not ignored:
            self._earlier[shape] = solution
        return solution

    def search(
        self, start: Shape | None, ignored: Collection[int] = (), *, widely: bool = False
    ) -> list[Solution]:
        """The drives of the shapes tried, the best first."""
        choices = self.space.choices
        steps = [[key] for key in choices if not key.startswith(JOINT)]
        steps.append([key for key in choices if key.startswith(JOINT)])
        shape = start or tuple((key, next(iter(values))) for key, values in choices.items())
        tried = {start: self.solve(start, ignored)} if start else {}
        for place, keys in enumerate(2 * steps):
            is_wide = place < len(steps) and (widely or not start)
            families = sorted(self._around(shape, keys), key=self._promise)
            for family in families[: SHAPES_AT_FIRST if is_wide else SHAPES_LATER]:
                best = tried[shape].cost if shape in tried else math.inf
                if family.shape not in tried and family.oddness < best + widely * ODDER:
                    tried[family.shape] = self.solve(family.shape, ignored)
                    shape = min(tried, key=lambda each: tried[each].cost)
            least = min((each.cost for each in tried.values()), default=0)
            for each in sorted(tried.values(), key=lambda each: -each.cost):
                self._behind[joint_part(each.drive.shape)] = each.cost - least
        if not tried:
            raise InputError("known: no drive has both these settings and that capacity")
        return sorted(tried.values(), key=lambda solution: solution.cost)

    def _promise(self, family: Family) -> float:
        return self._behind.get(joint_part(family.shape), family.oddness + 1)

    def _around(self, shape: Shape, keys: Sequence[str]) -> Iterator[Family]:
        for values in product(*(self.space.choices[key] for key in keys)):
            other = dict(shape) | dict(zip(keys, values, strict=True))
            if (family := self.space.family(tuple(other.items()))).is_possible:
                yield family

    def _model(self, drive: Drive) -> Vector:
        forms = self.closed_forms(drive)
        if not self.corrections:
            return np.where(np.isnan(forms), self._measured, forms)
        own = (each for each in self.corrections if each.at.shape == drive.shape)
        return np.where(np.isnan(forms), 0, forms) + next(own, self.corrections[0]).of(drive.values)

    def _weighed(self, misses: Vector) -> Vector:
        """The roots of the pseudo-Huber loss."""
        scaled = misses / self.tolerances
        weighed: Vector = scaled * np.sqrt(2 / (1 + np.hypot(1, scaled / LINEAR_FROM)))
        return weighed


def joint_part(shape: Shape) -> Shape:
    return tuple(choice for choice in shape if choice[0].startswith(JOINT))


def distances(family: Family, values: Mapping[str, float]) -> Vector:
    ranges = family.ranges.items()
    return np.array([math.log(values[key] / span.usual, span.scatter) for key, span in ranges])
