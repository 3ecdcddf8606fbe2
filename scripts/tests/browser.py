"""Opens pages in headless Chromium, and holds them to what every page of ours promises."""

import os
import shutil
from dataclasses import dataclass, field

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


def load(context, path):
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
    page.tab.goto(address)
    page.tab.wait_for_selector("body[data-drawn]", state="attached")
    page.charts = {name: Chart(**chart) for name, chart in page.tab.evaluate(CHARTS).items()}
    page.problems += [f"empty chart: {name}" for name, c in page.charts.items() if not c.marks]
    return page
