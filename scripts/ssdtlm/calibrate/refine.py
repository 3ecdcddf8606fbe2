"""Simulate the best drive, correct the closed forms by what it gave, and fit again.

This is output space mapping. How many rounds there are follows from the work in each, and not from
the clock, so the same file and seed always give the same drive.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ssdtlm.calibrate.bench import Bench
from ssdtlm.calibrate.fit import Correction, Fit, Solution, Vector, joint_part
from ssdtlm.calibrate.loads import Load
from ssdtlm.calibrate.space import Drive
from ssdtlm.errors import InputError
from ssdtlm.results import field

WORK = 20e6  # In the units of `Load.work`: under three minutes of one core.
LEAST_ROUNDS, MOST_ROUNDS, MOST_SHAPES = 2, 9, 6
LEAST_GAIN, GOOD_FIT = 0.2, 2.0  # In cost. Less gain is noise.
# The settings whose part in tails and mixes the closed forms only sketch.
PROBED = ("nand.t_read", "nand.t_program", "nand.t_suspend", "bus.rate")
PROBE_STEP = 1.25


@dataclass(frozen=True)
class Sample:
    solution: Solution  # By its simulated figures.
    offset: Vector


class Refinement:
    def __init__(self, fit: Fit, bench: Bench, tell: Callable[[str], None]) -> None:
        self._fit, self._bench, self._tell = fit, bench, tell
        self._loads = list(dict.fromkeys(target.load for target in fit.targets))
        self._samples: list[Sample] = []  # The best first.
        self._slopes: dict[str, Vector] = {}
        self._failures = 0

    def run(self) -> Solution:
        fit = self._fit
        proposal = fit.search(None)[0]
        work = self._work(proposal.drive, self._loads)
        rounds = min(max(int(WORK / work), LEAST_ROUNDS), MOST_ROUNDS)
        self._try(proposal.drive)
        self._probe(self._best.drive)
        while len(self._samples) < rounds:
            shape = self._best.drive.shape
            shapes = {sample.solution.drive.shape for sample in self._samples}
            may_change = len(self._samples) < min(MOST_SHAPES, rounds - 1)
            found = fit.search(shape) if may_change else [fit.solve(shape)]
            proposal = found[0]
            is_spent = proposal.cost > self._best.cost - LEAST_GAIN
            if self._failures > 1 or (is_spent and proposal.drive.shape in shapes):
                # The corrections may not hold for other shapes, so a miss is worth a look at one.
                tried = {joint_part(each) for each in shapes}
                others = (each for each in found if joint_part(each.drive.shape) not in tried)
                proposal = next(others, proposal)
                if self._best.misfit < GOOD_FIT or proposal.drive.shape in shapes:
                    break
            drive = self._within_trust(proposal.drive)
            if any(sample.solution.drive == drive for sample in self._samples):
                break
            self._try(drive)
        return self._best

    @property
    def _best(self) -> Solution:
        return self._samples[0].solution

    def _within_trust(self, drive: Drive) -> Drive:
        """Each step from the best drive that was no gain halves the next."""
        best = self._best.drive
        values = drive.values
        if drive.shape == best.shape:
            share = 0.5**self._failures
            values = {key: old * (values[key] / old) ** share for key, old in best.values.items()}
        return self._fit.space.family(drive.shape).drive(values)

    def _work(self, drive: Drive, loads: Sequence[Load]) -> float:
        return sum(load.work(self._fit.space.settings(drive)) for load in loads)

    def _try(self, proposal: Drive) -> None:
        fit = self._fit
        drive = fit.space.family(proposal.shape).drive(proposal.values)
        (figures,) = self._simulate([drive], self._loads)
        sample = Sample(fit.judge(drive, figures), figures - np.nan_to_num(fit.closed_forms(drive)))
        self._samples = sorted([*self._samples, sample], key=lambda each: each.solution.cost)
        if self._samples[0] is sample:
            self._failures = 0
        elif drive.shape == self._best.drive.shape:
            self._failures += 1
        self._correct()
        worst = int(np.argmax(abs(self._best.misses) / fit.tolerances))
        target, miss = fit.targets[worst], math.expm1(self._best.misses[worst])
        self._tell(f"Round {len(self._samples)}: the worst miss is {miss:+.1%}, at {target}")

    def _probe(self, drive: Drive) -> None:
        """Find by simulation the slopes that the closed forms miss."""
        fit, family = self._fit, self._fit.space.family(drive.shape)
        forms = zip(fit.targets, fit.closed_forms(drive), strict=True)
        unknown = {target.load for target, form in forms if math.isnan(form)}
        keys = [key for key in drive.values if key in PROBED or unknown]
        loads: list[Load] = []
        for load in sorted(self._loads, key=lambda each: self._work(drive, [each])):
            affordable = len(keys) * self._work(drive, [*loads, load]) < WORK / 2
            if load in unknown or (load.is_rough and affordable):
                loads.append(load)
        if not loads or not keys:
            return
        self._tell(f"Probing {len(keys)} settings under {len(loads)} of the loads")
        probes = []
        for key in keys:
            up = drive.values[key] * PROBE_STEP
            value = up if up < family.ranges[key].most else drive.values[key] / PROBE_STEP
            probes.append(family.drive({**drive.values, key: value}))
        for key, probe, figures in zip(keys, probes, self._simulate(probes, loads), strict=True):
            change = figures - np.nan_to_num(fit.closed_forms(probe)) - self._samples[0].offset
            self._slopes[key] = np.nan_to_num(change) / math.log(
                probe.values[key] / drive.values[key]
            )
        self._correct()

    def _correct(self) -> None:
        self._fit.corrections = [
            Correction(sample.solution.drive, sample.offset, self._slopes)
            for sample in self._samples
        ]

    def _simulate(self, drives: Sequence[Drive], loads: Sequence[Load]) -> list[Vector]:
        """For each drive the logarithms of the targets; NaN for those of other loads."""
        cases = [(self._fit.space.settings(drive), load) for drive in drives for load in loads]
        outcomes = iter(self._bench.run(cases))
        vectors = []
        for _ in drives:
            results = {load: next(outcomes).read() for load in loads}
            figures = np.full(len(self._fit.targets), math.nan)
            for at, target in enumerate(self._fit.targets):
                if target.load in results:
                    value = field(results[target.load], target.figure.field)
                    if not isinstance(value, int | float) or value <= 0:
                        raise InputError(f"{target} cannot be fitted: that load has no such figure")
                    figures[at] = math.log(value)
            vectors.append(figures)
        return vectors
