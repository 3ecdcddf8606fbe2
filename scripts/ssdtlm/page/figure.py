"""Plotly figures as plain data whose texts stay text, and their common look."""

import html
import json
from collections.abc import Mapping
from typing import Any, Protocol

from plotly.utils import PlotlyJSONEncoder

# The first seven are Okabe and Ito's, which the colour-blind can tell apart.
COLOURS = (
    *("#0072b2", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#56b4e9", "#f0e442"),
    *("#555555", "#7f3c8d", "#8c6d31", "#a6d854", "#aaaaaa"),
)

AXIS = {
    "automargin": True,
    "gridcolor": "#e8eaed",
    "linecolor": "#b8bec6",
    "zeroline": False,
    "title": {"standoff": 8},
}

TEMPLATE = {
    "layout": {
        "colorway": COLOURS,
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": "#24292f"},
        "margin": {"l": 10, "r": 20, "t": 30, "b": 10},
        "legend": {"orientation": "h", "x": 0, "y": 1.02, "yanchor": "bottom"},
        "hoverlabel": {"namelength": -1},
        "xaxis": AXIS,
        "yaxis": AXIS,
    }
}


class GraphObject(Protocol):
    data: Any
    layout: Any


# A plotly.graph_objects.Figure, or the same as plain data: {"data": [...], "layout": {...}}.
Figure = GraphObject | Mapping[str, Any]


def as_text(value: Any) -> Any:
    """Escape every string, since Plotly reads tags and links in labels. A newline breaks a line.

    Only `hovertemplate` and `texttemplate` keep their markup, so users' text must reach them
    through a variable, such as %{fullData.name} or %{customdata}.
    """
    if isinstance(value, str):
        return html.escape(value, quote=False).replace("\n", "<br>")
    if isinstance(value, list):
        return [as_text(item) for item in value]
    if isinstance(value, dict):
        markup = ("hovertemplate", "texttemplate")
        return {key: item if key in markup else as_text(item) for key, item in value.items()}
    return value


def plain(figure: Figure) -> dict[str, Any]:
    """Its traces and layout, in the types of JSON."""
    # Part by part, since a whole figure would pack NumPy's arrays in base64.
    parts = (
        figure if isinstance(figure, Mapping) else {"data": figure.data, "layout": figure.layout}
    )
    return {"layout": {}, **json.loads(json.dumps(parts, cls=PlotlyJSONEncoder))}
