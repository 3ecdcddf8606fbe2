"""One self-contained HTML file of text, tables and Plotly charts."""

from ssdtlm.page.figure import COLOURS, Figure
from ssdtlm.page.page import Page, is_page

__all__ = ["COLOURS", "Figure", "Page", "is_page"]
