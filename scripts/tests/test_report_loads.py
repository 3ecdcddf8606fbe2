"""Reports of runs with a trace, flows and phases, and which loads count as the same."""

import json

import pytest
from pytest import approx

import browser
from recordings import record
from ssdtlm.report.command import main
from ssdtlm.report.load import same_load
from ssdtlm.report.runs import read_runs

TRACE = "".join(f"0,{8 * row},4096,{'rw'[row % 2]},{row / 100}\n" for row in range(40))
PHASES = [
    {"name": "fill", "workload.pattern": "write"},
    {"name": "ask", "workload.pattern": "read"},
]
FLOWS = [{"name": "db", "phases": PHASES}, {"name": "log", "workload.pattern": "randrw"}]
RUNS = {
    "synthetic": ("", None),
    "faster": ("nand.t_read=20us workload.requests=60", None),
    "deeper": ("workload.queue_depth=64", None),
    "trace": ("", TRACE),
    "renamed": ("--trace=../other.spc nand.t_read=20us", None),
    "hastened": ("trace.time_scale=0.5", TRACE),
    "edited": ("", TRACE.replace("r", "w")),
    "flows": ("../flows.json", None),
}


@pytest.fixture(scope="module")
def root(executable, tmp_path_factory):
    folder = tmp_path_factory.mktemp("loads")
    (folder / "other.spc").write_text(TRACE)
    (folder / "flows.json").write_text(json.dumps({"flows": FLOWS}))
    for name, (words, trace) in RUNS.items():
        (folder / name).mkdir()
        record(executable, folder / name, f"tiny {words}", trace)
    return folder


@pytest.fixture(scope="module")
def page(root, open_page):
    """In a phone's window."""
    names = ("synthetic", "trace", "faster", "flows")
    assert main([*(str(root / name) for name in names), "--out", str(root / "all.html")]) == 0
    return open_page(root / "all.html", browser.NARROW)


def test_loads_are_the_same_only_if_their_requests_are(root):
    runs = read_runs([root / name for name in RUNS])
    alike = {(a.name, b.name) for a in runs for b in runs if a.name < b.name and same_load(a, b)}
    assert alike == {("faster", "synthetic"), ("renamed", "trace")}


def test_a_trace_is_not_labelled_with_the_generators_pattern(page):
    rows = page.rows()
    assert ["workload.pattern", "randread", "–", "randread", "–"] in rows
    assert ["trace.file", "–", "trace.spc", "–", "–"] in rows
    assert [row[:2] for row in rows[1:3]] == [
        ["synthetic", "randread, 4KiB, depth 32"],
        ["trace", "trace.spc"],
    ]


def test_only_the_same_load_gets_a_ratio(page):
    assert "Different loads: trace, flows did not run the load of synthetic" in page.text
    for name in ("requests-a-second", "bytes-a-second", "mean-latency", "p99-latency"):
        labels = page.charts[name].layout["annotations"]
        assert ["×" in label["text"] for label in labels] == [False, False, True, False]
    title = "ssdtlm report: 4 runs compared, with different loads"
    assert title in page.saved_texts("requests-a-second")


@pytest.mark.parametrize(
    ("key", "heading", "names"),
    [
        ("flows", "Flow", ["0: db", "1: log"]),
        ("phases", "Job or phase", ["0: db, fill", "1: db, ask"]),
    ],
)
def test_flows_and_phases_have_their_figures_and_stages(root, page, key, heading, names):
    chart = f"stages-by-{heading.lower().replace(' ', '-')}-flows"
    loads = json.loads((root / "flows/results.json").read_text())[key]
    rows, saved = {row[0]: row for row in page.rows()}, page.saved_rows(chart)
    for name, load in zip(names, loads, strict=True):
        assert f"{load['throughput']['iops']:,.0f}" in rows[name]
        stages = [float(row["Time, µs"]) for row in saved if row[heading] == name]
        assert sum(stages) == approx(load["latency_us"]["all"]["mean"])


def test_nothing_is_cut_off_in_a_narrow_window(page):
    assert page.cut_off() == []
