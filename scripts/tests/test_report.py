"""Reports of real runs, in Chromium: each chart must hold the values of results.json."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from playwright.sync_api import expect
from pytest import approx

from browser import OpenPage
from ssdtlm.executable import call
from ssdtlm.report.command import main

TRACES = Path(__file__).resolve().parents[2] / "traces"
MICROSECONDS = {"ns": 1e-3, "µs": 1, "ms": 1e3, "s": 1e6}
GROUPS = {"all": "all-requests", "slowest_1pct": "slowest-1"}
OPERATIONS = {"reads": "pages-read", "programs": "pages-programmed", "erases": "blocks-erased"}
LATENCY_CHARTS = ("latency-distribution", "latency-tail")
PANELS = {
    "iops",
    "mb_per_s",
    "mean_latency_us",
    "max_latency_us",
    "write_amplification",
    "free_blocks",
}

# Six dies contend for two slow buses, under garbage collection.
BUSY = (
    "geometry.channels=2 geometry.chips_per_channel=3 bus.rate=50MT/s precondition.mode=steady "
    "workload.pattern=randrw workload.requests=3000"
)


def simulate(folder, settings, *words):
    sets = [word for setting in settings.split() for word in ("--set", setting)]
    call("run", "-c", "tiny", *sets, *words, "--out", folder)
    return json.loads((folder / "results.json").read_text())


def recording(folder, window):
    return "--vcd", folder.with_suffix(".vcd"), "--window", window


def time_unit(chart):
    return MICROSECONDS[chart.layout["xaxis"]["title"]["text"].split()[-1]]


def bars(chart, scale=1):
    """The length of every bar that is not zero, by its trace and row."""
    return {
        (trace["name"], row): value * scale
        for trace in chart.traces
        for row, value in zip(trace["y"], trace["x"], strict=True)
        if value
    }


def by_row(chart, scale=1):
    sums = {}
    for (_, row), value in bars(chart, scale).items():
        sums[row] = sums.get(row, 0) + value
    return sums


def nonzero(parts):
    return {name: value for name, value in parts.items() if value and name != "total"}


def check_latency(histogram, tail, results, kind):
    counts = results["latency_histogram"][kind]
    assert histogram["x"][1:] == approx(results["latency_histogram"]["edges_us"])
    assert histogram["y"][1:-1] == approx([count / sum(counts) for count in counts])
    given = zip(*(results["latency_tail"][key] for key in ("quantiles", f"{kind}_us")), strict=True)
    wanted = [point for point in given if point[0] < 1 and point[1] is not None]
    assert [1 - 10**-x for x in tail["x"]] == approx([quantile for quantile, _ in wanted])
    assert tail["y"] == [latency for _, latency in wanted]


def check_series(chart, name, results):
    traces = {trace["meta"]: trace for trace in chart.traces if trace["name"] == name}
    assert set(traces) == PANELS
    for key, trace in traces.items():
        assert trace["y"] == results["series"][key]
        assert [x * time_unit(chart) for x in trace["x"]] == approx(results["series"]["time_us"])


def check_map(chart, results):
    assert chart.trace("buses")["z"] == [[each["utilization"]] for each in results["channels"]]
    cells = chart.trace("dies")["z"]
    assert len(cells) == len(results["channels"])
    assert [cell for row in cells for cell in row] == [d["utilization"] for d in results["dies"]]


def check_stages(page, results):
    for group, name in GROUPS.items():
        chart = page.charts[f"stages-{name}"]
        assert by_row(chart, time_unit(chart)) == approx(nonzero(results["stages_us"][group]))
        waits = {
            (f"waiting for {cause}", stage): value
            for stage, causes in results["waited_for_us"][group].items()
            for cause, value in nonzero(causes).items()
        }
        shown = {key: v for key, v in bars(chart, time_unit(chart)).items() if key[0] != "stage"}
        assert ("waiting for gc", "die_wait") in shown
        assert shown == approx(waits)


@dataclass
class Report:
    folder: Path
    results: dict
    page: OpenPage


@pytest.fixture(scope="module")
def busy(tmp_path_factory, command, open_page):
    folder = tmp_path_factory.mktemp("report") / "busy"
    results = simulate(folder, BUSY, *recording(folder, "20ms..60ms"))
    process = command("report", folder)
    assert (process.returncode, process.stdout) == (0, f"{folder}/report.html\n")
    return Report(folder, results, open_page(folder / "report.html"))


def test_the_headline_has_the_figures_and_the_bottleneck(busy):
    names, values = (busy.page.tab.locator(tag).all_text_contents() for tag in ("dt", "dd"))
    cards = dict(zip(names, values, strict=True))
    assert cards["IOPS"] == f"{busy.results['throughput']['iops']:,.0f}"
    assert cards["Write amplification"] == f"{busy.results['write_amplification']:.2f}"
    for name, key in (("Mean latency", "mean"), ("p99", "p99"), ("p99.9", "p99_9")):
        figure, unit = cards[name].split()
        wanted = busy.results["latency_us"]["all"][key]
        assert float(figure) * MICROSECONDS[unit] == approx(wanted, rel=0.005)
    assert ["Bottleneck", busy.results["bottleneck"]["text"]] in busy.page.rows()


@pytest.mark.parametrize("kind", ["all", "read", "write"])
def test_the_distribution_and_its_tail(busy, kind):
    traces = (busy.page.charts[name].trace(kind) for name in LATENCY_CHARTS)
    check_latency(*traces, busy.results, kind)


def test_the_stages_and_whom_they_waited_for(busy):
    check_stages(busy.page, busy.results)


def test_a_wrong_value_would_be_noticed(busy):
    results = json.loads(json.dumps(busy.results))
    results["stages_us"]["slowest_1pct"]["array"] *= 1.001
    with pytest.raises(AssertionError):
        check_stages(busy.page, results)


def test_bars_on_the_screen_are_as_long_as_their_values(busy):
    widths = busy.page.tab.eval_on_selector_all(
        "#pages-programmed .point path", "bars => bars.map(bar => bar.getBBox().width)"
    )
    programs = busy.results["flash"]["programs"]
    wanted = [count / programs["total"] for count in nonzero(programs).values()]
    assert [width / sum(widths) for width in widths] == approx(wanted, abs=0.005)


def test_the_series(busy):
    check_series(busy.page.charts["over-time"], "busy", busy.results)


def test_the_utilization(busy):
    results, charts = busy.results, busy.page.charts
    check_map(charts["channels-and-dies"], results)
    busiest = by_row(charts["the-busiest-of-each-resource"], 0.01)
    assert busiest["bus"] == approx(max(each["utilization"] for each in results["channels"]))
    assert busiest["dies"] == approx(max(each["utilization"] for each in results["dies"]))
    assert busiest["cores"] == approx(results["cores"]["utilization"])
    held = by_row(charts["a-mean-die"], 0.01)["held for the bus"]
    assert held == approx(sum(die["bus_wait_share"] for die in results["dies"]) / 6)
    waits = (wait for channel in results["channels"] for wait in channel["worst_waits"])
    assert f"--window {max(waits, key=lambda wait: wait['wait_us'])['window']} " in busy.page.text


def test_the_cycle_profile(busy):
    wanted = {step: cycles / 3000 for step, cycles in nonzero(busy.results["cycles"]).items()}
    assert by_row(busy.page.charts["firmware-cycles-by-step"]) == approx(wanted)


def test_flash_operations_by_cause(busy):
    for operation, name in OPERATIONS.items():
        assert by_row(busy.page.charts[name]) == nonzero(busy.results["flash"][operation])
    parts = nonzero(busy.results["write_amplification_parts"])
    assert by_row(busy.page.charts["write-amplification"]) == parts


def test_the_wear(busy):
    counts = busy.results["wear"]["erase_counts"]
    curve = busy.page.charts["erases-of-a-block"].traces[0]
    assert curve["x"] == [0, 10, 50, 90, 99, 100]
    assert curve["y"] == [counts[key] for key in ("min", "p10", "p50", "p90", "p99", "max")]
    erases = [die["erases"] for die in busy.results["dies"]]
    assert busy.page.charts["erases-in-this-run-by-die"].traces[0]["z"] == [erases[:3], erases[3:]]


def test_the_timeline_has_every_tenure_and_wait(busy):
    chart = busy.page.charts["bus-tenures"]
    rows, ns = chart.layout["yaxis"]["ticktext"], time_unit(chart) * 1000
    columns = json.loads((busy.folder / "bus_timeline.json").read_text())["tenures"]
    keys = ("cause", "channel", "die", "from_ns", "to_ns", "waited_ns", "chip")
    tenures = list(zip(*(columns[key] for key in keys), strict=True))
    assert len(tenures) > 100

    for cause in set(columns["cause"]):
        trace, own = chart.trace(cause), [tenure for tenure in tenures if tenure[0] == cause]
        assert [rows[y] for y in trace["y"]] == [f"die {t[1]}.{t[6]}.{t[2]}" for t in own]
        assert [x * ns for x in trace["base"]] == approx([t[3] for t in own], abs=0.01)
        assert [x * ns for x in trace["x"]] == approx([t[4] - t[3] for t in own], abs=0.01)
    waits, own = chart.trace("waiting"), [tenure for tenure in tenures if tenure[5]]
    assert [x * ns for x in waits["base"]] == approx([t[3] - t[5] for t in own], abs=0.01)
    assert [x * ns for x in waits["x"]] == approx([t[5] for t in own], abs=0.01)


def test_the_verdict_on_settling(busy):
    # 3,000 requests are too few.
    assert busy.results["steady_state"]["settled"] is False
    width = busy.results["steady_state"]["ci95"]["iops"] / busy.results["throughput"]["iops"]
    (verdict,) = (row[1] for row in busy.page.rows() if row[0] == "Steady state")
    assert verdict.startswith(f"not settled; with 95% confidence, IOPS ±{width:.1%}")
    assert busy.page.tab.locator(".warning", has_text="Not settled").count() == 1


def test_the_saved_data_are_those_of_the_results(busy):
    def column(chart, heading, series=None):
        rows = (row for row in busy.page.saved_rows(chart) if row.get("Series") == series)
        return [float(row[heading]) for row in rows]

    results = busy.results
    assert (
        column("latency-distribution", "Requests", "read") == results["latency_histogram"]["read"]
    )
    assert column("latency-tail", "Latency, µs", "all") == results["latency_tail"]["all_us"]
    assert column("over-time", "iops") == results["series"]["iops"]
    parts = results["channels"] + results["dies"]
    assert column("channels-and-dies", "Utilization") == [part["utilization"] for part in parts]


@pytest.mark.parametrize(
    ("chart", "texts"),
    [
        ("latency-tail", {"Latency tail", "Percentile", "Latency", "10 ms", "read", "write"}),
        ("stages-all-requests", {"Stages, all requests", "Time, ms", "waiting for gc"}),
        ("channels-and-dies", {"Channels and dies", "Utilization", "100%"}),
    ],
)
def test_a_saved_figure_has_its_title_units_and_legend(busy, chart, texts):
    assert texts | {"ssdtlm report: busy"} <= set(busy.page.saved_texts(chart))


def test_an_axis_of_latency_keeps_ticks_when_zoomed(busy):
    ticks = busy.page.tab.locator("#latency-distribution .xtick text")
    before = ticks.all_text_contents()
    busy.page.zoom("latency-distribution", 0.6, 0.68)
    expect(ticks.nth(1)).to_contain_text("µs")
    assert not set(ticks.all_text_contents()) & set(before)
    busy.page.tab.locator("#latency-distribution [data-title^=Reset]").click()
    expect(ticks).to_have_count(len(before))
    assert set(ticks.all_text_contents()) == set(before)


def test_the_settings(busy):
    rows = busy.page.rows()
    assert ["bus.rate", "50MT/s", "1600MT/s"] in rows
    assert ["nand.t_erase", busy.results["config"]["nand"]["t_erase"]] in rows
    assert ["gc.victims", f"{busy.results['gc']['victims']:,}"] in rows


@pytest.fixture(scope="module")
def compared(tmp_path_factory, open_page):
    """Three schemes, in folders whose names Plotly could take for numbers or dates."""
    root = tmp_path_factory.mktemp("compared")
    schemes = {"8": "page", "2024-01-01": "dftl", "1": "fast"}
    load = f"{BUSY} workload.requests=1000 ftl.ram=128KiB"
    runs = {name: simulate(root / name, load, "--ftl", ftl) for name, ftl in schemes.items()}
    assert main([*(str(root / name) for name in runs), "--out", str(root / "all.html")]) == 0
    return runs, open_page(root / "all.html")


def test_a_comparison_draws_each_run(compared):
    runs, page = compared
    for name, results in runs.items():
        for kind, suffix in (("all", "all-requests"), ("read", "reads"), ("write", "writes")):
            traces = (page.charts[f"{c}-{suffix}"].trace(name) for c in LATENCY_CHARTS)
            check_latency(*traces, results, kind)
        check_series(page.charts["over-time"], name, results)
        check_map(page.charts[f"channels-and-dies-{name}"], results)
        wear = page.charts["erases-of-a-block"].trace(name)
        assert wear["y"][-1] == results["wear"]["erase_counts"]["max"]


def test_a_comparison_stacks_the_parts_of_each_run(compared):
    runs, page = compared

    def parts(of):
        return {(part, name): v for name in runs for part, v in nonzero(of(runs[name])).items()}

    for group, name in GROUPS.items():
        chart = page.charts[f"stages-{name}"]
        assert bars(chart, time_unit(chart)) == approx(parts(lambda r, g=group: r["stages_us"][g]))
    for operation, name in OPERATIONS.items():
        assert bars(page.charts[name]) == parts(lambda r, key=operation: r["flash"][key])
    merges = nonzero({(kind, "1"): each["count"] for kind, each in runs["1"]["merges"].items()})
    assert bars(page.charts["merges"]) == merges


def test_a_comparison_shows_ratios_and_what_differs(compared):
    runs, page = compared
    chart, iops = page.charts["requests-a-second"], {n: runs[n]["throughput"]["iops"] for n in runs}
    assert by_row(chart) == iops
    assert [text for text in chart.texts if text in runs] == list(runs)
    ratio = float(chart.layout["annotations"][2]["text"].partition("×")[2].rstrip(")"))
    assert ratio == approx(iops["1"] / iops["8"], rel=0.005)
    assert ["ftl.scheme", "page", "dftl", "fast"] in page.rows()


def test_names_stay_text(tmp_path, open_page):
    # No file's name has a slash, so the trace is script>.csv in a folder <script>x<.
    trace = tmp_path / "<script>x</script>.csv"
    trace.parent.mkdir()
    shutil.copy(TRACES / "synthetic-oltp.msr.csv", trace)
    flow, folder = "<b>%{x}&amp;</b>", tmp_path / "<img src=x onerror=alert(1)>"
    flows = [{"name": flow, "trace.file": str(trace), "trace.requests": 50}, {"name": flow}]
    (tmp_path / "flows.json").write_text(json.dumps({"flows": flows}))
    results = simulate(folder, "workload.requests=50", "-c", tmp_path / "flows.json")
    simulate(tmp_path / "plain", "trace.requests=50", "--trace", trace)
    assert main([str(folder), str(tmp_path / "plain")]) == 0

    page = open_page(folder / "report.html")
    assert page.tab.locator("main :is(img, b, script:not([type]))").count() == 0
    assert ["trace.file", "–", str(trace)] in page.rows()
    assert folder.name in page.charts["over-time"].texts
    (chart,) = (chart for name, chart in page.charts.items() if name.startswith("stages-by-flow"))
    assert {f"0: {flow}", f"1: {flow}"} <= set(chart.texts)
    means = [each["latency_us"]["all"]["mean"] for each in results["flows"]]
    assert sorted(by_row(chart, time_unit(chart)).values()) == approx(sorted(means))


def test_one_read_on_one_die(tmp_path, open_page):
    simulate(tmp_path, "workload.pattern=read workload.requests=1", "-c", "ideal")
    assert main([str(tmp_path)]) == 0
    page = open_page(tmp_path / "report.html")
    assert by_row(page.charts["pages-read"]) == {"host": 1}
    assert not {"pages-programmed", "write-amplification", "erases-of-a-block"} & set(page.charts)
    assert "No pages were programmed." in page.text
    assert "No block has been erased." in page.text


def test_the_largest_report_is_under_ten_megabytes(tmp_path):
    """Only the dies and the timeline add to a report: the results bound its other parts."""
    folder = tmp_path / "large"
    drive = "geometry.channels=8 geometry.chips_per_channel=8 bus.rate=50MT/s"
    load = "workload.pattern=randread workload.queue_depth=256 workload.requests=12000"
    results = simulate(folder, f"{drive} {load}", *recording(folder, "0.."))
    assert json.loads((folder / "bus_timeline.json").read_text())["truncated"]
    assert len(results["series"]["iops"]) <= 256
    assert len(results["latency_histogram"]["all"]) < 1000
    assert main([str(folder)]) == 0
    assert (folder / "report.html").stat().st_size < 10e6
    assert "Only the first 20,000 tenures" in (folder / "report.html").read_text()
