"""One self-contained HTML file of text, tables and Plotly charts."""

from ssdtlm.page.chart import Chart
from ssdtlm.page.figure import COLOURS, Figure
from ssdtlm.page.page import Link, Page, is_page

__all__ = ["COLOURS", "Chart", "Figure", "Link", "Page", "is_page"]
