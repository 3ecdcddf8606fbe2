"""A figure of every die, as a map with a row for each channel."""

from collections.abc import Sequence

from ssdtlm.report.charts import Json
from ssdtlm.report.runs import Run

# Beyond these a cell has no room for its figure.
MOST_LABELLED_COLUMNS = 16
MOST_LABELLED_ROWS = 32


def by_channel(run: Run, key: str) -> list[list[float | None]]:
    rows: dict[int, list[float | None]] = {}
    for die in run["dies"]:
        rows.setdefault(die["channel"], []).append(die[key])
    return list(rows.values())


def heatmap(name: str, cells: Sequence[Sequence[float | None]], number_format: str) -> Json:
    is_labelled = len(cells) <= MOST_LABELLED_ROWS and len(cells[0]) <= MOST_LABELLED_COLUMNS
    return {
        "type": "heatmap",
        "name": name,
        "z": cells,
        "coloraxis": "coloraxis",
        "xgap": int(len(cells[0]) <= 4 * MOST_LABELLED_COLUMNS),
        "ygap": int(len(cells) <= 4 * MOST_LABELLED_ROWS),
        "texttemplate": f"%{{z:{number_format}}}" if is_labelled else "",
        "textfont": {"size": 11},
        "hovertemplate": f"die %{{y}}.%{{x}}: %{{z:{number_format}}}<extra></extra>",
    }


def index_axis(title: str, count: int) -> Json:
    return {"title": {"text": title}, "dtick": 2 ** (count // 17).bit_length(), "showgrid": False}


def map_layout(cells: Sequence[Sequence[float | None]], colours: Json) -> Json:
    return {
        "xaxis": index_axis("Die on its channel", len(cells[0])),
        "yaxis": index_axis("Channel", len(cells)) | {"autorange": "reversed"},
        "coloraxis": colours,
        "margin": {"t": 10},
    }


def map_height(cells: Sequence[Sequence[float | None]]) -> int:
    return max(170, min(90 + 24 * len(cells), 700))
