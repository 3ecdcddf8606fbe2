"""A calibration in words and rows, for the summary and the report."""

import statistics
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ssdtlm.sweep.points import as_word
from ssdtlm.units import MISSING, number

FORMAT_VERSION = 1  # Of calibration.json.
FIGURE_HEADER = ("Measurement", "Figure", "Measured", "Simulated", "Error")
SETTING_HEADER = ("Setting", "Value", "Fits as well")
KINDS = {True: "Fitted", False: "Predicted"}
STATUSES = {
    "decided": "Decided by the measurements",
    "bounded": "Only bounded by the measurements",
    "assumed": "Assumed",
    "known": "Given",
}

Stored = Mapping[str, Any]  # As calibration.json.


def figures(calibration: Stored, *, fitted: bool) -> Iterator[tuple[str, str, Mapping[str, Any]]]:
    for measurement in calibration["measurements"]:
        for field, figure in measurement["figures"].items():
            if figure["fitted"] == fitted:
                yield measurement["name"], field, figure


def signed(error: float | None) -> str:
    return MISSING if error is None else f"{error:+.1%}"


def figure_rows(calibration: Stored, *, fitted: bool) -> list[list[str]]:
    return [
        [name, field, number(each["measured"]), number(each["predicted"]), signed(each["error"])]
        for name, field, each in figures(calibration, fitted=fitted)
    ]


def setting_rows(calibration: Stored, status: str) -> list[list[str]]:
    found = (each for each in calibration["findings"] if each["status"] == status)
    return [[each["key"], as_word(each["value"]), each["allowed"]] for each in found]


def verdict(calibration: Stored) -> str:
    predicted = figures(calibration, fitted=False)
    errors = [abs(each["error"]) for _, _, each in predicted if each["error"] is not None]
    if not errors:
        return (
            "No measured figure was left out of the fit, so nothing here shows how well the drive "
            'predicts. Give some measurements "use": "check".'
        )
    return (
        f"Of the figures that it was not fitted to ({len(errors)}), the median error is "
        f"{statistics.median(errors):.1%} and the worst {max(errors):.1%}."
    )


def aligned(rows: Sequence[Sequence[str]], text_columns: int) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(widths[at]) if at < text_columns else cell.rjust(widths[at])
            for at, cell in enumerate(row)
        )
        yield "  " + "  ".join(cells).rstrip()


def summary_lines(calibration: Stored) -> Iterator[str]:
    yield calibration["name"]
    for status, title in STATUSES.items():
        if status != "known" and (rows := setting_rows(calibration, status)):
            yield from ("", title, *aligned([SETTING_HEADER, *rows], 3))
    for fitted, title in KINDS.items():
        if rows := figure_rows(calibration, fitted=fitted):
            yield from ("", title, *aligned([FIGURE_HEADER, *rows], 2))
    yield from ("", verdict(calibration))
