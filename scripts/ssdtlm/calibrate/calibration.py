"""A whole calibration: from a datasheet to the contents of settings.json and calibration.json."""

import json
import math
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from ssdtlm.calibrate.bench import Bench
from ssdtlm.calibrate.calibration_file import unknown, within
from ssdtlm.calibrate.evidence import MISSED, clash, findings, is_impossible
from ssdtlm.calibrate.fit import Fit, Solution, Target
from ssdtlm.calibrate.loads import Load
from ssdtlm.calibrate.measurements import Datasheet
from ssdtlm.calibrate.refine import Refinement
from ssdtlm.calibrate.space import Space
from ssdtlm.calibrate.tables import FORMAT_VERSION, Stored
from ssdtlm.errors import InputError
from ssdtlm.results import field, flatten, read_results
from ssdtlm.sweep.points import Point, Settings
from ssdtlm.sweep.simulator import Simulator

OF_A_LOAD = ("workload.", "trace.", "fio.", "precondition.", "warmup.", "flows", "phases", "seed")
# Results whose fields depend on the drive or the load.
VARYING = (
    "phases",
    "flows",
    "fairness",
    "dies",
    "channels",
    "series",
    "power",
    "slc",
    "parity",
    "superblocks",
    "zones",
    "fdp",
)
STRETCH = 2  # The last runs are so much longer than those of the fit.

Calibration = dict[str, Any]  # As calibration.json.


def check_known(sheet: Datasheet, simulator: Simulator) -> Datasheet:
    """With the known settings as the simulator spells them."""
    with within("known"):
        simulator.check_keys(sheet.known)
        for key in sheet.known:
            if key.startswith((*OF_A_LOAD, "geometry.shrink", "geometry.fit")):
                raise InputError(f"'{key}' belongs into a measurement's load")
        settings = simulator.settings_of(Point(settings=sheet.known))
    return replace(sheet, known={key: settings[key] for key in sheet.known})


def loads_of(sheet: Datasheet, simulator: Simulator) -> list[Load]:
    """Finds a mistyped setting or field before any time is spent."""
    with tempfile.TemporaryDirectory() as folder:
        simulator.call("run", "--set=workload.requests=1", "--out", folder)
        leaves = flatten(read_results(Path(folder)))
    fields = [key for key, value in leaves.items() if not isinstance(value, str | bool)]
    loads = []
    for measurement in sheet.measurements:
        with within(f"measurement '{measurement.name}'"):
            loads.append(Load(measurement, simulator, sheet.capacity, is_zoned=sheet.is_zoned))
            actions = measurement.zone.actions if measurement.zone else ()
            own = [f"latency_us.{action}.mean" for action in actions]
            for figure in measurement.figures:
                if own and figure.field not in own:
                    raise unknown(figure.field, own, "figure of its zone commands")
                if (
                    not own
                    and figure.field not in fields
                    and figure.field.partition(".")[0] not in VARYING
                ):
                    usual = [key for key in fields if key.startswith(("lat", "thr", "write_a"))]
                    raise unknown(figure.field, usual, "number of results.json")
    return loads


def predict(
    settings: Settings, loads: Sequence[Load], bench: Bench, stretch: float = STRETCH
) -> list[dict[str, Any]]:
    """The `measurements` of calibration.json."""
    entries = []
    for load, outcome in zip(
        loads, bench.run([(settings, x) for x in loads], stretch), strict=True
    ):
        results, figures = outcome.read(), {}
        for figure in load.measurement.figures:
            value = field(results, figure.field)
            predicted = value if isinstance(value, int | float) else None
            figures[figure.field] = {
                "measured": figure.measured,
                "predicted": predicted,
                "fitted": figure.fitted,
                "error": predicted / figure.measured - 1 if predicted and figure.measured else None,
            }
        entries.append(
            {
                "name": load.measurement.name,
                "load": dict(load.measurement.load),
                "figures": figures,
                "run": f"points/{outcome.folder.name}" if outcome.folder else None,
                "warnings": results["warnings"],
            }
        )
    return entries


def clash_in_words(fit: Fit, best: Solution) -> str:
    targets = clash(fit, best)
    if not targets:
        return ""
    nearest = dict(zip(fit.targets, best.misses, strict=True))
    named = (f"{each} (the nearest is off by {math.expm1(nearest[each]):+.0%})" for each in targets)
    given = " with the known settings" * bool(fit.space.sheet.known)
    together = " together" * (len(targets) > 1)
    return f"no plausible drive{given} was found that gives{together} {' and '.join(named)}"


def doubts(loads: Sequence[Load], entries: Sequence[Stored], *, has_fitted: bool) -> Iterator[str]:
    """About the figures of the last runs."""
    for load, entry in zip(loads, entries, strict=True):
        for figure in load.measurement.figures:
            got, name = entry["figures"][figure.field], f"{figure.field} of '{entry['name']}'"
            if got["predicted"] is None:
                yield f"{name} has no prediction: that load has no such figure"
            elif (
                has_fitted
                and figure.fitted
                and abs(got["error"] or 0) > 1.5 * MISSED * figure.tolerance
            ):
                yield (
                    f"{name} was fitted, but a longer run is off by {got['error']:+.0%}; the load "
                    "does not settle in the drive's state"
                )


def calibrate(sheet: Datasheet, bench: Bench, tell: Callable[[str], None]) -> Calibration:
    sheet = check_known(sheet, bench.simulator)
    loads = loads_of(sheet, bench.simulator)
    targets = [Target(load, figure) for load in loads for figure in load.measurement.fitted]
    fit = Fit(Space(sheet, bench.simulator.defaults), targets)
    tell(f"Fitting {sheet.name} to {len(targets)} figure{'s' * (len(targets) > 1)}")
    best = Refinement(fit, bench, tell).run()
    problem = clash_in_words(fit, best)
    if is_impossible(fit, best):
        raise InputError(
            f"{problem}. Check the units and the loads, or give a figure a wider "
            '"tolerance" or "use": "check"'
        )
    tell(f"Simulating all {len(loads)} loads anew, with other random numbers")
    settings = fit.space.settings(best.drive)
    entries = predict(settings, loads, replace(bench, seed=bench.seed + 1))
    problems = [problem] * bool(problem) + [*doubts(loads, entries, has_fitted=not problem)]
    return {
        "format_version": FORMAT_VERSION,
        "name": sheet.name,
        "source": sheet.source,
        "seed": bench.seed,
        "warnings": [*sheet.warnings, *problems],
        "measurements": entries,
        "findings": [asdict(finding) for finding in findings(fit, best)],
        "settings": settings,
        "simulator": {"hash": bench.simulator.hash},
    }


def as_json(content: Any) -> str:
    return json.dumps(content, indent=2, ensure_ascii=False) + "\n"
