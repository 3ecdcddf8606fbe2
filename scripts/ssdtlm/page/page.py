"""The page builder. Whatever it is given is text, and never markup."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from html import escape
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from plotly.offline import get_plotlyjs

from ssdtlm.files import write_atomically
from ssdtlm.page.chart import Chart
from ssdtlm.page.data import Row
from ssdtlm.page.figure import Figure, plain

# The browser itself then refuses any request.
POLICY = (
    "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:"
)
START = (
    '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
    f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">'
)
SAVE = (
    '<span class="save">Save as <button disabled>CSV</button> <button disabled>SVG</button></span>'
)


class Link(NamedTuple):
    text: str
    anchor: str  # From `Page.anchor`.


Cell = str | Sequence[Link]


def is_page(start: str) -> bool:
    """The signature of a report."""
    return start.startswith(START)


def element(tag: str, content: Cell, style: str = "") -> str:
    attribute = f' class="{style}"' if style else ""
    if isinstance(content, str):
        return f"<{tag}{attribute}>{escape(content)}</{tag}>"
    links = (f'<a href="#{escape(anchor)}">{escape(text)}</a>' for text, anchor in content)
    return f"<{tag}{attribute}>{', '.join(links)}</{tag}>"


def asset(name: str) -> str:
    return files("ssdtlm.page").joinpath(name).read_text(encoding="utf-8")


def chart_html(chart: Chart) -> str:
    return (
        f"<figure>{element('h3', chart.title)}"
        f'<div class="chart" id="{chart.id}" style="height:{chart.height}px"></div>'
        f'<script type="application/json">{chart.script()}</script>'
        f"<figcaption>{element('span', chart.caption)}{SAVE}</figcaption></figure>"
    )


class Page:
    """Content in the order in which it is added. Each section gets a link at the top."""

    def __init__(self, title: str) -> None:
        self._title = title
        self.charts: list[Chart] = []
        self._body: list[str | Chart] = []
        self._links: list[str] = []
        self._ids: set[str] = set()

    def section(self, title: str) -> None:
        anchor = self.anchor(f"section {title}")
        self._links.append(f'<a href="#{anchor}">{escape(title)}</a>')
        self._body.append(f'<h2 id="{anchor}">{escape(title)}</h2>')

    def heading(self, title: str) -> None:
        self._body.append(element("h3", title))

    def paragraph(self, text: str) -> None:
        self._body.append(element("p", text))

    def warning(self, text: str) -> None:
        self._body.append(element("p", text, "warning"))

    def code(self, text: str) -> None:
        self._body.append(element("pre", text))

    def cards(self, figures: Iterable[tuple[str, str]]) -> None:
        """Large figures, each as its name and its value."""
        cards = (f"<div>{element('dt', name)}{element('dd', text)}</div>" for name, text in figures)
        self._body.append(f'<dl class="cards">{"".join(cards)}</dl>')

    def table(
        self,
        header: Sequence[str],
        rows: Iterable[Sequence[Cell]],
        *,
        text_columns: Collection[int] = (0,),
    ) -> None:
        """Columns hold figures, set to the right, unless they are among `text_columns`."""

        def line(tag: str, cells: Sequence[Cell]) -> str:
            styles = ("text" if column in text_columns else "" for column in range(len(cells)))
            return f"<tr>{''.join(map(element, [tag] * len(cells), cells, styles))}</tr>"

        head = f"<thead>{line('th', header)}</thead>" if header else ""
        body = "\n".join(line("td", row) for row in rows)
        self._body.append(f'<div class="table"><table>{head}<tbody>{body}</tbody></table></div>')

    def chart(  # noqa: PLR0913 (all but two are optional)
        self,
        title: str,
        figure: Figure,
        *,
        caption: str = "",
        height: int = 340,
        data: Iterable[Row] | None = None,
        anchor: str = "",
    ) -> None:
        """Add a chart, which the reader can save as CSV and as SVG.

        The CSV has the numbers drawn, under the titles of their axes, or else the rows of `data`.
        The SVG has the page's title and the caption too. `anchor` is for a link that comes earlier.
        """
        name, rows = anchor or self.anchor(title), None if data is None else list(data)
        self.charts.append(Chart(name, title, self._title, caption, height, plain(figure), rows))
        self._body.append(self.charts[-1])

    @contextmanager
    def columns(self) -> Iterator[None]:
        """What is added within stands two abreast, where the window is wide enough."""
        self._body.append('<div class="columns">')
        yield
        self._body.append("</div>")

    @contextmanager
    def folded(self, summary: str) -> Iterator[None]:
        """The text and tables added within are hidden until the summary is clicked."""
        self._body.append(f"<details>{element('summary', summary)}")
        yield
        self._body.append("</details>")

    def html(self) -> str:
        lines = [
            START,
            '<meta name="viewport" content="width=device-width, initial-scale=1">',
            '<link rel="icon" href="data:,">',
            f"{element('title', self._title)}<style>{asset('page.css')}</style></head><body>",
            f"<nav>{''.join(self._links)}</nav><main>{element('h1', self._title)}",
            '<noscript><p class="warning">The charts need JavaScript.</p></noscript>',
            *(part if isinstance(part, str) else chart_html(part) for part in self._body),
            f"</main><script>{get_plotlyjs()}</script>",
            f"<script>{asset('page.js')}</script></body></html>\n",
        ]
        return "\n".join(lines)

    def write(self, path: Path) -> None:
        write_atomically(path, self.html())

    def anchor(self, title: str) -> str:
        """A new id: the title in lower case, with hyphens between the words."""
        stem = "-".join(re.findall("[a-z0-9]+", title.lower())) or "chart"
        name, copies = stem, 1
        while name in self._ids:
            copies += 1
            name = f"{stem}-{copies}"
        self._ids.add(name)
        return name
