"""A sweep's report, in a browser, against its table."""

import statistics

import pytest

from sweeps import TINY, column, table, write_trace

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
