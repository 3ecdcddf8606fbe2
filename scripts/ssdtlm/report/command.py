"""`ssdtlm report`"""

import argparse
from pathlib import Path

from ssdtlm.cli import Parser, say
from ssdtlm.outputs import any_content, check_outputs
from ssdtlm.page import is_page
from ssdtlm.report.folders import identify, report_of, stored_files


def parse_options(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        "report",
        "Make an HTML report of any folder that ssdtlm wrote, or compare several runs. "
        "It opens offline.",
        ["ssdtlm report results", "ssdtlm report page dftl fast --out schemes.html"],
    )
    add = parser.add_argument
    add(
        "folders",
        nargs="+",
        type=Path,
        metavar="DIR",
        help="the --out of a run, a sweep or another command",
    )
    add("--out", type=Path, metavar="FILE", help="default: report.html in the first DIR")
    # Every command takes it, and a report needs no plugin.
    add("--plugin", action="append", default=[], type=Path, help=argparse.SUPPRESS)
    return parser.parse_intermixed_args(argv)


def main(argv: list[str]) -> int:
    options = parse_options(argv)
    page = report_of(options.folders)
    folders = [identify(path)[0] for path in options.folders]
    out: Path = options.out or folders[0]
    out, signature = (out / "report.html", is_page) if out.is_dir() else (out, any_content)
    inputs = [file for folder in folders for file in stored_files(folder)]
    check_outputs({out: signature}, inputs + options.plugin)
    page.write(out)
    say(str(out))
    return 0
