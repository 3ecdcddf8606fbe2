"""report.html: measured beside simulated, with fitted and predicted figures told apart."""

from pathlib import Path
from typing import Any

from ssdtlm.calibrate import tables
from ssdtlm.calibrate.tables import FORMAT_VERSION, KINDS, Stored
from ssdtlm.errors import InputError
from ssdtlm.files import read_versioned_json
from ssdtlm.page import COLOURS, Page

MARKERS = {
    True: {"symbol": "square-open", "color": COLOURS[1], "size": 11, "line": {"width": 2}},
    False: {"symbol": "circle", "color": COLOURS[0], "size": 9},
}
MEASURED = {"symbol": "line-ns-open", "color": "#24292f", "size": 16, "line": {"width": 2}}
UNITS = {"throughput.iops": "IOPS", "throughput.mb_per_s": "MB/s", "write_amplification": "WAF"}
ROW_HEIGHT, MARGINS = 22, 120

Chart = dict[str, Any]


def dots(name: str, marker: dict[str, Any], points: dict[str, float | None]) -> dict[str, Any]:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": name,
        "marker": marker,
        "x": [*points.values()],
        "y": [*points],
    }


def in_rows(traces: list[dict[str, Any]], rows: list[str], axis: dict[str, Any]) -> Chart:
    names = {
        "type": "category",
        "categoryarray": rows,
        "range": [len(rows) - 0.5, -0.5],
        "dtick": 1,
    }
    data = [trace for trace in traces if trace["x"]]
    return {"data": data, "layout": {"xaxis": axis, "yaxis": names, "showlegend": True}}


def field_chart(calibration: Stored, field: str) -> Chart:
    own = {
        m["name"]: m["figures"][field] for m in calibration["measurements"] if field in m["figures"]
    }
    measured = {name: figure["measured"] for name, figure in own.items() if figure["measured"]}
    traces = [dots("Measured", MEASURED, measured)]
    for fitted, kind in KINDS.items():
        points = {name: each["predicted"] for name, each in own.items() if each["fitted"] == fitted}
        traces.append(dots(kind, MARKERS[fitted], points))
    unit = UNITS.get(field, "µs" if "_us" in field else field)
    return in_rows(traces, [*own], {"title": {"text": unit}, "rangemode": "tozero"})


def agreement_chart(calibration: Stored) -> Chart:
    """Each figure's error, against a line at none."""
    traces, place = [], 0
    for fitted, kind in KINDS.items():
        found = [x for x in tables.figures(calibration, fitted=fitted) if x[2]["error"] is not None]
        traces.append(
            dots(kind, MARKERS[fitted], {})
            | {
                "x": [*range(place + 1, place + len(found) + 1)],
                "y": [100 * figure["error"] for _, _, figure in found],
                "customdata": [f"{name}: {field}" for name, field, _ in found],
                "hovertemplate": "%{customdata}<br>%{y:+.1f}%",
            }
        )
        place += len(found)
    layout = {
        "xaxis": {"title": {"text": "Figure, in the order of the tables"}, "tickformat": "d"},
        "yaxis": {"title": {"text": "Simulated − measured, %"}, "zeroline": True},
        "showlegend": True,
    }
    return {"data": [trace for trace in traces if trace["x"]], "layout": layout}


def make_report(calibration: Stored) -> Page:
    page = Page(f"ssdtlm calibration: {calibration['name']}")
    page.paragraph(tables.verdict(calibration))
    if calibration["source"]:
        page.paragraph(f"Measurements: {calibration['source']}")
    for warning in calibration["warnings"]:
        page.warning(warning)
    page.section("Measured and simulated")
    page.chart(
        "Errors",
        agreement_chart(calibration),
        data=[
            {"measurement": name, "figure": field, **figure}
            for fitted in KINDS
            for name, field, figure in tables.figures(calibration, fitted=fitted)
        ],
        caption="Only the predicted figures test the drive. The fitted ones were made to agree.",
    )
    fields = [field for each in calibration["measurements"] for field in each["figures"]]
    with page.columns():
        for field in dict.fromkeys(fields):
            height = MARGINS + ROW_HEIGHT * fields.count(field)
            page.chart(field, field_chart(calibration, field), height=height)
    for fitted, kind in KINDS.items():
        if rows := tables.figure_rows(calibration, fitted=fitted):
            page.section(kind)
            page.table(tables.FIGURE_HEADER, rows, text_columns=(0, 1))
    page.section("Settings")
    for status, title in tables.STATUSES.items():
        if rows := tables.setting_rows(calibration, status):
            page.heading(title)
            page.table(tables.SETTING_HEADER, rows, text_columns=(0, 1, 2))
    page.paragraph("All other settings have their defaults, which are assumed too.")
    page.section("Runs")
    runs = (
        [each["name"], each["run"], " ".join(each["warnings"])]
        for each in calibration["measurements"]
    )
    page.table(("Measurement", "Folder", "Warnings"), runs, text_columns=(0, 1, 2))
    return page


def report_of(folder: Path) -> Page:
    path = folder / "calibration.json"
    calibration = read_versioned_json(path, FORMAT_VERSION)
    try:
        return make_report(calibration)
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"'{path}' is not as ssdtlm calibrate writes it: {error!r}") from error
