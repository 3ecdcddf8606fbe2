"""How busy each resource is, and where the bus makes dies wait."""

import re
from collections.abc import Sequence
from statistics import fmean

from ssdtlm.page import Page
from ssdtlm.report import charts, die_map
from ssdtlm.report.charts import Json, Parts, Quantity
from ssdtlm.report.runs import Run
from ssdtlm.results import flatten
from ssdtlm.units import duration, percent

SHARE = Quantity("% of the run", percent, 0.01)
DIE_STATES = {
    "array_share": "array",
    "transfer_share": "transfer",
    "bus_wait_share": "held for the bus",
    "poll_wait_share": "held for a poll",
}
DIE_STATE_COLOURS = {
    "array": charts.BLUE,
    "transfer": charts.GREEN,
    "held for the bus": charts.RED,
    "held for a poll": charts.ORANGE,
}
RESOURCE_NAMES = {
    "channels": "bus",
    "channels encoder": "ECC encoder",
    "channels decoder": "ECC decoder",
    "dies plane": "planes",
    "dram": "DRAM",
    "sram": "SRAM",
}
BUSY_COLOURS = {
    "cmin": 0,
    "cmax": 1,
    "colorscale": [[0, "#f1f5fa"], [0.5, "#74add1"], [0.8, "#2166ac"], [1, "#08214f"]],
    "colorbar": die_map.colour_bar("Utilization") | {"tickformat": ".0%"},
}
MOST_WAITS = 8


def busiest(run: Run) -> Parts:
    """The highest utilization of each kind of resource that the results have."""
    found: dict[str, float] = {}
    for path, value in flatten({**run.results, "config": None, "bottleneck": None}).items():
        if path.endswith("utilization") and isinstance(value, int | float):
            words = " ".join(word for word in re.split("[._]", path)[:-1] if not word.isdigit())
            name = RESOURCE_NAMES.get(words, words)
            found[name] = max(found.get(name, 0), value)
    return found


def add_resources(page: Page, runs: Sequence[Run]) -> None:
    title = "The busiest of each resource"
    shares = [busiest(run) for run in runs]
    highest = {name: max(each.get(name) or 0 for each in shares) for one in shares for name in one}
    names = sorted(filter(highest.get, highest), key=lambda name: -highest[name])
    if len(runs) == 1:
        values = {name: highest[name] for name in names}
        trace = charts.bar_trace("utilization", values, SHARE, charts.BLUE)
        labels = {name: percent(share) for name, share in values.items()}
        charts.add_bars(page, title, [trace], labels, SHARE.by("Resource"))
    elif names:
        cells = [[each.get(name) for name in names] for each in shares]
        trace = die_map.heatmap("utilization", cells, ".0%") | {
            "x": names,
            "y": [run.name for run in runs],
            "hovertemplate": "%{y}, %{x}: %{z:.1%}<extra></extra>",
        }
        layout = {
            "yaxis": charts.row_axis([run.name for run in runs]),
            "xaxis": {"title": {"text": "Resource"}, "showgrid": False},
            "coloraxis": BUSY_COLOURS,
            "margin": {"t": 10},
        }
        page.chart(title, {"data": [trace], "layout": layout}, height=130 + 28 * len(runs))


def add_die_time(page: Page, runs: Sequence[Run]) -> None:
    rows = {
        run.name: {
            name: fmean([die[key] or 0 for die in run["dies"]] or [0])
            for key, name in DIE_STATES.items()
        }
        for run in runs
    }
    title = "A mean die"
    if len(runs) > 1:
        charts.add_stacks(page, title, rows, SHARE.by("Run", "State"), DIE_STATE_COLOURS)
        return
    shares = rows[runs[0].name]
    trace = charts.bar_trace("share", shares, SHARE, list(DIE_STATE_COLOURS.values()))
    labels = {name: percent(share) for name, share in shares.items()}
    charts.add_bars(page, title, [trace], labels, SHARE.by("State"))


def add_map(page: Page, title: str, run: Run) -> None:
    if not run["dies"]:
        return
    dies = die_map.die_trace("dies", run, "utilization", ".0%")
    buses = [[channel["utilization"]] for channel in run["channels"]]
    bus_trace = die_map.heatmap("buses", buses, ".0%") | {
        "xaxis": "x2",
        "hovertemplate": "the bus of channel %{y}: %{z:.1%}<extra></extra>",
    }
    layout: Json = die_map.map_layout(run, BUSY_COLOURS)
    bus_width = max(0.09, 0.97 / (len(dies["z"][0]) + 1))
    layout["xaxis"]["domain"] = [bus_width + 0.03, 1]
    layout["xaxis2"] = {"domain": [0, bus_width], "tickvals": [0], "ticktext": ["Bus"]}
    layout["xaxis2"] |= {"fixedrange": True, "showgrid": False}
    layout["yaxis"]["anchor"] = "x2"
    figure = {"data": [dies, bus_trace], "layout": layout}
    rows = [{"Part": f"bus {index}", "Utilization": share} for index, (share,) in enumerate(buses)]
    rows += die_map.die_rows(run, "utilization", "Utilization")
    page.chart(title, figure, height=die_map.map_height(run), data=rows)


def add_worst_waits(page: Page, run: Run) -> None:
    waits = [
        (wait["wait_us"], index, wait["window"])
        for index, channel in enumerate(run["channels"])
        for wait in channel["worst_waits"]
    ]
    worst = sorted(waits, key=lambda wait: -wait[0])[:MOST_WAITS]
    page.table(
        ["Channel", "Dies waited, in sum", "To record it, add to the run"],
        ([str(i), duration(us), f"--window {window} --channels {i}"] for us, i, window in worst),
        text_columns=(0, 2),
    )


def add_cycles(page: Page, runs: Sequence[Run]) -> None:
    rows = {
        run.name: {step: cycles / requests for step, cycles in run["cycles"].items()}
        for run in runs
        if (requests := run["requests.completed"])
    }
    if rows:
        charts.add_by_cause(
            page, "Firmware cycles by step", rows, Quantity("Cycles a request"), "Step"
        )


def add_utilization(page: Page, runs: Sequence[Run]) -> None:
    page.section("Utilization")
    page.paragraph(
        "A die's transfers and waits count only while its array is idle. "
        "The waits are no part of its utilization."
    )
    with page.columns():
        add_resources(page, runs)
        add_die_time(page, runs)
        add_cycles(page, runs)
    with page.columns():
        for run in runs:
            add_map(page, charts.title_for("Channels and dies", run, runs), run)
    for run in runs:
        if any(channel["worst_waits"] for channel in run["channels"]):
            with page.folded(charts.title_for("The worst intervals of bus waiting", run, runs)):
                add_worst_waits(page, run)
