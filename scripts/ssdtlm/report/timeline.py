"""Who held each bus, and who waited for it, where a run recorded that."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ssdtlm.page import Page
from ssdtlm.report.charts import CAUSE_COLOURS, Json, Quantity, colours_of, title_for
from ssdtlm.report.die_map import DiePosition
from ssdtlm.report.runs import Run
from ssdtlm.units import duration

MOST_DIE_ROWS = 64
# The chart opens on about so many tenures of one bus, few enough to be told apart.
TENURES_IN_VIEW = 120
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


class Canvas:
    """A row for each die, or for each channel if the dies are too many; and the time axis."""

    def __init__(self, tenures: Sequence[Tenure]) -> None:
        self.dies = sorted({tenure.owner for tenure in tenures})
        self.by_die = len(self.dies) <= MOST_DIE_ROWS
        self.rows = {name: row for row, name in enumerate(dict.fromkeys(map(self.name, self.dies)))}
        self.clock = Quantity.time(max(tenure.to_ns for tenure in tenures) / NS_PER_US)

    def name(self, die: DiePosition) -> str:
        return die.name if self.by_die else f"channel {die.channel}"

    def y(self, tenure: Tenure) -> int:
        return self.rows[self.name(tenure.owner)]

    def x(self, nanoseconds: float) -> float:
        return float(f"{nanoseconds / NS_PER_US / self.clock.scale:.15g}")

    def span(self, tenures: Sequence[Tenure]) -> list[float]:
        first = min(tenure.from_ns - tenure.waited_ns * self.by_die for tenure in tenures)
        return [self.x(first), self.x(max(tenure.to_ns for tenure in tenures))]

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


def describe(tenure: Tenure) -> str:
    text = f"{tenure.owner.name}: {tenure.command}"
    if tenure.request is not None:
        text += f", request {tenure.request}"
    text += f"\nheld {duration((tenure.to_ns - tenure.from_ns) / NS_PER_US)}"
    return text + (f", waited {duration(tenure.waited_ns / NS_PER_US)}" if tenure.waited_ns else "")


def holding_trace(cause: str, colour: str, tenures: Sequence[Tenure], canvas: Canvas) -> Json:
    return {
        "type": "bar",
        "orientation": "h",
        "name": cause,
        "base": [canvas.x(tenure.from_ns) for tenure in tenures],
        "x": [canvas.x(round(tenure.to_ns - tenure.from_ns, 3)) for tenure in tenures],
        "y": [canvas.y(tenure) for tenure in tenures],
        "width": 0.7,
        # The outline keeps a command's few nanoseconds visible.
        "marker": {"color": colour, "line": {"color": colour, "width": 0.5}},
        "customdata": [describe(tenure) for tenure in tenures],
        "hovertemplate": "%{customdata}<extra>%{fullData.name}</extra>",
    }


def waiting_trace(tenures: Sequence[Tenure], canvas: Canvas) -> Json:
    x: list[float | None] = []
    y: list[int | None] = []
    for tenure in tenures:
        x += [canvas.x(tenure.from_ns - tenure.waited_ns), canvas.x(tenure.from_ns), None]
        y += [canvas.y(tenure), canvas.y(tenure), None]
    line = {"color": "#8a99a8", "width": 2}
    return {"name": "waiting", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip"}


def around_longest_wait(tenures: Sequence[Tenure]) -> Sequence[Tenure]:
    longest = max(tenures, key=lambda tenure: tenure.waited_ns)
    on_its_bus = [tenure for tenure in tenures if tenure.channel == longest.channel]
    last_start = len(on_its_bus) - TENURES_IN_VIEW
    start = max(0, min(on_its_bus.index(longest) - TENURES_IN_VIEW // 2, last_start))
    return on_its_bus[start : start + TENURES_IN_VIEW]


def timeline_layout(tenures: Sequence[Tenure], canvas: Canvas) -> Json:
    views = {
        "Longest wait": canvas.span(around_longest_wait(tenures)),
        "All": canvas.span(tenures),
    }
    buttons = [
        {"label": label, "method": "relayout", "args": [{"xaxis.range": span}]}
        for label, span in views.items()
    ]
    corner = {"x": 0, "xanchor": "left", "y": 1, "yanchor": "bottom", "pad": {"b": 6}}
    return {
        "barmode": "overlay",
        "showlegend": True,
        "legend": {"x": 0.5, "xanchor": "center", "y": 1},
        "margin": {"t": 44},
        "shapes": canvas.bands(),
        "updatemenus": [
            {"type": "buttons", "direction": "right", "showactive": False, "buttons": buttons}
            | corner
        ],
        "xaxis": {
            "title": {"text": f"Simulated time, {canvas.clock.axis_title}"},
            "range": views["Longest wait"],
            "exponentformat": "none",
        },
        "yaxis": {
            "tickvals": list(canvas.rows.values()),
            "ticktext": list(canvas.rows),
            "range": [len(canvas.rows) - 0.5, -0.5],
            "ticklabelstandoff": 4,
            "showgrid": False,
            "fixedrange": True,
        },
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
    waiting = [tenure for tenure in tenures if tenure.waited_ns]
    if canvas.by_die and waiting:
        traces.append(waiting_trace(waiting, canvas))
    caption = "A bar is a die holding its channel's bus, in the colour of its cause. "
    caption += "Drag to zoom; shift-drag to pan."
    if timeline["truncated"]:
        caption += f" Only the first {len(tenures):,} tenures are kept: --window chooses others."
    figure = {"data": traces, "layout": timeline_layout(tenures, canvas)}
    page.chart(title, figure, caption=caption, height=130 + 18 * len(canvas.rows))


def add_timelines(page: Page, runs: Sequence[Run]) -> None:
    if any(run.timeline for run in runs):
        page.section("Bus timeline")
    for run in runs:
        if run.timeline:
            add_timeline(page, title_for("Bus tenures", run, runs), run.timeline)
