"""A row for each point, and the CSV."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from ssdtlm.errors import InputError
from ssdtlm.results import Results
from ssdtlm.sweep import drive
from ssdtlm.sweep.cost import TOTAL, cost_fields
from ssdtlm.sweep.grid import DRIVE_FIGURES
from ssdtlm.sweep.metrics import METRICS, metric_named
from ssdtlm.sweep.points import Outcome, Settings, as_word
from ssdtlm.sweep.quantities import plain
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import Study

TARGET = "meets_target"
ALL_TARGETS = "meets_all_targets"
PARETO = "pareto"
SETTLED = "steady_state.settled"
LEADING_FIELDS = (
    *("drive.capacity_bytes", "drive.channels", "drive.dies", "bottleneck.kind"),
    *("throughput.iops", "throughput.mb_per_s", "latency_us.all.mean", "latency_us.all.p99"),
    *("write_amplification", "energy_uj.total", "power_w.total", TOTAL, "ram_bytes", SETTLED),
)
RAM_FIELDS = ("map.ram_bytes", "buffer.size_bytes", "host_log.ram_bytes")
OWN_COLUMNS = ("status", "reason", TARGET, ALL_TARGETS, PARETO, "warnings", "folder", "command")
# Not figures, or not the same from run to run.
LEFT_OUT = ("format_version", "partial", "config", "simulator", "series")


def scalars(tree: Mapping[str, Any], prefix: str, fields: dict[str, Any]) -> None:
    for key, value in tree.items():
        if isinstance(value, dict):
            scalars(value, f"{prefix}{key}.", fields)
        elif not isinstance(value, list):
            fields[sys.intern(prefix + key)] = value


def fields_of(results: Results) -> dict[str, Any]:
    """Each single figure of results.json by its path. Of the lists, only flows and phases count."""
    fields: dict[str, Any] = {}
    scalars({key: results[key] for key in results if key not in LEFT_OUT}, "", fields)
    for name in ("flows", "phases"):
        for place, entry in enumerate(results.get(name, ())):
            scalars(entry, f"{name}.{place}.", fields)
    for part in ("channels", "dies"):
        shares = [each["utilization"] or 0 for each in results[part]]
        fields[f"{part}.mean_utilization"] = sum(shares) / len(shares)
        fields[f"{part}.max_utilization"] = max(shares)
    fields["ram_bytes"] = sum(fields.get(field, 0) for field in RAM_FIELDS)
    # Behind the host-side log, the load has only what that offers.
    fields["drive.capacity_bytes"] = fields.get(
        "host_log.capacity_bytes", fields["drive.capacity_bytes"]
    )
    raw = fields["drive.raw_bytes"]
    fields["drive.die_bytes"] = raw // fields["drive.dies"]
    fields["drive.spare_factor"] = 1 - fields["drive.capacity_bytes"] / raw
    fields["simulator.hash"] = results["simulator"]["hash"]
    return fields


def drive_fields(settings: Settings) -> dict[str, Any]:
    """These are known even of a point that did not run."""
    names = {"channels": "channels", "dies": "dies", "dies_per_channel": "dies_per_channel"}
    if not drive.is_fitted(settings):
        names |= {
            "capacity_bytes": "capacity",
            "raw_bytes": "raw_capacity",
            "die_bytes": "die_size",
        }
    if drive.has_zones(settings):
        names.pop("capacity_bytes", None)
    return {f"drive.{key}": DRIVE_FIGURES[name](settings) for key, name in names.items()}


@dataclass(frozen=True)
class Row:
    outcome: Outcome
    labels: dict[str, Any]  # Varied and derived values, and verdicts.
    fields: Mapping[str, Any]
    settings: Settings
    warnings: list[str]

    @property
    def ok(self) -> bool:
        return self.outcome.status == "ok"

    @property
    def unsettled(self) -> bool:
        return self.fields.get(SETTLED) is False

    def value(self, name: str) -> Any:
        """Of an axis, a derived value, a metric, a result field or a setting; otherwise None."""
        if name in self.labels:
            return self.labels[name]
        key = METRICS[name].field if name in METRICS else name.removeprefix("results.")
        return self.fields[key] if key in self.fields else self.settings.get(name)


def row_of(outcome: Outcome, study: Study, simulator: Simulator) -> Row:
    results, point = outcome.read(), outcome.point
    settings: Settings = {}
    fields: dict[str, Any] = {}
    with suppress(InputError):
        settings = simulator.settings_of(point)
        fields = drive_fields(settings)
    if results:
        fields |= fields_of(results)
        fields |= cost_fields(settings, fields, study.prices)
    # A setting that serves as a metric gets a column, so that the table has all that is drawn.
    for metric in map(metric_named, (*study.plot, *study.pareto)):
        if metric.name in settings and metric.name not in point.labels:
            value = settings[metric.name]
            fields.setdefault(metric.name, as_word(value) if isinstance(value, list) else value)
    warnings = [*point.warnings, *results.get("warnings", ())]
    row = Row(outcome, dict(point.labels), fields, settings, warnings)
    for name, formula in study.derive.items():
        if name not in row.labels:
            row.labels[name] = None
            with suppress(InputError):  # Like any figure without a meaning, it stays empty.
                value = formula.value(row.value)
                row.labels[name] = plain(value) if isinstance(value, Fraction) else value
    return row


def command_of(outcome: Outcome, plugins: Sequence[Path]) -> str:
    options = [f"--plugin={plugin}" for plugin in plugins]
    return shlex.join(["ssdtlm", "run", *options, *outcome.point.words()])


def cells_of(row: Row, plugins: Sequence[Path]) -> dict[str, Any]:
    outcome = row.outcome
    labels = {key: as_word(v) if isinstance(v, list) else v for key, v in row.labels.items()}
    fields = dict.fromkeys(LEADING_FIELDS) | dict(row.fields)
    # A few settings share their name with a counter, such as cycles.dispatch.
    named = [(f"results.{key}" if key in labels else key, value) for key, value in fields.items()]
    return {
        **labels,
        "status": outcome.status,
        "reason": outcome.reason,
        **dict(named[: len(LEADING_FIELDS)]),
        "warnings": " | ".join(row.warnings),
        "folder": f"points/{outcome.folder.name}" if outcome.folder else "",
        "command": command_of(outcome, plugins),
        **dict(named[len(LEADING_FIELDS) :]),
    }
