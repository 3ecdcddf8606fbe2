"""Simulating loads on drives, on the sweep's workers. Its store lets a calibration go on later."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ssdtlm.calibrate.loads import Load
from ssdtlm.errors import Error, FaultError, InputError
from ssdtlm.sweep.engine import run_points
from ssdtlm.sweep.points import Execution, Outcome, Settings
from ssdtlm.sweep.simulator import Simulator

ERRORS = {"invalid": InputError, "fault": FaultError}


@dataclass(frozen=True)
class Bench:
    simulator: Simulator
    out: Path
    execution: Execution
    seed: int

    def run(self, cases: Sequence[tuple[Settings, Load]], stretch: float = 1) -> list[Outcome]:
        """Raises the error of the first that has no results."""
        # The longest first, so that no core waits long for the other at the end.
        order = sorted(range(len(cases)), key=lambda at: -cases[at][1].work(cases[at][0]))
        points = [cases[at][1].point(cases[at][0], self.seed, self.out, stretch) for at in order]
        ran = dict(
            zip(order, run_points(self.simulator, points, self.out, self.execution), strict=True)
        )
        for at, (_, load) in enumerate(cases):
            if ran[at].status != "ok":
                error = ERRORS.get(ran[at].status, Error)
                raise error(f"measurement '{load.measurement.name}': {ran[at].reason}")
        return [ran[at] for at in range(len(cases))]
