"""The report of a sweep's folder, made again without simulating."""

from pathlib import Path

from ssdtlm.page import Page
from ssdtlm.sweep.report.page import report_page
from ssdtlm.sweep.stored import read_stored


def report_of(folder: Path) -> Page:
    return report_page(read_stored(folder))
