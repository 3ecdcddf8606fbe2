"""A sweep in words and plain tables, for the terminal and for the report."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.sweep import drive
from ssdtlm.sweep.designs import Design, design_axes, smallest_meeting_target
from ssdtlm.sweep.engine import tally
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.points import Point, as_word
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.sweep import Sweep
from ssdtlm.sweep.table import Row
from ssdtlm.units import size

MOST_PRINTED_DESIGNS = 40
MOST_PRINTED_PROBLEMS = 5
MOST_NAMED_DESIGNS = 3


def short_names(keys: Sequence[str]) -> dict[str, str]:
    """`channels` for `geometry.channels`, unless that is ambiguous."""
    last = {key: key.rpartition(".")[2] for key in keys}
    uses = Counter(last.values())
    vague = ("file", "size", "rate", "mode", "policy", "enabled", "latency")
    return {key: key if uses[name] > 1 or name in vague else name for key, name in last.items()}


def point_name(row: Row, sweep: Sweep) -> str:
    return ", ".join(f"{axis}={as_word(row.labels[axis])}" for axis in sweep.study.axes)


def aligned(lines: Sequence[Sequence[str]]) -> str:
    printable = [[c if c.isprintable() else repr(c) for c in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*printable, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in printable)


def design_table(
    sweep: Sweep, designs: Sequence[Design], metrics: Sequence[Metric]
) -> list[list[str]]:
    """A header, and a line for each design."""
    header = [*short_names(design_axes(sweep.study)).values()]
    header += [*(metric.heading for metric in metrics), "Bottleneck"]
    lines = [
        [*design.labels.values(), *map(design.describe, metrics), design.bottleneck]
        for design in designs
    ]
    if any(design.unsettled for design in designs):
        header.append("Steady state")
        for line, design in zip(lines, designs, strict=True):
            line.append("not settled" if design.unsettled else "")
    if sweep.study.target:
        header.append("Target")
        for line, design in zip(lines, designs, strict=True):
            line.append("met" if design.meets_target else "missed")
    return [header, *lines]


def target_text(sweep: Sweep) -> str:
    if not sweep.study.target:
        return ""
    condition, best = sweep.study.target.text, smallest_meeting_target(sweep.designs)
    if not best:
        return f"No drive meets {condition}."
    names = "; or ".join(design.name for design in best[:MOST_NAMED_DESIGNS])
    if more := len(best[MOST_NAMED_DESIGNS:]):
        names += f"; or {more} more"
    dies, channels = best[0].mean("dies"), best[0].mean("channels")
    return (
        f"The smallest drive that meets {condition} has {dies:g} die{'s' * (dies != 1)} "
        f"on {channels:g} channel{'s' * (channels != 1)}: {names}."
    )


def summary_text(sweep: Sweep, out: Path) -> str:
    parts = []
    if len(sweep.designs) <= MOST_PRINTED_DESIGNS:
        parts.append(aligned(design_table(sweep, sweep.designs, sweep.plots)) + "\n")
    parts += [*sweep.notes, target_text(sweep), tally([row.outcome for row in sweep.rows])]
    parts += [f"Table:  {out / 'sweep.csv'}", f"Report: {out / 'report.html'}"]
    return "\n".join(filter(None, parts))


def rows_by_warning(sweep: Sweep) -> dict[str, list[Row]]:
    """The most common first."""
    rows: dict[str, list[Row]] = defaultdict(list)
    for row in sweep.rows:
        for warning in row.warnings:
            rows[warning].append(row)
    return dict(sorted(rows.items(), key=lambda item: -len(item[1])))


def which_points(rows: Sequence[Row], sweep: Sweep) -> str:
    if len(rows) == len(sweep.rows):
        return "every point"
    more = f" and {len(rows) - 1} more" if rows[1:] else ""
    return point_name(rows[0], sweep) + more


def problems(sweep: Sweep) -> list[str]:
    """The first few reasons for missing results, and the first few warnings."""
    failures: dict[str, list[Row]] = defaultdict(list)
    for row in sweep.rows:
        if not row.ok:
            failures[f"{row.outcome.status}: {row.outcome.reason}"].append(row)
    lines = []
    for column, found in (("reason", failures), ("warnings", rows_by_warning(sweep))):
        texts = [f"{which_points(rows, sweep)}: {text}" for text, rows in found.items()]
        lines += texts[:MOST_PRINTED_PROBLEMS]
        if more := len(texts[MOST_PRINTED_PROBLEMS:]):
            lines.append(f"{more} more, in the column '{column}' of sweep.csv")
    return lines


def plan_text(points: Sequence[Point], notes: Sequence[str], simulator: Simulator) -> str:
    simulator.look_ahead(points)

    def capacity(point: Point) -> str:
        try:
            settings = simulator.settings_of(point)
        except InputError as error:
            return f"invalid: {error}"
        return "fitted" if drive.is_fitted(settings) else size(drive.capacity(settings))

    keys = list(dict.fromkeys(key for point in points for key in point.labels))
    lines = [[*(as_word(p.labels.get(key, "")) for key in keys), capacity(p)] for p in points]
    count = f"{len(points)} point{'s' * (len(points) != 1)}"
    return "\n".join([aligned([[*keys, "capacity"], *lines]), "", *notes, count])
