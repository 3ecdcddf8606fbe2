"""A sweep's report, in a browser, against its table."""

import shutil
import statistics

import pytest

import browser
from ssdtlm.errors import InputError
from ssdtlm.sweep.report.stored import report_of
from sweeps import SCRIPTS, TINY, TWO_LOADS, column, table, write_trace

T_FOR_THREE = 4.303


def test_the_charts_show_the_tables_figures(sweep, open_page, tmp_path):
    axes = ("geometry.channels=1,2,4", "geometry.dies_per_chip=1,2", "seed=1..3")
    words = [word for axis in axes for word in ("--vary", axis)]
    said = sweep(
        *TINY, *words, "--pareto", "iops,dies", "--target", "iops > 40000", "--plot", "iops"
    )
    rows, page = table("out"), open_page(tmp_path / "out/report.html")
    by_design = {
        (int(first["geometry.channels"]), int(first["geometry.dies_per_chip"])): [
            float(row["throughput.iops"]) for row in rows[place * 3 : place * 3 + 3]
        ]
        for place, first in enumerate(rows[::3])
    }
    means = {design: statistics.mean(values) for design, values in by_design.items()}
    widths = {d: T_FOR_THREE * statistics.stdev(values) / 3**0.5 for d, values in by_design.items()}

    (heat,) = page.charts["iops-at-each-point"].traces
    assert (heat["x"], heat["y"]) == (["1", "2", "4"], ["1", "2"])
    assert heat["z"] == [pytest.approx([means[c, d] for c in (1, 2, 4)]) for d in (1, 2)]
    (limits,) = page.charts["bottleneck-at-each-point"].traces
    assert limits["text"][0][0].startswith(rows[0]["bottleneck.kind"])
    line = page.charts["iops"].trace("dies_per_chip 2")
    assert line["y"] == pytest.approx([means[c, 2] for c in (1, 2, 4)])
    assert line["error_y"]["array"] == pytest.approx([widths[c, 2] for c in (1, 2, 4)], rel=1e-3)
    summary = table("out", "summary.csv")
    assert [float(row["throughput.iops"]) for row in summary] == pytest.approx([*means.values()])
    intervals = [float(row["throughput.iops.ci95"]) for row in summary]
    assert intervals == pytest.approx([*widths.values()], rel=1e-3)

    # A die serves under 18,200 reads a second, so the target takes three at least.
    passing = [design for design, values in by_design.items() if min(values) > 40000]
    assert passing == [(2, 2), (4, 1), (4, 2)]
    assert "has 4 dies on 2 channels" in said.out
    front = [max(passing[:2], key=means.get), (4, 2)]
    assert column("out", "pareto")[::3] == [str(design in front).lower() for design in means]
    assert page.charts["front-iops-dies"].trace("On the front")["x"] == [4, 8]


def test_names_stay_text_and_missing_points_are_listed(sweep, open_page, tmp_path):
    name = "<img src=x onerror=alert(1)>%{x}.csv"
    write_trace(tmp_path / name, range(9))
    write_trace(tmp_path / "b.csv", range(5))
    sweep("-c", "tiny", "--vary", f"trace={name},b.csv", "--vary", "controller.cores=0,1,2")
    page = open_page(tmp_path / "out/report.html")
    assert f"trace.file {name}" in page.charts["throughput"].texts
    assert [f"trace.file={name}, controller.cores=0", "invalid"] in [row[:2] for row in page.rows()]


def test_a_sample_is_drawn_as_clouds(sweep, open_page, tmp_path):
    axes = ("--vary", "nand.t_read=20us..90us:1us", "--vary", "cycles.dispatch=1..9999")
    sweep(*TINY, *axes, "--sample", "7", "--plot", "iops")
    (cloud,) = open_page(tmp_path / "out/report.html").charts["iops-against-nand-t-read"].traces
    assert cloud["mode"] == "markers"
    assert cloud["x"] == [float(text.removesuffix("us")) for text in column("out", "nand.t_read")]


def hover_over(page, chart, mark, shift):
    """What the chart says once the pointer is so many pixels from the middle of a mark."""
    page.tab.locator(f"#{chart}").scroll_into_view_if_needed()
    page.tab.mouse.move(0, 0)
    label = page.tab.locator(f"#{chart} .hovertext")
    label.wait_for(state="detached")
    box = mark.bounding_box()
    middle = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.tab.mouse.move(*(start + by for start, by in zip(middle, shift, strict=True)))
    return label.text_content()


def test_a_mark_on_the_front_names_a_design_on_the_front(sweep, open_page, tmp_path):
    # More cores bring next to nothing, so each design of the front has others under its mark.
    axes = ("--vary", "controller.cores=2,1,4", "--vary", "geometry.channels=1,4")
    where = ("--where", "controller.cores < 4 or channels == 1", "--plot", "iops")
    sweep(*TINY, "-c", "ideal", *axes, *where, "--pareto", "iops,dies,cost")
    assert column("out", "pareto") == ["false", "false", "true", "true", "false"]
    page = open_page(tmp_path / "out/report.html")

    def marks(chart, name):
        names = [trace["name"] for trace in page.charts[chart].traces]
        traces = page.tab.locator(f"#{chart} .scatterlayer .trace")
        return traces.nth(names.index(name)).locator("path.point").all()

    for mark, channels in zip(marks("front-iops-dies", "On the front"), (1, 4), strict=True):
        for shift in ((0, 0), (3, 0), (-2, 2)):
            said = hover_over(page, "front-iops-dies", mark, shift)
            assert f"controller.cores = 1geometry.channels = {channels}" in said

    # Where they stand apart, the others still answer.
    said = hover_over(page, "front-iops-cost", marks("front-iops-cost", "Others")[2], (0, 0))
    assert said.startswith("Otherscontroller.cores = 4")


def test_a_page_with_loads_seeds_and_failed_points_can_be_made_again(sweep, open_page, tmp_path):
    (tmp_path / "s.toml").write_text(TWO_LOADS)
    axes = ("--vary", "geometry.channels=0,2,3", "--vary", "seed=1,2")
    sweep("s.toml", *axes, "--price", "channel=100", "--load", "reads.workload.queue_depth=2")
    page, rows = open_page(tmp_path / "out/report.html", browser.NARROW), table("out")
    assert page.cut_off() == []
    lines = page.rows()
    assert ["geometry.channels=0, seed=2, load=writes", "invalid"] in [line[:2] for line in lines]
    assert ["channel", "100", "a channel", "you"] in lines
    assert [
        (row["geometry.channels"], row["load"], row["seeds"]) for row in table("out", "summary.csv")
    ] == [
        (channels, load, "0" if channels == "0" else "2")
        for channels in "023"
        for load in ("reads", "writes")
    ]

    # Two reads may meet at a die, and then one waits for the other: 120 µs.
    start = next(place for place, line in enumerate(lines) if line[0] == "Targets")
    header, two, three, none = lines[start : start + 4]
    assert header[-2:] == ["Read p99 margin under reads", "IOPS margin under writes"]
    assert float(two[-2].split()[-2]) == pytest.approx(100 - 120, abs=1.2)
    worst = min(float(row["throughput.iops"]) for row in rows[9::2])
    assert three[-1] == f"+{worst - 5000:.0f}"
    assert none[:2] + none[-2:] == ["missed", "0", "(invalid) –", "(invalid) –"]
    chart = page.charts["iops-under-writes-against-cost"]
    assert chart.trace("Misses a target")["y"] == pytest.approx([2e6 / 510, 3e6 / 510], rel=0.01)
    assert chart.layout["shapes"][0]["y0"] == 5000
    saved = page.saved_rows("read-p99-under-reads-against-cost")
    assert [row["geometry.channels"] for row in saved] == ["2", "3"]
    assert float(saved[0]["Read p99 under reads (µs)"]) == pytest.approx(120, rel=0.01)
    assert page.charts["cost-of-the-cheapest-designs"].trace("Channels")["x"] == [200, 300]

    shutil.rmtree(tmp_path / "out/points")
    assert report_of(tmp_path / "out").html() == (tmp_path / "out/report.html").read_text()


def test_a_releases_folder_gets_a_report_from_its_table(open_page, tmp_path):
    folder = SCRIPTS.parent / "tb/tests/releases/2f6860d/sweep"
    report_of(folder).write(tmp_path / "report.html")
    page = open_page(tmp_path / "report.html")
    (line,) = page.charts["throughput"].traces
    assert line["x"] == [400, 800]
    assert line["y"] == list(map(float, column(folder, "throughput.mb_per_s")))
    assert [row[0] for row in page.rows() if "MT/s" in row[0]] == ["800MT/s", "400MT/s", "800MT/s"]


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("sweep.csv", lambda text: text[:-200], r"sweep\.csv:3: it has"),
        ("sweep.csv", lambda text: text.replace("status", "state"), "not the table of a sweep"),
        ("sweep.csv", lambda text: text.rsplit("\n", 2)[0], "of another sweep"),
        (
            "sweep-record.json",
            lambda text: text.replace('"axes"', '"a"'),
            "record.json' is damaged",
        ),
    ],
)
def test_a_damaged_folder_is_refused_by_name(sweep, tmp_path, name, damage, message):
    sweep(*TINY, "--load", "a.seed=1", "--load", "b.seed=1")
    file = tmp_path / "out" / name
    file.write_text(damage(file.read_text()))
    with pytest.raises(InputError, match=message):
        report_of(tmp_path / "out")
