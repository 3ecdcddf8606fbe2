"""Where the latency goes, and whom the waits are for."""

import shlex
from collections import Counter
from collections.abc import Mapping, Sequence

from ssdtlm.page import Page
from ssdtlm.report import charts
from ssdtlm.report.charts import Parts, Quantity, total
from ssdtlm.report.root_causes import add_root_causes
from ssdtlm.report.runs import Run
from ssdtlm.units import duration

GROUP_NAMES = {"all": "all requests", "slowest_1pct": "slowest 1%"}

# Waits are warm, work is cool.
STAGE_COLOURS = {
    "host_software": "#c7a76c",
    "host_queue": "#8c6d31",
    "outage": "#000000",
    "link": "#7f3c8d",
    "core_wait": "#fb9a99",
    "firmware": "#b39ddb",
    "lock_wait": "#cc79a7",
    "buffer_wait": "#fdd0a2",
    "space_wait": "#a50f15",
    "map_miss": "#f0e442",
    "host_memory": "#393b79",
    "interconnect": "#aaaaaa",
    "memory": "#555555",
    "die_wait": "#e69f00",
    "bus_wait": "#d55e00",
    "bus_command": "#a6d854",
    "array": "#0072b2",
    "status_poll": "#17becf",
    "transfer": "#009e73",
    "ecc": "#56b4e9",
}


def time_of(rows: Mapping[str, Parts]) -> Quantity:
    return Quantity.time(max(map(total, rows.values())))


def add_stage_stacks(page: Page, title: str, rows: Mapping[str, Parts], row: str) -> None:
    charts.add_stacks(page, title, rows, time_of(rows).by(row, "Stage"), STAGE_COLOURS)


def add_stage_bars(page: Page, run: Run, group: str, shown: Sequence[str]) -> None:
    """A bar for each stage, in which a wait is divided by whom it was for."""
    stages, waits = run[f"stages_us.{group}"], run[f"waited_for_us.{group}"]
    quantity = Quantity.time(max(value or 0 for value in stages.values()))
    rest = {stage: stages.get(stage) for stage in shown if stage not in waits}
    traces = [charts.bar_trace("stage", rest, quantity, "#8a99a8") | {"showlegend": False}]
    causes = dict.fromkeys(cause for parts in waits.values() for cause in parts)
    for cause, colour in charts.colours_of(causes, charts.CAUSE_COLOURS).items():
        waited = {stage: waits[stage].get(cause) for stage in shown if stage in waits}
        if total(waited):
            trace = charts.bar_trace(f"waiting for {cause}", waited, quantity, colour)
            traces.append(trace | {"showlegend": True})
    labels = dict.fromkeys(shown, "0") | charts.share_labels(stages, quantity)
    title = f"Stages, {GROUP_NAMES[group]}"
    charts.add_bars(page, title, traces, labels, quantity.by("Stage", "Part"))


def waits_by_cause(run: Run, group: str) -> Parts:
    sums: Counter[str] = Counter()
    for parts in run[f"waited_for_us.{group}"].values():
        sums.update({cause: value or 0 for cause, value in parts.items()})
    return sums


def add_comparison(page: Page, runs: Sequence[Run], stages: Sequence[str]) -> None:
    with page.columns():
        for group, name in GROUP_NAMES.items():
            rows = {run.name: run[f"stages_us.{group}"] for run in runs}
            add_stage_stacks(page, f"Stages, {name}", rows, "Run")
        for group, name in GROUP_NAMES.items():
            rows = {run.name: waits_by_cause(run, group) for run in runs}
            title = f"Whom the waits were for, {name}"
            quantity = time_of(rows).by("Run", "Waited for")
            charts.add_stacks(page, title, rows, quantity, charts.CAUSE_COLOURS)
    for group, name in GROUP_NAMES.items():
        with page.folded(f"The stages as a table, {name}"):
            page.table(
                ["Stage", *(run.name for run in runs)],
                ([s, *(duration(run[f"stages_us.{group}.{s}"]) for run in runs)] for s in stages),
            )


def add_stages(page: Page, runs: Sequence[Run]) -> None:
    means = [run[f"stages_us.{group}"] for run in runs for group in GROUP_NAMES]
    names = dict.fromkeys(stage for stages in means for stage in stages)
    used = [stage for stage in names if any(stages.get(stage) for stages in means)]
    if not used:
        return
    page.section("Stages")
    page.paragraph(
        "The mean time in each stage of a request's critical path. "
        "The stages add up to the mean latency."
    )
    if len(runs) > 1:
        add_comparison(page, runs, used)
    else:
        with page.columns():
            for group in GROUP_NAMES:
                add_stage_bars(page, runs[0], group, used)
    add_root_causes(page, runs, GROUP_NAMES)
    if len(runs) > 1 or runs[0]["platform"]:  # Only the platform can repeat its run.
        return
    explain = f"ssdtlm explain {shlex.quote(str(runs[0].folder))}"
    page.paragraph("To see the chain of waits of the slowest request, or of one in the tail:")
    page.code(f"{explain} --slowest")
    page.code(f"{explain} --percentile 99")
