"""A sweep in words and plain tables, for the terminal and for the report."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.sweep import drive
from ssdtlm.sweep.designs import COST, DIE, NO_FIGURE, POWER, Design, design_axes, ranked
from ssdtlm.sweep.engine import tally
from ssdtlm.sweep.metrics import MARGIN, Metric, metric_named, metric_of, under
from ssdtlm.sweep.points import Point, as_word
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import LOAD, Study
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
    axes = [*sweep.study.axes, *[LOAD] * bool(sweep.study.loads)]
    return ", ".join(f"{axis}={as_word(row.labels[axis])}" for axis in axes)


def aligned(lines: Sequence[Sequence[str]]) -> str:
    printable = [[c if c.isprintable() else repr(c) for c in line] for line in lines]
    widths = [max(map(len, column)) for column in zip(*printable, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in printable)


@dataclass(frozen=True)
class Column:
    heading: str
    cell: Callable[[Design], str]
    is_text: bool = True


def design_table(designs: Sequence[Design], columns: Sequence[Column]) -> list[list[str]]:
    """A header, and a line for each design."""
    lines = ([column.cell(design) for column in columns] for design in designs)
    return [[column.heading for column in columns], *lines]


def figure_columns(sweep: Sweep, metrics: Sequence[Metric]) -> list[Column]:
    """The axes, and those of the metrics that some design has."""

    def label(key: str, design: Design) -> str:
        return design.labels[key]

    names = short_names(design_axes(sweep.study))
    different = {(metric.field, metric.load): metric for metric in metrics}.values()
    return [Column(name, partial(label, key)) for key, name in names.items()] + [
        Column(metric.heading, partial(Design.describe, metric=metric), is_text=False)
        for metric in different
        if any(design.figure(metric) is not None for design in sweep.designs)
    ]


def tail_cause_field(margin: Metric | None) -> str:
    """A bound on the latency of reads, or of writes, is missed by the slowest of those."""
    figure = metric_of(margin.name.removeprefix(MARGIN)).field if margin else ""
    op = re.search(r"\blatency_us\.(read|write)\.", figure)
    return f"bottleneck.{op[1]}_tail_root_cause" if op else "bottleneck.tail_root_cause"


def lacks_figure(design: Design, margin: Metric | None) -> bool:
    if margin and design.least(margin) is not None:
        return False
    return any(text.startswith(NO_FIGURE) for row in design.rows for text in row.warnings)


def obstacle(design: Design, margin: Metric | None = None) -> str:
    """Why it misses under one load. A drive that keeps up with its load misses by its latency."""
    if failed := [row for row in design.rows if not row.ok]:
        return failed[0].outcome.status
    if lacks_figure(design, margin):
        return NO_FIGURE
    if design.bottleneck == "arrival_rate":
        return f"tail: {design.most_named(tail_cause_field(margin))}"
    return design.bottleneck


def columns_of(sweep: Sweep, metrics: Sequence[Metric]) -> list[Column]:
    def bottleneck(load: str, design: Design) -> str:
        return design.under(load).bottleneck

    columns = figure_columns(sweep, metrics)
    for load in sweep.study.load_names:
        columns.append(Column(under("Bottleneck", load), partial(bottleneck, load)))
    if any(design.unsettled for design in sweep.designs):
        columns.append(Column("Steady state", lambda design: "not settled" * design.unsettled))
    if sweep.has_targets:
        columns.append(Column("Target", lambda each: "met" if each.meets_target else "missed"))
    return columns


def target_columns(sweep: Sweep) -> list[Column]:
    """With several loads the margins take the place of the figures, or no line would hold them."""

    def is_short(run: Design, metric: Metric) -> bool:
        return not run.meets_target and (run.least(metric) or 0) <= 0

    def margin(metric: Metric, design: Design) -> str:
        run = design.under(metric.load)
        tells_why = is_short(run, metric) if metric.load else lacks_figure(run, metric)
        why = f"({obstacle(run, metric)}) " if tells_why else ""
        return why + metric.describe(run.least(metric))

    def verdict(design: Design) -> str:
        """With each miss that no margin shows."""
        words = ["met" if design.meets_target else "missed"]
        for load, run in design.loads.items():
            is_shown = any(is_short(run, metric) for metric in sweep.margins_under(load))
            if not run.meets_target and (run.unsettled or not is_shown):
                words.append(f"{load}: {'not settled' if run.unsettled else obstacle(run)}")
        return "; ".join(words)

    metrics = (metric for load in sweep.study.load_names for metric in sweep.margins_under(load))
    margins = [Column(m.heading, partial(margin, m), is_text=False) for m in metrics]
    if sweep.study.loads:
        power = replace(POWER, title="Highest mean power")
        figures = figure_columns(sweep, (metric_named("dies"), COST, power))
        return [Column("Targets", verdict), *figures, *margins]
    *columns, last = columns_of(sweep, (*sweep.plots, COST, POWER))
    return [last, *columns, *margins]


def targets_in_words(study: Study) -> str:
    if any(load.targets for load in study.loads.values()):
        return "every target"
    if len(study.targets) == 1:
        return study.targets[0].text
    return " and ".join(target.as_operand_of_and for target in study.targets) or "the target"


def answer_text(best: Sequence[Design], targets: str) -> str:
    """Of the cheapest designs that meet the targets, which cost the same."""
    first = best[0]
    dies, channels = first.mean("dies"), first.mean("channels")
    cost, power = first.figure(COST), first.figure(POWER)
    named = f": {first.name}" if first.labels else ""
    prices = "" if COST.name in first.rows[0].labels else " at assumed prices"
    when = " on average under its heaviest load" * bool(first.loads)
    draws = f", and draws {POWER.describe(power)} W{when}" if power else ""
    others = "; or ".join(design.name for design in best[1:MOST_NAMED_DESIGNS])
    if more := len(best[MOST_NAMED_DESIGNS:]):
        others += f"; or {more} more"
    return (
        f"The cheapest drive that meets {targets} has {dies:g} die{'s' * (dies != 1)} "
        f"on {channels:g} channel{'s' * (channels != 1)}{named}. "
        f"Each die holds {first.describe(DIE)}. "
        f"The drive costs {COST.describe(cost)}{prices}{draws}."
        + f" As cheap: {others}."
        * bool(others)
    )


def target_text(sweep: Sweep) -> str:
    if not sweep.has_targets:
        return ""
    targets = targets_in_words(sweep.study)
    meeting = ranked(design for design in sweep.designs if design.meets_target)
    if not meeting:
        unmet = [
            load
            for load in sweep.study.loads
            if not any(design.under(load).meets_target for design in sweep.designs)
        ]
        return f"No drive meets {targets}." + f" All miss under {', '.join(unmet)}." * bool(unmet)
    if (least := meeting[0].figure(COST)) is None:
        return f"{len(meeting)} of {len(sweep.designs)} designs meet {targets}."
    return answer_text([design for design in meeting if design.figure(COST) == least], targets)


def printed_table(sweep: Sweep) -> str:
    """Of many designs, only the cheapest that meet the targets."""
    designs, is_short = sweep.designs, len(sweep.designs) <= MOST_PRINTED_DESIGNS
    if not sweep.has_targets:
        columns = columns_of(sweep, sweep.plots_by_load)
        return aligned(design_table(designs, columns)) + "\n" if is_short else ""
    shown = [each for each in ranked(designs) if is_short or each.meets_target]
    shown = shown[:MOST_PRINTED_DESIGNS]
    rest = "" if is_short else f"\n{len(designs) - len(shown)} more designs are in the report."
    return aligned(design_table(shown, target_columns(sweep))) + rest + "\n" if shown else ""


def summary_text(sweep: Sweep, out: Path) -> str:
    parts = [printed_table(sweep)]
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
