"""The page builder, and the browser check itself."""

import numpy as np
import plotly.graph_objects as go

import browser
from ssdtlm.page import Link, Page

MARKUP = '</script><script>alert(1)</script><a href="x">y</a><b>&amp;'


def test_text_stays_text_in_the_page_in_charts_and_in_what_they_save(open_page, tmp_path):
    page = Page(MARKUP)
    for add in (page.section, page.heading, page.paragraph, page.warning, page.code):
        add(MARKUP)
    page.cards([(MARKUP, MARKUP)])
    with page.folded(MARKUP):
        page.table([MARKUP], [[MARKUP], [[Link(MARKUP, '"><b>')]]])
    layout = {"showlegend": True, "yaxis": {"title": {"text": MARKUP}}}
    page.chart(
        "Bars", go.Figure(go.Bar(x=[MARKUP], y=np.array([3]), name=MARKUP), layout), caption=MARKUP
    )
    line = {"name": "=1+1", "x": [1, 2, 3], "y": [4, 5, None], "error_y": {"array": [0.5, 1, 0]}}
    axes = {"xaxis": {"title": {"text": "Dies"}}, "yaxis": {"title": {"text": "p99"}, "unit": "µs"}}
    page.chart("Bars", {"data": [line], "layout": axes})
    page.write(tmp_path / "page.html")

    shown = open_page(tmp_path / "page.html")
    assert shown.tab.title() == MARKUP
    # In Plotly 6.0 the buttons of a chart are links.
    assert shown.tab.locator("main a:not(.modebar-btn, td > a), main b").count() == 0
    assert shown.tab.inner_text("main").count(MARKUP) == 13
    assert shown.rows() == [[MARKUP]] * 3
    assert shown.charts["bars"].texts.count(MARKUP) == 3
    assert shown.charts["bars-2"].traces[0]["y"] == [4, 5, None]

    assert shown.saved_rows("bars") == [{"Series": MARKUP, "x": MARKUP, MARKUP: "3"}]
    assert shown.saved("bars-2", "CSV").splitlines() == [
        'Series,Dies,"p99, µs","± p99, µs"',
        "'=1+1,1,4,0.5",
        "'=1+1,2,5,1",
    ]
    # Page's title, caption, tick, axis and legend. Plotly 6.0 saves "&amp;" as "&".
    assert sum(t.startswith(MARKUP.removesuffix("amp;")) for t in shown.saved_texts("bars")) == 5
    assert {"Bars", "Dies", "p99", "=1+1"} <= set(shown.saved_texts("bars-2"))


def test_the_browser_check_catches_planted_faults(chromium, tmp_path):
    (tmp_path / "page.html").write_text(
        '<body data-drawn><img src="picture.png"><div class="chart" id="blank">'
        '<p class="xtitle" style="width: 200vw">wide</p></div>'
        "<script>console.error('logged'); alert('asked'); throw new Error('thrown')</script>"
    )
    page = browser.load(chromium, tmp_path / "page.html")
    assert page.cut_off() == ["the page", "blank: wide"]
    page.tab.close()
    assert set(page.problems) >= {
        "console: logged",
        "dialog: asked",
        "exception: thrown",
        "empty chart: blank",
        f"request: {(tmp_path / 'picture.png').as_uri()}",
    }
