"""What a run gives in Python: its settings, series, latencies and charts."""

import json
import pickle
import re
from pathlib import Path

import pandas as pd
import plotly.graph_objects as go
import pytest
from pytest import approx

from ssdtlm import api

DOCS = Path(__file__).resolve().parents[2] / "docs/python.md"
# 50 reads one after the other, each of 100 µs in the array and 20.48 µs on the bus.
READS = {
    "workload": {"requests": 50, "queue_depth": 1},
    "nand.t_read": "100us",
    "bus.rate": "200MT/s",
}
READ_US = 100 + 4096 / 200


@pytest.fixture(scope="module")
def run():
    return api.run(["tiny", "ideal"], READS)


def test_a_run_without_a_folder_gives_its_settings_series_and_latencies(run):
    assert (len(run), run["latency_us.read.mean"][0]) == (1, approx(READ_US))
    assert (run.settings["bus.rate"], run.settings["workload.requests"]) == ("200MT/s", 50)
    interval_s = run.series["time_us"][1] / 1e6
    assert (run.series["iops"][:-1] * interval_s).sum() == approx(50, abs=1)
    assert list(run.series["mean_latency_us"].dropna()) == approx([READ_US] * 50)
    (used,) = run.latency_distribution.query("all > 0").to_dict("records")
    assert used["from_us"] <= READ_US < used["to_us"]
    assert (used["all"], used["read"], used["write"]) == (50, 50, 0)
    assert run.latency_tail.set_index("quantile")["read_us"][0.5] == approx(READ_US, rel=0.004)


def test_a_run_is_a_frame(run):
    assert type(pd.concat([run, run])) is pd.DataFrame
    assert pickle.loads(pickle.dumps(run)).settings == run.settings


def test_a_chart_is_a_function_that_returns_its_figure(run):
    figure = run.charts.pages_read()
    assert isinstance(figure, go.Figure)
    assert (figure.layout.title.text, figure.layout.xaxis.title.text) == ("Pages read", "Pages")
    assert (figure.data[0].y, figure.data[0].x) == (("host",), (50,))
    assert run.charts["pages_read"].data.to_dict("records") == [{"Cause": "host", "Pages": 50}]
    with pytest.raises(AttributeError, match=r"no chart 'tail', but .*latency_tail"):
        run.charts.tail()


def test_the_charts_that_the_manual_names_exist(tmp_path):
    busy = {"precondition.mode": "steady", "workload": {"pattern": "randrw", "requests": 300}}
    api.run("tiny", busy, out=tmp_path / "a")
    api.run("tiny", busy | {"ftl": "fast"}, out=tmp_path / "b")
    one, both = api.read_run(tmp_path / "a").charts, api.charts(tmp_path / "a", tmp_path / "b")
    for row, charts in (("Any run", one), ("A comparison", both)):
        names = re.findall(r"`(\w+)`", re.search(rf"^\| {row} .*", DOCS.read_text(), re.M)[0])
        assert names
        assert set(names) <= set(charts)
    assert all(chart().layout.title.text and len(chart.data) for chart in both.values())


def test_every_folder_of_a_release_has_its_charts():
    releases = DOCS.parents[1] / "tb/tests/releases"
    for run in releases.glob("*/results/*"):
        stored = json.loads((run / "results.json").read_text())
        assert api.read_run(run).series["iops"].tolist() == stored["series"]["iops"]
        assert api.charts(run).over_time.data["iops"].tolist() == stored["series"]["iops"]
    for sweep in releases.glob("*/sweep"):
        mb_per_s = pd.read_csv(sweep / "sweep.csv")["throughput.mb_per_s"]
        assert api.charts(sweep).throughput().data[0].y == approx(tuple(mb_per_s))
