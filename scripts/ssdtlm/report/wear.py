"""How evenly the blocks wear, and how long the drive would last."""

from collections.abc import Sequence

from ssdtlm.page import Page
from ssdtlm.report import die_map
from ssdtlm.report.charts import Json, add_run_table
from ssdtlm.report.runs import Run
from ssdtlm.units import number, size

RANKS = {"min": 0, "p10": 10, "p50": 50, "p90": 90, "p99": 99, "max": 100}

COLUMNS = {
    "Fewest erases": lambda run: number(run["wear.erase_counts.min"]),
    "Mean": lambda run: number(run["wear.erase_counts.mean"]),
    "Most": lambda run: number(run["wear.erase_counts.max"]),
    "Standard deviation": lambda run: number(run["wear.erase_counts.stddev"]),
    "Lifetime writes": lambda run: size(run["wear.lifetime.bytes"]),
    "With even wear": lambda run: size(run["wear.lifetime.bytes_if_even"]),
    "Days at this rate": lambda run: number(run["wear.lifetime.days"]),
}


def rank_trace(run: Run) -> Json:
    return {
        "name": run.name,
        "mode": "lines+markers",
        "x": list(RANKS.values()),
        "y": [run[f"wear.erase_counts.{rank}"] for rank in RANKS],
        "line": run.line,
        "hovertemplate": "percentile %{x}: %{y:,} erases<extra>%{fullData.name}</extra>",
    }


def add_erases_by_die(page: Page, run: Run) -> None:
    colours = {
        "cmin": 0,
        "cmax": max(die["erases"] for die in run["dies"]),
        "colorscale": [[0, "#fff5eb"], [0.5, "#fd8d3c"], [1, "#7f2704"]],
        "colorbar": die_map.colour_bar("Erases"),
    }
    figure = {
        "data": [die_map.die_trace("erases", run, "erases", ",")],
        "layout": die_map.map_layout(run, colours),
    }
    rows = die_map.die_rows(run, "erases", "Erases")
    page.chart("Erases in this run, by die", figure, height=die_map.map_height(run), data=rows)


def add_wear(page: Page, runs: Sequence[Run]) -> None:
    page.section("Wear")
    if not any(run["wear.erase_counts.max"] for run in runs):
        page.paragraph("No block has been erased.")
        return
    layout = {
        "showlegend": len(runs) > 1,
        "xaxis": {"title": {"text": "Percentile of the blocks"}},
        "yaxis": {"title": {"text": "Erases since the drive was new"}, "rangemode": "tozero"},
    }
    with page.columns():
        figure = {"data": [rank_trace(run) for run in runs], "layout": layout}
        page.chart("Erases of a block", figure, height=280 + 10 * len(runs))
        if len(runs) == 1 and sum(die["erases"] > 0 for die in runs[0]["dies"]) > 0:
            add_erases_by_die(page, runs[0])
    add_run_table(page, runs, COLUMNS)
    page.paragraph("The lifetime ends when the most worn block reaches nand.endurance.")
