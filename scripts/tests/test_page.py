"""The page builder, and the browser check itself."""

import plotly.graph_objects as go

import browser
from ssdtlm.page import Page

MARKUP = '</script><script>alert(1)</script><a href="x">y</a><b>&amp;'


def test_text_stays_text_in_the_page_and_in_charts(open_page, tmp_path):
    page = Page(MARKUP)
    for add in (page.section, page.heading, page.paragraph, page.warning, page.code):
        add(MARKUP)
    page.cards([(MARKUP, MARKUP)])
    with page.folded(MARKUP):
        page.table([MARKUP], [[MARKUP]])
    layout = {"showlegend": True, "yaxis": {"title": {"text": MARKUP}}}
    page.chart("Bars", go.Figure(go.Bar(x=[MARKUP], y=[3], name=MARKUP), layout), caption=MARKUP)
    page.chart("Bars", {"data": [{"x": [1, 2], "y": [4, 5]}]})
    page.write(tmp_path / "page.html")

    shown = open_page(tmp_path / "page.html")
    assert shown.tab.title() == MARKUP
    # In Plotly 6.0 the buttons of a chart are links.
    assert shown.tab.locator("main a:not(.modebar-btn), main b").count() == 0
    assert shown.tab.inner_text("main").count(MARKUP) == 13
    assert shown.rows() == [[MARKUP], [MARKUP]]
    assert shown.charts["bars"].texts.count(MARKUP) == 3
    assert shown.charts["bars-2"].traces[0]["y"] == [4, 5]


def test_the_browser_check_catches_planted_faults(chromium, tmp_path):
    (tmp_path / "page.html").write_text(
        '<body data-drawn><img src="picture.png"><div class="chart" id="blank"></div>'
        "<script>console.error('logged'); alert('asked'); throw new Error('thrown')</script>"
    )
    page = browser.load(chromium, tmp_path / "page.html")
    page.tab.close()
    assert set(page.problems) >= {
        "console: logged",
        "dialog: asked",
        "exception: thrown",
        "empty chart: blank",
        f"request: {(tmp_path / 'picture.png').as_uri()}",
    }
