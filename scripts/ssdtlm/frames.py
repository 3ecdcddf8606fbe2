"""What the API returns beside plain frames: a run with its details, and a report's charts."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from ssdtlm import page
from ssdtlm.report import runs
from ssdtlm.report.page import make_report
from ssdtlm.report.series import series_rows
from ssdtlm.report.shape import KINDS
from ssdtlm.sweep.simulator import dotted


class Chart:
    """A function that returns a chart as a Plotly figure, with its title, units and legend."""

    def __init__(self, chart: page.Chart) -> None:
        self._chart = chart

    def __call__(self) -> go.Figure:
        return go.Figure(self._chart.alone())

    def __repr__(self) -> str:
        return f"<chart {self._chart.title!r}: call it for the figure>"

    @property
    def data(self) -> pd.DataFrame:
        """The rows of the chart's CSV."""
        return pd.DataFrame(list(self._chart.rows()))


class Charts(Mapping[str, Chart]):
    """A report's charts by their titles, as `charts.latency_tail` or `charts["latency_tail"]`."""

    def __init__(self, report: page.Page) -> None:
        self._charts = {chart.id.replace("-", "_"): Chart(chart) for chart in report.charts}

    def __getitem__(self, name: str) -> Chart:
        return self._charts[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __len__(self) -> int:
        return len(self._charts)

    def __getattr__(self, name: str) -> Chart:
        charts: Mapping[str, Chart] = vars(self).get("_charts", {})
        if name not in charts:
            raise AttributeError(f"this report has no chart '{name}', but {', '.join(charts)}")
        return charts[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]

    def __repr__(self) -> str:
        return f"<charts: {', '.join(self)}>"


class Run(pd.DataFrame):
    """One row of results, with what does not fit into a row. What pandas makes of it is plain."""

    _metadata = ["_run"]  # noqa: RUF012 (pandas declares it so)
    _run: runs.Run

    @staticmethod
    def of(row: Mapping[str, Any], run: runs.Run) -> "Run":
        frame = Run([row])
        frame._run = run
        return frame

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting by its dotted key, as `ssdtlm config show` writes it."""
        return dotted(self._run["config"])

    @property
    def series(self) -> pd.DataFrame:
        """A row for each interval of the run."""
        return pd.DataFrame(list(series_rows(self._run)), dtype=float)

    @property
    def latency_distribution(self) -> pd.DataFrame:
        """A row for each bin, with its count of each kind of request."""
        histogram = self._run["latency_histogram"]
        bins = pd.DataFrame(list(pairwise(histogram["edges_us"])), columns=["from_us", "to_us"])
        return bins.assign(**{kind: histogram[kind] or 0 for kind in KINDS})

    @property
    def latency_tail(self) -> pd.DataFrame:
        """A row for each quantile, with the latency of each kind of request."""
        tail = pd.DataFrame(self._run["latency_tail"], dtype=float)
        return tail.rename(columns={"quantiles": "quantile"})

    @property
    def charts(self) -> Charts:
        return Charts(make_report([self._run]))
