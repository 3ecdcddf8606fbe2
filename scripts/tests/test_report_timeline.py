"""The bus timeline in Chromium, on drives of up to 64 dies and of more."""

import json
import re

import pytest
from pytest import approx

from recordings import record
from ssdtlm.report.command import main

LOAD = "tiny geometry.blocks_per_plane=16 geometry.dies_per_chip=2 bus.rate=50MT/s --vcd=bus.vcd"
DRIVES = {
    64: "geometry.channels=4 geometry.chips_per_channel=8 workload.pattern=randwrite "
    "geometry.pages_per_block=2 precondition.mode=steady workload.queue_depth=128 "
    "workload.requests=200",
    80: "geometry.channels=8 geometry.chips_per_channel=5 workload.queue_depth=128 "
    "workload.requests=200",
}
NAMES = [[f"die {c}.{chip}.{die}" for chip in range(8) for die in range(2)] for c in range(4)]
NANOSECONDS = {"µs": 1e3, "ms": 1e6, "s": 1e9}
KEPT = 390


class Timeline:
    def __init__(self, page, columns):
        self.page, self.tab, self.drawn = page, page.tab, page.charts["bus-tenures"]
        self.chart = page.tab.locator("#bus-tenures")
        self.ns = NANOSECONDS[self.drawn.layout["xaxis"]["title"]["text"].split()[-1]]
        rows = zip(*columns.values(), strict=True)
        tenures = (dict(zip(columns, row, strict=True)) for row in rows)
        self.longest = max(tenures, key=lambda tenure: tenure["waited_ns"])
        self.name = "die {channel}.{chip}.{die}".format(**self.longest)

    def view(self):
        return [end * self.ns for end in self.chart.evaluate("c => c.layout.xaxis.range")]

    def press(self, label):
        self.chart.locator(".updatemenu-button", has_text=label).click()

    def is_in_window(self, locator):
        box, window = locator.bounding_box(), self.tab.viewport_size
        return 0 <= box["y"] <= window["height"] - box["height"]


@pytest.fixture(scope="module")
def timelines(executable, tmp_path_factory, open_page):
    """Each is cut off as a run cuts it, but sooner, since 20,000 bars take long to draw."""
    made = {}
    for dies, drive in DRIVES.items():
        folder = tmp_path_factory.mktemp("timeline")
        record(executable, folder, f"{LOAD} {drive}")
        stored = json.loads((folder / "bus_timeline.json").read_text())
        columns = {key: column[:KEPT] for key, column in stored["tenures"].items()}
        cut = stored | {"truncated": True, "tenures": columns}
        (folder / "bus_timeline.json").write_text(json.dumps(cut))
        assert main([str(folder)]) == 0
        made[dies] = Timeline(open_page(folder / "report.html"), columns)
    return made


@pytest.fixture(params=DRIVES)
def timeline(request, timelines):
    timelines[request.param].tab.bring_to_front()
    return timelines[request.param]


def test_a_row_is_a_die_or_else_a_channel(timelines):
    rows = timelines[64].drawn.layout["yaxis"]["ticktext"]
    assert rows == [name for channel in NAMES for name in channel]
    bars = timelines[64].drawn.trace("host")
    assert [text.partition(":")[0] for text in bars["customdata"]] == [rows[y] for y in bars["y"]]
    assert timelines[80].drawn.layout["yaxis"]["ticktext"] == [f"channel {c}" for c in range(8)]


def test_a_die_has_one_name_everywhere(timelines):
    page = timelines[64].page
    for chart, trace in (("channels-and-dies", "dies"), ("erases-in-this-run-by-die", "erases")):
        assert page.charts[chart].trace(trace)["customdata"] == NAMES
        assert {"c.0.0", "c.7.1", "Channel c"} <= set(page.charts[chart].texts)
    # The page's text includes what its charts say on hovering, and their CSV.
    said = set(re.findall(r"\bdies?[ .]\d+\.[\d.]*\d|\bdie \d+(?![\d.])|\bdies\.\d+", page.text))
    assert said == {name for channel in NAMES for name in channel}


def test_longest_wait_brings_that_wait_into_view(timeline):
    end = timeline.longest["from_ns"]
    start = end - timeline.longest["waited_ns"]
    timeline.press("All")
    timeline.page.zoom("bus-tenures", 0.9, 0.95)
    timeline.tab.evaluate("scrollBy(0, -500)")
    timeline.press("Longest wait")
    first, last = timeline.view()
    assert first <= start < end <= last
    assert (end - start) / (last - first) > 0.19
    label = timeline.chart.locator(".annotation-text")
    assert label.text_content().startswith(f"Longest wait: {timeline.name} waited")
    assert timeline.is_in_window(label)


def test_a_wait_has_hover_text(timeline):
    timeline.press("Longest wait")
    line = timeline.chart.locator(".layer-above .shapelayer path").bounding_box()
    timeline.tab.mouse.move(line["x"] + line["width"] / 2, line["y"] + line["height"] / 2)
    text = timeline.chart.locator(".hovertext text.nums").text_content()
    name, figure, unit = re.fullmatch(r"(die [\d.]+) waited ([\d.]+) (\w+)", text).groups()
    if timeline.drawn.layout["yaxis"]["ticktext"][0].startswith("die"):
        assert name == timeline.name
        assert float(figure) * NANOSECONDS[unit] == approx(timeline.longest["waited_ns"], rel=0.005)
    else:  # The waits for one bus overlap.
        assert name.startswith(f"die {timeline.longest['channel']}.")


def test_a_zoomed_timeline_keeps_its_ticks_in_the_window(timeline):
    timeline.press("All")
    for _ in range(3):
        first, last = timeline.view()
        timeline.page.zoom("bus-tenures", 0.4, 0.45)
        low, high = timeline.view()
        assert high - low == approx((last - first) / 20, rel=0.1)
        ticks = timeline.chart.locator(".xtick text")
        places = {float(text) * timeline.ns for text in ticks.all_text_contents()}
        assert len(places) == ticks.count() >= 3
        assert all(low <= place <= high for place in places)
        assert timeline.is_in_window(ticks.first)
        assert timeline.is_in_window(timeline.chart.locator(".ytick text").first)


def test_a_cut_off_timeline_says_so_also_when_saved(timelines):
    page, note = timelines[80].page, f"Only the first {KEPT} tenures are kept"
    assert note in page.tab.inner_text("figure:has(#bus-tenures) figcaption")
    assert any(note in text for text in page.saved_texts("bus-tenures"))
    assert len(page.saved_rows("bus-tenures")) == KEPT
