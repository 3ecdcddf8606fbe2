"""A figure of every die, as a map with a row for each channel."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from ssdtlm.report.charts import Json
from ssdtlm.report.runs import Run

# Beyond these a cell has no room for its figure.
MOST_LABELLED_COLUMNS = 16
MOST_LABELLED_ROWS = 32

Cell = TypeVar("Cell")


class DiePosition(NamedTuple):
    channel: int
    chip: int
    die: int  # Within its chip.

    @classmethod
    def of(cls, die: Mapping[str, Any]) -> "DiePosition":
        return cls(die["channel"], die["chip"], die["die"])

    @property
    def name(self) -> str:
        """As the simulator names it."""
        return f"die {self.channel}.{self.chip}.{self.die}"


def by_channel(run: Run, cell: Callable[[Mapping[str, Any]], Cell]) -> list[list[Cell]]:
    rows: dict[int, list[Cell]] = {}
    for die in run["dies"]:
        rows.setdefault(die["channel"], []).append(cell(die))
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
    }


def die_trace(name: str, run: Run, key: str, number_format: str) -> Json:
    return heatmap(name, by_channel(run, lambda die: die[key]), number_format) | {
        "customdata": by_channel(run, lambda die: DiePosition.of(die).name),
        "hovertemplate": f"%{{customdata}}: %{{z:{number_format}}}<extra></extra>",
    }


def die_rows(run: Run, key: str, heading: str) -> Iterator[Json]:
    return ({"Part": DiePosition.of(die).name, heading: die[key]} for die in run["dies"])


def colour_bar(title: str) -> Json:
    return {"title": {"text": title, "side": "right"}, "thickness": 12, "outlinewidth": 0}


def index_axis(title: str, count: int) -> Json:
    return {"title": {"text": title}, "dtick": 2 ** (count // 17).bit_length(), "showgrid": False}


def map_layout(run: Run, colours: Json) -> Json:
    rows = by_channel(run, lambda die: f"c.{die['chip']}.{die['die']}")
    columns = index_axis("Die: channel.chip.die", len(rows[0]))
    ticks = range(0, len(rows[0]), columns.pop("dtick"))
    return {
        "xaxis": columns | {"tickvals": list(ticks), "ticktext": [rows[0][x] for x in ticks]},
        "yaxis": index_axis("Channel c", len(rows)) | {"autorange": "reversed"},
        "coloraxis": colours,
        "margin": {"t": 10},
    }


def map_height(run: Run) -> int:
    return max(170, min(90 + 24 * len(run["channels"]), 700))
