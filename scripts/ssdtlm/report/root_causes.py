"""What stands at the end of the chains of waits."""

from collections.abc import Mapping, Sequence

from ssdtlm.page import Page
from ssdtlm.report import charts
from ssdtlm.report.charts import Parts, Quantity, total
from ssdtlm.report.runs import Run
from ssdtlm.units import percent

# GC and the map have the colours of their causes, and the parts those of their stages.
ROOT_COLOURS = {
    "host": "#c7a76c",
    "outage": "#000000",
    "link": "#7f3c8d",
    "cores": "#b39ddb",
    "accelerator": "#cc79a7",
    "host_memory": "#393b79",
    "interconnect": "#aaaaaa",
    "memory": "#555555",
    "one_shot": "#fdd0a2",
    "gc": charts.CAUSE_COLOURS["gc"],
    "map": charts.CAUSE_COLOURS["map"],
    "dies": "#0072b2",
    "bus": "#e69f00",
    "ecc": "#56b4e9",
}


def largest_first(parts: Parts) -> Parts:
    return dict(sorted(parts.items(), key=lambda part: -(part[1] or 0)))


def first_cause(parts: Parts) -> str:
    name, time = next(iter(largest_first(parts).items()))
    return f"{name} ({percent((time or 0) / total(parts))})"


def add_root_bars(page: Page, title: str, roots: Parts) -> None:
    quantity = Quantity.time(max(time or 0 for time in roots.values()))
    labels = charts.share_labels(largest_first(roots), quantity)
    colours = list(charts.colours_of(labels, ROOT_COLOURS).values())
    trace = charts.bar_trace(
        "root cause", {name: roots[name] for name in labels}, quantity, colours
    )
    charts.add_bars(page, title, [trace], labels, quantity.by("Root cause"))


def add_root_causes(page: Page, runs: Sequence[Run], groups: Mapping[str, str]) -> None:
    """Charts for each group of requests. The results of earlier releases have no root causes."""
    known = [
        run for run in runs if all(total(run[f"root_causes_us.{group}"] or {}) for group in groups)
    ]
    if not known:
        return
    page.section("Root causes")
    page.paragraph(
        "The same time, with each wait followed to its end: whoever waits for a slot, a lock or "
        "the buffer waits for what the holder waits for."
    )
    for run in runs:
        if run in known:
            firsts = (f"{groups[g]}: {first_cause(run[f'root_causes_us.{g}'])}" for g in groups)
            words = f"The first root cause, {'; '.join(firsts)}."
        else:
            words = "These results have no root causes."
        page.paragraph(words if len(runs) == 1 else f"{run.name}: {words}")
    with page.columns():
        for group, name in groups.items():
            title = f"Root causes, {name}"
            rows = {run.name: run[f"root_causes_us.{group}"] for run in known}
            if len(runs) == 1:
                add_root_bars(page, title, rows[runs[0].name])
            else:
                quantity = Quantity.time(max(map(total, rows.values()))).by("Run", "Root cause")
                charts.add_stacks(page, title, rows, quantity, ROOT_COLOURS)
