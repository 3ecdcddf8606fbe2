"""Who held each bus, and who waited for it, where a run recorded that."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ssdtlm.page import Page
from ssdtlm.report.charts import CAUSE_COLOURS, Json, Quantity, colours_of, title_for, translucent
from ssdtlm.report.die_map import DiePosition
from ssdtlm.report.runs import Run
from ssdtlm.units import duration

MOST_DIE_ROWS = 64
# The rows shrink so that they fit into a window together with the ticks of the time axis.
ROW_HEIGHT, LEAST_ROW_HEIGHT = 18, 9
MOST_HEIGHT = MOST_DIE_ROWS * LEAST_ROW_HEIGHT
# Without a wait the chart opens on so many tenures, few enough to be told apart.
TENURES_IN_VIEW = 120
# With one, it opens on the longest, and on so many times its length to either side.
WAITS_AROUND = 2
LONGEST = "Longest wait"
NS_PER_US = 1000


class Tenure(NamedTuple):
    channel: int
    chip: int
    die: int
    from_ns: float
    to_ns: float
    waited_ns: float
    command: str
    cause: str
    request: int | None

    @property
    def owner(self) -> DiePosition:
        return DiePosition(self.channel, self.chip, self.die)

    @property
    def asked_ns(self) -> float:
        return self.from_ns - self.waited_ns


class Canvas:
    """A row for each die, or for each channel if the dies are too many; and the time axis."""

    def __init__(self, tenures: Sequence[Tenure]) -> None:
        self.dies = sorted({tenure.owner for tenure in tenures})
        self.by_die = len(self.dies) <= MOST_DIE_ROWS
        self.rows = {name: row for row, name in enumerate(dict.fromkeys(map(self.name, self.dies)))}
        self.height = min(ROW_HEIGHT * len(self.rows), MOST_HEIGHT)
        self.clock = Quantity.time(max(tenure.to_ns for tenure in tenures) / NS_PER_US)

    def name(self, die: DiePosition) -> str:
        return die.name if self.by_die else f"channel {die.channel}"

    def y(self, tenure: Tenure) -> int:
        return self.rows[self.name(tenure.owner)]

    def x(self, nanoseconds: float) -> float:
        return float(f"{nanoseconds / NS_PER_US / self.clock.scale:.15g}")

    def span(self, tenures: Sequence[Tenure]) -> list[float]:
        first = min(tenure.asked_ns for tenure in tenures)
        return [self.x(first), self.x(max(tenure.to_ns for tenure in tenures))]

    def around_wait(self, tenure: Tenure) -> list[float]:
        margin = WAITS_AROUND * tenure.waited_ns
        return [self.x(max(0, tenure.asked_ns - margin)), self.x(tenure.from_ns + margin)]

    def wait_y(self, tenure: Tenure) -> float:
        """In a channel's row the bus is never free during a wait, so waits run under the bars."""
        return self.y(tenure) + (0 if self.by_die else 0.35)

    def bands(self) -> list[Json]:
        """Shades every other channel, since the rows of one channel share a bus."""
        rows: dict[int, list[int]] = {}
        for die in self.dies:
            rows.setdefault(die.channel, []).append(self.rows[self.name(die)])
        shade = {"type": "rect", "layer": "below", "fillcolor": "#00000010", "line": {"width": 0}}
        return [
            {**shade, "xref": "paper", "x0": 0, "x1": 1, "y0": own[0] - 0.5, "y1": own[-1] + 0.5}
            for own in list(rows.values())[1::2]
        ]


def waited(tenure: Tenure) -> str:
    return f"waited {duration(tenure.waited_ns / NS_PER_US)}"


def describe(tenure: Tenure) -> str:
    text = f"{tenure.owner.name}: {tenure.command}"
    if tenure.request is not None:
        text += f", request {tenure.request}"
    held = f"held {duration((tenure.to_ns - tenure.from_ns) / NS_PER_US)}"
    return f"{text}\n{held}" + f", {waited(tenure)}" * bool(tenure.waited_ns)


def bars(name: str, spans_ns: Sequence[tuple[float, float]], canvas: Canvas) -> Json:
    return {
        "type": "bar",
        "orientation": "h",
        "name": name,
        "base": [canvas.x(start) for start, _ in spans_ns],
        "x": [canvas.x(round(end - start, 3)) for start, end in spans_ns],
        "hovertemplate": "%{customdata}<extra>%{fullData.name}</extra>",
    }


def holding_trace(cause: str, colour: str, tenures: Sequence[Tenure], canvas: Canvas) -> Json:
    return bars(cause, [(tenure.from_ns, tenure.to_ns) for tenure in tenures], canvas) | {
        "y": [canvas.y(tenure) for tenure in tenures],
        "width": 0.7 if canvas.by_die else 0.45,
        # The outline keeps a command's few nanoseconds visible, and parts bars that touch.
        "marker": {"color": translucent(colour, 0.7), "line": {"color": colour, "width": 0.5}},
        "customdata": [describe(tenure) for tenure in tenures],
    }


def waiting_trace(tenures: Sequence[Tenure], canvas: Canvas) -> Json:
    """Thin bars, since a line has hover text only at its ends."""
    return bars("waiting", [(tenure.asked_ns, tenure.from_ns) for tenure in tenures], canvas) | {
        "y": [canvas.wait_y(tenure) for tenure in tenures],
        "width": 0.25,
        "marker": {"color": "#aab4bf", "line": {"width": 0}},
        "customdata": [f"{tenure.owner.name} {waited(tenure)}" for tenure in tenures],
    }


def longest_wait_marks(tenure: Tenure, canvas: Canvas) -> tuple[Json, Json]:
    """A line along it, and a label."""
    start, end, y = canvas.x(tenure.asked_ns), canvas.x(tenure.from_ns), canvas.wait_y(tenure)
    line = {"type": "line", "x0": start, "x1": end, "y0": y, "y1": y, "line": {"width": 3}}
    label = {
        "text": f"{LONGEST}: {tenure.owner.name} {waited(tenure)}",
        **{"x": (start + end) / 2, "y": y, "ax": 0, "ay": 24 if 2 * y < len(canvas.rows) else -24},
        **{"bgcolor": "white", "bordercolor": "#24292f", "arrowwidth": 1},
    }
    return line, label


def row_axis(canvas: Canvas) -> Json:
    step = math.ceil(len(canvas.rows) / MOST_DIE_ROWS)
    return {
        "tickvals": list(canvas.rows.values())[::step],
        "ticktext": list(canvas.rows)[::step],
        "tickfont": {"size": min(12, step * canvas.height // len(canvas.rows))},
        "range": [len(canvas.rows) - 0.5, -0.5],
        "ticklabelstandoff": 4,
        "showgrid": False,
        "fixedrange": True,
    }


def timeline_layout(tenures: Sequence[Tenure], canvas: Canvas) -> Json:
    longest = max(tenures, key=lambda tenure: tenure.waited_ns)
    shapes, labels = canvas.bands(), []
    if longest.waited_ns:
        first, opening = LONGEST, canvas.around_wait(longest)
        line, label = longest_wait_marks(longest, canvas)
        shapes.append(line)
        labels.append(label)
    else:
        first, opening = "Start", canvas.span(tenures[:TENURES_IN_VIEW])
    buttons = [
        {"label": name, "method": "relayout", "args": [{"xaxis.range": span}]}
        for name, span in {first: opening, "All": canvas.span(tenures)}.items()
    ]
    corner = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom", "pad": {"b": 6}}
    return {
        "barmode": "overlay",
        "showlegend": True,
        "legend": {"y": 0, "yref": "container"},
        "margin": {"t": 44},
        "shapes": shapes,
        "annotations": labels,
        "updatemenus": [
            {"type": "buttons", "direction": "right", "showactive": False, "buttons": buttons}
            | corner
        ],
        "xaxis": {
            "title": {"text": f"Simulated time, {canvas.clock.unit}"},
            "range": opening,
            "exponentformat": "none",
        },
        "yaxis": row_axis(canvas),
    }


def add_timeline(page: Page, title: str, timeline: Mapping[str, Any]) -> None:
    tenures = list(map(Tenure, *(timeline["tenures"][column] for column in Tenure._fields)))
    if not tenures:
        page.paragraph(f"{title}: no bus was used in the recorded window.")
        return
    canvas = Canvas(tenures)
    traces = [
        holding_trace(cause, colour, [t for t in tenures if t.cause == cause], canvas)
        for cause, colour in colours_of(sorted({t.cause for t in tenures}), CAUSE_COLOURS).items()
    ]
    if waiting := [tenure for tenure in tenures if tenure.waited_ns]:
        traces.insert(0, waiting_trace(waiting, canvas))
    caption = "A bar is a die holding its channel's bus, in the colour of its cause."
    if timeline["truncated"]:
        caption += f" Only the first {len(tenures):,} tenures are kept: --window chooses others."
    page.chart(
        title,
        {"data": traces, "layout": timeline_layout(tenures, canvas)},
        caption=caption,
        height=130 + max(canvas.height, 4 * ROW_HEIGHT),
        data=(tenure._asdict() for tenure in tenures),
    )


def add_timelines(page: Page, runs: Sequence[Run]) -> None:
    if any(run.timeline for run in runs):
        page.section("Bus timeline")
        page.paragraph("Drag to zoom; shift-drag to pan.")
    for run in runs:
        if run.timeline:
            add_timeline(page, title_for("Bus tenures", run, runs), run.timeline)
