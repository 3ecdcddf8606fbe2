"""`ssdtlm report`"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ssdtlm.cli import Parser, say
from ssdtlm.outputs import any_content, check_outputs
from ssdtlm.page import Page, is_page
from ssdtlm.report.flash import add_flash
from ssdtlm.report.flows import add_flows, add_phases
from ssdtlm.report.headline import add_headline
from ssdtlm.report.latency import add_latency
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
    add_wear,
    add_settings,
    add_counters,
)


def make_report(runs: Sequence[Run]) -> Page:
    subject = runs[0].name if len(runs) == 1 else f"{len(runs)} runs compared"
    page = Page(f"ssdtlm report: {subject}")
    for add_section in SECTIONS:
        add_section(page, runs)
    return page


def parse_options(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        "report",
        "Make an HTML report of a run's results, or compare several runs. It opens offline.",
        ["ssdtlm report results", "ssdtlm report page dftl fast --out schemes.html"],
    )
    add = parser.add_argument
    add("folders", nargs="+", type=Path, metavar="DIR", help="a folder of 'ssdtlm run --out'")
    add("--out", type=Path, metavar="FILE", help="default: report.html in the first DIR")
    # Every command takes it, and a report needs no plugin.
    add("--plugin", action="append", default=[], type=Path, help=argparse.SUPPRESS)
    return parser.parse_intermixed_args(argv)


def main(argv: list[str]) -> int:
    options = parse_options(argv)
    runs = read_runs(options.folders)
    out: Path = options.out or runs[0].folder
    out, signature = (out / "report.html", is_page) if out.is_dir() else (out, any_content)
    inputs = [file for run in runs for file in run.files]
    check_outputs({out: signature}, inputs + options.plugin)
    make_report(runs).write(out)
    say(str(out))
    return 0
