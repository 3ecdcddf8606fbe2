"""The page of one run, or of several side by side."""

from collections.abc import Sequence
from pathlib import Path

from ssdtlm.page import Page
from ssdtlm.report.flash import add_flash
from ssdtlm.report.flows import add_flows, add_phases
from ssdtlm.report.headline import add_headline
from ssdtlm.report.latency import add_latency
from ssdtlm.report.load import same_load
from ssdtlm.report.placement import add_handles, add_zones
from ssdtlm.report.runs import Run, read_runs
from ssdtlm.report.series import add_series
from ssdtlm.report.settings import add_counters, add_settings
from ssdtlm.report.stages import add_stages
from ssdtlm.report.timeline import add_timelines
from ssdtlm.report.utilization import add_utilization
from ssdtlm.report.wear import add_wear

SECTIONS = (
    add_headline,
    add_latency,
    add_stages,
    add_phases,
    add_flows,
    add_series,
    add_utilization,
    add_timelines,
    add_flash,
    add_zones,
    add_handles,
    add_wear,
    add_settings,
    add_counters,
)


def make_report(runs: Sequence[Run]) -> Page:
    subject = runs[0].name if len(runs) == 1 else f"{len(runs)} runs compared"
    if not all(same_load(run, runs[0]) for run in runs[1:]):
        subject += ", with different loads"  # Every saved figure carries the title.
    page = Page(f"ssdtlm report: {subject}")
    for add_section in SECTIONS:
        add_section(page, runs)
    return page


def report_of(folder: Path) -> Page:
    return make_report(read_runs([folder]))
