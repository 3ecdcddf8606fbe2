"""The report's root causes, in Chromium."""

import json
import shutil
from pathlib import Path

import pytest
from pytest import approx

from ssdtlm.executable import call
from ssdtlm.report.command import main

RELEASED = Path(__file__).resolve().parents[2] / "tb/tests/releases/2f6860d/results/generator"


@pytest.fixture(scope="module")
def aged(tmp_path_factory):
    folder = tmp_path_factory.mktemp("roots") / "aged"
    load = "precondition.mode=steady workload.pattern=randwrite workload.requests=500"
    sets = [word for setting in load.split() for word in ("--set", setting)]
    call("run", "-c", "tiny", *sets, "--set", "controller.command_slots=2", "--out", folder)
    return folder


def roots_of(folder):
    return json.loads((folder / "results.json").read_text())["root_causes_us"]


def test_gc_behind_a_full_queue_is_charted_first(aged, open_page):
    assert main([str(aged)]) == 0
    page = open_page(aged / "report.html")
    for group, name in (("all", "all-requests"), ("slowest_1pct", "slowest-1")):
        chart = page.charts[f"root-causes-{name}"]
        assert chart.layout["xaxis"]["title"]["text"] == "Time, ms"
        (bars,) = chart.traces
        assert bars["y"][0] == "gc"
        milliseconds = {cause: us / 1e3 for cause, us in roots_of(aged)[group].items() if us}
        assert dict(zip(bars["y"], bars["x"], strict=True)) == approx(milliseconds)
        saved = page.saved_rows(f"root-causes-{name}")
        assert {row["Root cause"]: float(row["Time, µs"]) for row in saved} == {
            cause: us for cause, us in roots_of(aged)[group].items() if us
        }


def test_a_comparison_says_which_results_have_none(aged, tmp_path, open_page):
    old = shutil.copytree(RELEASED, tmp_path / "old")
    assert main([str(old), str(aged), "--out", str(tmp_path / "both.html")]) == 0
    assert "old: These results have no root causes." in (tmp_path / "both.html").read_text()
    chart = open_page(tmp_path / "both.html").charts["root-causes-all-requests"]
    assert {row for trace in chart.traces for row in trace["y"]} == {"aged"}
    assert sum(trace["x"][0] for trace in chart.traces) == approx(
        sum(roots_of(aged)["all"].values()) / 1e3
    )
