"""The Samsung PM9D3a beside its preset.

The figures are derived from the results and the text of "Characterizing and Emulating FDP SSDs with
WARP", FAST 2026.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from ssdtlm.calibrate.bench import Bench
from ssdtlm.calibrate.loads import REQUEST_SIZE, WORD_LINES_FOR_AGEING, Load, slice_of
from ssdtlm.calibrate.measurements import Figure, Measurement
from ssdtlm.calibrate.tables import Stored, figure_rows
from ssdtlm.results import Results
from ssdtlm.sweep.drive import whole
from ssdtlm.units import number
from validation_tables import Blocks, Prediction, Rows, headline, markdown, table

WAF, REQUEST = "write_amplification", 128 << 10
AT_RANDOM = {"workload.pattern": "randwrite", "workload.random_map": True}

# Write amplification from each of these capacities written to the next, on a new drive.
PASSES = {0: 1.0, 1: 2.164, 1.25: 2.728, 1.5: 1.685, 2: 2.016, 3: 2.056}
PASSES_END, STEADY_FROM, PASS_TARGET = 4, 2, 0.15
IN_ORDER = 0.9  # The share of the space.
WITHOUT_HANDLES, WITH_HANDLES = 2, 1.1  # The aims: above the one, and below the other.


class Slice:
    """Some dies of the drive, shrunk. They have its reclaim units to a plane, and its spare."""

    def __init__(self, bench: Bench, drive: Mapping[str, Any]) -> None:
        self._bench = bench
        self._drive = {**drive, **slice_of({**bench.simulator.defaults, **drive}, REQUEST)}
        self.capacity = whole(self._drive, "ftl.capacity")
        word_lines = whole(drive, "geometry.pages_per_block") // whole(drive, "nand.bits_per_cell")
        self._shrink = word_lines // WORD_LINES_FOR_AGEING

    def requests(self, capacities: float) -> int:
        return round(capacities * self.capacity / self._shrink / whole(self._drive, REQUEST_SIZE))

    def run(self, *loads: Mapping[str, Any]) -> list[Results]:
        figures = (Figure(WAF, None, False, 0),)
        given = (
            {"geometry.shrink": self._shrink, "workload.queue_depth": 32, **load} for load in loads
        )
        cases = [
            (self._drive, Load(Measurement("", x, figures), self._bench.simulator, self.capacity))
            for x in given
        ]
        return [outcome.read() for outcome in self._bench.run(cases)]


def passes(drive: Slice) -> Rows:
    length = {"workload.requests": drive.requests(PASSES_END)}
    series = drive.run({"precondition.mode": "none", **AT_RANDOM, **length})[0]["series"]
    written = np.array(series["mb_per_s"]) * series["interval_us"]
    programmed = np.append(0, np.cumsum(written * np.array(series[WAF])))
    written = np.append(0, np.cumsum(written))
    rows: Rows = {}
    for begin, end in pairwise([*PASSES, PASSES_END]):
        at = np.array([begin, end]) * drive.capacity
        simulated = float(np.diff(np.interp(at, written, programmed))[0] / (at[1] - at[0]))
        # Before GC the counters told that there is no parity, and from the third pass on the spare.
        is_fitted = begin == 0 or begin >= STEADY_FROM
        target = None if is_fitted else PASS_TARGET
        rows[f"{begin} to {end}"] = {"WAF": Prediction(PASSES[begin], simulated, target, is_fitted)}
    return rows


def two_jobs(drive: Slice, handle: int) -> dict[str, Any]:
    """The figures are of the third time that the first job goes through its part."""
    border = f"{int(IN_ORDER * drive.capacity) >> 30}GiB"
    at_random = {**AT_RANDOM, "workload.offset": border, "workload.placement_handle": handle}
    return {
        "precondition.mode": "full",
        "workload.requests": drive.requests(3 * IN_ORDER),
        "warmup.requests": 2 * drive.requests(2 * IN_ORDER),
        "flows.0.workload.pattern": "write",
        "flows.0.workload.span": border,
        **{f"flows.1.{key}": value for key, value in at_random.items()},
    }


def placement(drive: Slice) -> list[str]:
    mixed, apart = (results[WAF] for results in drive.run(two_jobs(drive, 0), two_jobs(drive, 1)))
    rows = (
        ("One", "over 2.3", mixed, f"over {WITHOUT_HANDLES}", mixed > WITHOUT_HANDLES),
        ("One for each job", "about 1.0", apart, f"under {WITH_HANDLES}", apart < WITH_HANDLES),
    )
    return markdown(
        ["Handles", "WAF, as reported", "ssdtlm", "Target"],
        (
            [label, reported, number(waf) if is_met else f"**{number(waf)}, missed**", aim]
            for label, reported, waf, aim, is_met in rows
        ),
    )


def pm9d3a_blocks(bench: Bench, drives: Mapping[str, Stored]) -> Blocks:
    calibration = drives["samsung-pm9d3a"]
    drive = Slice(bench, calibration["settings"])
    rows = passes(drive)
    fitted = figure_rows(calibration, fitted=True)
    return {
        "pm9d3a-fitted": markdown(["Load", "Figure", "Measured", "ssdtlm", "Error"], fitted, 2),
        "pm9d3a-passes": table("Capacities written", rows),
        "pm9d3a-handles": placement(drive),
        "pm9d3a-errors": list(headline([rows], "the PM9D3a's"))[:1],
    }
