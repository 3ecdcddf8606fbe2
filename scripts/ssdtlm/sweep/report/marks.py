"""Designs as marks in the plane of two metrics, with some of them picked out."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ssdtlm.page import Page
from ssdtlm.report.charts import BLUE
from ssdtlm.sweep.designs import Design
from ssdtlm.sweep.metrics import Metric
from ssdtlm.sweep.report.axes import Json, metric_layout
from ssdtlm.sweep.report.tables import data_of, hover_text

# Of the marks under the pointer, Plotly names the smallest, and it takes each for a disc. So the
# picked ones are discs, and the others rings that are a little larger: a disc always names its own.
DISC = {"color": BLUE, "size": 10}
RING = {"color": "#8a929b", "size": 12, "symbol": "circle-open"}
MOST_NAMED_IN_ONE_PLACE = 3


@dataclass(frozen=True)
class Marks:
    designs: Sequence[Design]
    is_picked: Callable[[Design], bool]
    picked: str  # The names in the legend.
    others: str
    hovered: Sequence[Metric]

    def add_chart(
        self, page: Page, title: str, x: Metric, y: Metric, level: float | None = None
    ) -> None:
        """`level` is that of a target, in y."""
        shown = [each for each in self.designs if None not in (each.figure(x), each.figure(y))]
        if not shown:
            return
        picked = list(filter(self.is_picked, shown))
        others = [design for design in shown if not self.is_picked(design)]
        traces = [
            self._trace(self.others, others, x, y) | {"marker": RING},
            self._trace(self.picked, picked, x, y) | {"marker": DISC},
        ]
        layout = {
            "xaxis": metric_layout(x, shown, from_zero=False),
            "yaxis": metric_layout(y, shown, from_zero=False, also=level),
            "showlegend": True,
            "hovermode": "closest",
        }
        if level is not None:
            line = {"color": "#d55e00", "dash": "dash", "width": 1.5}
            across = {"type": "line", "xref": "paper", "x0": 0, "x1": 1, "y0": level, "y1": level}
            layout["shapes"] = [across | {"line": line, "name": "Target", "showlegend": True}]
        data = [data_of(each, (x, y)) | {self.picked: self.is_picked(each)} for each in shown]
        page.chart(title, {"data": traces, "layout": layout}, data=data)

    def _trace(self, name: str, designs: Sequence[Design], x: Metric, y: Metric) -> Json:
        places = [(design.figure(x), design.figure(y)) for design in designs]
        alike = defaultdict(list)
        for design, place in zip(designs, places, strict=True):
            alike[place].append(design)
        return {
            "type": "scatter",
            "mode": "markers",
            "name": name,
            "x": [place[0] for place in places],
            "y": [place[1] for place in places],
            "customdata": [f"{name}\n{self._text(alike[place])}" for place in places],
            "hovertemplate": "%{customdata}<extra></extra>",
        }

    def _text(self, designs: Sequence[Design]) -> str:
        """Marks in one place hide each other, so each names them all."""
        first, *rest = designs[:MOST_NAMED_IN_ONE_PLACE]
        lines = [hover_text(first, self.hovered), *(f"Here too: {each.name}" for each in rest)]
        more = len(designs) - MOST_NAMED_IN_ONE_PLACE
        return "\n".join(lines + [f"and {more} more"] * (more > 0))
