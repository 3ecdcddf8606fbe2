"""A chart in its three forms: in a page, as a figure that stands alone, and as data."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ssdtlm.csv_table import csv_text
from ssdtlm.page.data import Row, drawn_rows
from ssdtlm.page.figure import TEMPLATE, as_text

# Of a figure that stands alone, in pixels and in characters of a line.
WIDTH = 900
TITLE_LINE, TITLE_WIDTH = 20, 85
NOTE_LINE, NOTE_WIDTH = 15, 135
LEGEND_LINE = 20
AXIS_HEIGHT = 70
BESIDE = {
    "orientation": "v",
    "x": 1.02,
    "xanchor": "left",
    "y": 1,
    "yanchor": "top",
    "yref": "paper",
}


@dataclass(frozen=True)
class Chart:
    id: str
    title: str
    source: str  # The page's title.
    caption: str
    height: int
    figure: Mapping[str, Any]  # Plain data, with its texts as they were given.
    data: Sequence[Row] | None  # If it is other than the numbers drawn.

    def rows(self) -> Sequence[Row]:
        return list(drawn_rows(self.figure)) if self.data is None else self.data

    def alone(self) -> dict[str, Any]:
        """The figure with all that the page says around it."""
        figure = self._for_plotly()
        layout = figure["layout"] | self._layout_alone()
        for key, axis in layout.items():
            if key.startswith(("xaxis", "yaxis")):
                layout[key] = {name: value for name, value in axis.items() if name != "unit"}
        return {"data": figure["data"], "layout": layout}

    def script(self) -> str:
        """The JSON that page.js reads."""
        content = self._for_plotly() | {"alone": self._layout_alone(), "csv": csv_text(self.rows())}
        # No "<" may stand in a script element: "</script" would end it.
        text = json.dumps(content, separators=(",", ":"), ensure_ascii=False)
        return text.replace("<", "\\u003c")

    def _for_plotly(self) -> dict[str, Any]:
        figure: dict[str, Any] = as_text(self.figure)
        figure["layout"]["template"] = TEMPLATE
        return figure

    def _layout_alone(self) -> dict[str, Any]:
        title = textwrap.wrap(self.title, TITLE_WIDTH)
        notes = [*textwrap.wrap(self.source, NOTE_WIDTH), *textwrap.wrap(self.caption, NOTE_WIDTH)]
        top = 42 + TITLE_LINE * len(title) + NOTE_LINE * len(notes)
        layout = self.figure["layout"]
        entries = [t for t in self.figure["data"] if t.get("name") and t.get("showlegend", True)]
        # On a page the name of a lone line is in the heading; a bar has its own beside it.
        has_lines = any(trace.get("type", "scatter") == "scatter" for trace in entries)
        has_legend = has_lines or layout.get("showlegend", len(entries) > 1)
        return {
            "title": {
                "text": as_text("\n".join(title)),
                "font": {"size": 15, "weight": "bold"},
                "subtitle": {"text": as_text("\n".join(notes)), "font": {"size": 11}},
                **{"x": 12 / WIDTH, "xanchor": "left", "y": 1, "yanchor": "top", "pad": {"t": 24}},
            },
            "showlegend": has_legend,
            # Beside the plot and at full length, since nobody can scroll it.
            "legend": layout.get("legend", {}) | BESIDE,
            "margin": layout.get("margin", {}) | {"t": top},
            "width": WIDTH,
            "height": top + max(self.height, has_legend * LEGEND_LINE * len(entries) + AXIS_HEIGHT),
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
            "updatemenus": [],
        }
