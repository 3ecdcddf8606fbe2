"""Opens pages in headless Chromium, and holds them to what every page of ours promises."""

import csv
import os
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

from playwright.sync_api import Page

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]

# What Plotly holds for each chart once it is drawn, and how many marks it has put on the screen.
CHARTS = """() => Object.fromEntries([...document.querySelectorAll(".chart")].map((chart) => [
  chart.id,
  {
    traces: JSON.parse(JSON.stringify((chart.data ?? []).map((trace, index) => {
      const full = chart._fullData.find((other) => other.index === index) ?? {};
      const decoded = ["x", "y"].filter((key) => trace[key]?.bdata && full[key]);
      return {...trace, ...Object.fromEntries(decoded.map((key) => [key, [...full[key]]]))};
    }))),
    layout: JSON.parse(JSON.stringify(chart.layout ?? {})),
    marks: [...chart.querySelectorAll(".cartesianlayer :is(.trace path, .hm image)")]
      .filter((mark) => mark.getBBox().width + mark.getBBox().height > 0).length,
    texts: [...chart.querySelectorAll("svg text")].map((text) => text.textContent),
  },
]))"""

NARROW = {"width": 390, "height": 800}

# A page that scrolls sideways, a legend that scrolls, and a chart's text that leaves the chart.
CUT_OFF = """() => {
  const found = document.documentElement.scrollWidth > innerWidth ? ["the page"] : [];
  for (const chart of document.querySelectorAll(".chart")) {
    const frame = chart.getBoundingClientRect();
    if (chart.querySelector(".legend .scrollbar")?.getBBox().height)
      found.push(`${chart.id}: legend`);
    const texts = chart.querySelectorAll(".annotation-text, .legendtext, .xtitle, .ytick text");
    for (const text of texts) {
      const box = text.getBoundingClientRect();
      if (box.width && (box.left < frame.left - 1 || box.right > frame.right + 1))
        found.push(`${chart.id}: ${text.textContent}`);
    }
  }
  return found;
}"""


def find_chromium():
    names = [os.environ.get("SSDTLM_CHROMIUM"), "chromium", "chromium-browser", "google-chrome"]
    return next(filter(None, map(shutil.which, filter(None, names))), None)


def launch(playwright, executable):
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return playwright.chromium.launch(
        executable_path=executable, args=FLAGS + ["--no-sandbox"] * is_root
    )


@dataclass
class Chart:
    traces: list  # Plotly's: each has x, y, name and so on.
    layout: dict
    marks: int
    texts: list  # As shown: ticks, titles and the legend.

    def trace(self, name):
        (found,) = [trace for trace in self.traces if trace.get("name") == name]
        return found


@dataclass
class OpenPage:
    tab: Page
    problems: list = field(default_factory=list)
    charts: dict = field(default_factory=dict)  # By id.

    @property
    def text(self):
        return self.tab.text_content("main")

    def rows(self):
        """The cells of every row of every table."""
        return self.tab.eval_on_selector_all(
            "tr", "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
        )

    def cut_off(self):
        return self.tab.evaluate(CUT_OFF)

    def zoom(self, chart, start, end):
        """Drag across a chart, between two shares of its width."""
        area = self.tab.locator(f"#{chart} .nsewdrag").first
        area.scroll_into_view_if_needed()
        box = area.bounding_box()
        y = box["y"] + box["height"] / 2
        self.tab.mouse.move(box["x"] + box["width"] * start, y)
        self.tab.mouse.down()
        self.tab.mouse.move(box["x"] + box["width"] * end, y, steps=2)
        self.tab.mouse.up()

    def saved(self, chart, kind):
        """The text of the file that a chart's button saves."""
        with self.tab.expect_download() as download:
            self.tab.locator(f"figure:has(#{chart}) .save button", has_text=kind).click()
        assert download.value.suggested_filename == f"{chart}.{kind.lower()}"
        return Path(download.value.path()).read_text(encoding="utf-8-sig")

    def saved_rows(self, chart):
        return list(csv.DictReader(self.saved(chart, "CSV").splitlines()))

    def saved_texts(self, chart):
        """Each line of text in a chart's SVG, which must be well-formed."""
        texts = ElementTree.fromstring(self.saved(chart, "SVG")).findall(".//{*}text")
        lines = (text.findall("{*}tspan[@class='line']") or [text] for text in texts)
        return ["".join(line.itertext()) for group in lines for line in group]


def load(context, path, window=None):
    """Return the page, with its console errors, requests, dialogs and empty charts as problems."""
    page = OpenPage(context.new_page())
    address, note = path.resolve().as_uri(), page.problems.append

    def on_console(message):
        if message.type == "error":
            note(f"console: {message.text}")

    def on_request(request):
        if request.url != address and not request.url.startswith(("data:", "blob:")):
            note(f"request: {request.url}")

    def on_dialog(dialog):
        note(f"dialog: {dialog.message}")
        dialog.dismiss()

    page.tab.on("console", on_console)
    page.tab.on("request", on_request)
    page.tab.on("dialog", on_dialog)
    page.tab.on("pageerror", lambda error: note(f"exception: {error}"))
    if window:
        page.tab.set_viewport_size(window)
    page.tab.goto(address)
    page.tab.wait_for_selector("body[data-drawn]", state="attached")
    page.charts = {name: Chart(**chart) for name, chart in page.tab.evaluate(CHARTS).items()}
    page.problems += [f"empty chart: {name}" for name, c in page.charts.items() if not c.marks]
    return page
