"""`ssdtlm calibrate`"""

import argparse
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from ssdtlm.calibrate.bench import Bench
from ssdtlm.calibrate.calibration import as_json, calibrate
from ssdtlm.calibrate.calibration_file import SHIPPED, read_datasheet, shipped_drives, within
from ssdtlm.calibrate.cells import CELLS
from ssdtlm.calibrate.report import make_report
from ssdtlm.calibrate.tables import summary_lines
from ssdtlm.cli import Parser, say, warn
from ssdtlm.files import write_together
from ssdtlm.outputs import Signature, check_outputs, writing_into
from ssdtlm.page import is_page
from ssdtlm.sweep.command import assignments
from ssdtlm.sweep.options import add_execution_options, execution_from
from ssdtlm.sweep.simulator import Simulator, names_file

EXAMPLES = (
    "ssdtlm calibrate samsung-980-pro --out results/980",
    "ssdtlm calibrate --print datasheet.jsonc > my-drive.json",
    "ssdtlm calibrate my-drive.json --out results/mine",
    "ssdtlm calibrate fio-output.json --capacity 960GB --set pcie.generation=4 --out results/mine",
)
MOST_SEED = 2**32


def parse_options(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        "calibrate",
        "Fit a drive to measurements, and predict those that it is not fitted to.\n"
        "Run again with the same --out, it goes on where it was stopped.",
        EXAMPLES,
    )
    add, drives = parser.add_argument, shipped_drives()
    add(
        "file",
        nargs="?",
        metavar="FILE",
        help=f"a calibration file, fio's JSON, or {', '.join(drives)}",
    )
    add("--out", type=Path, metavar="DIR", help="for settings.json, calibration.json, report.html")
    add("--capacity", metavar="SIZE", help="the bytes that the drive exports, such as 960GB")
    add("--cell", choices=[*CELLS], help="default: the file's, or tlc")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="a known setting")
    add("--seed", type=int, default=1, metavar="N", help="of the simulations; default 1")
    add(
        "--print",
        choices=sorted(path.name for path in SHIPPED.iterdir()),
        metavar="NAME",
        help="print a shipped file: the template datasheet.jsonc, a drive's NAME.json, or "
        "measure-drive.fio, whose jobs measure and ERASE a drive",
    )
    add_execution_options(parser)
    options = parser.parse_intermixed_args(argv)
    if "" in argv or "--out=" in argv:
        parser.error("an option has an empty value")
    if not options.print and not (options.file and options.out):
        parser.error("--out DIR is missing" if options.file else "FILE is missing")
    if not 0 <= options.seed < MOST_SEED:
        parser.error(f"--seed is from 0 to {MOST_SEED - 1}")
    return options


def is_calibration(start: str) -> bool:
    """A calibration file has a version and a name too, and a user may well call it so."""
    return start.startswith('{\n  "format_version"') and '\n  "seed": ' in start


def settings_signature(out: Path) -> Signature:
    """Users write and edit settings too. Ours are those of the calibration beside them."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        ours = as_json(json.loads((out / "calibration.json").read_bytes())["settings"])
        return lambda start: start == ours
    return lambda _: False


def main(argv: list[str]) -> int:
    options = parse_options(argv)
    if options.print:
        say((SHIPPED / options.print).read_text(encoding="utf-8").rstrip())
        return 0
    given: dict[str, Any] = {key: v for key in ("capacity", "cell") if (v := vars(options)[key])}
    given["known"] = assignments("set", options.set, once=False)
    sheet, execution = read_datasheet(options.file, given), execution_from(options)
    out: Path = options.out
    with writing_into(out):
        out.mkdir(parents=True, exist_ok=True)
    outputs = {
        out / "settings.json": settings_signature(out),
        out / "report.html": is_page,
        out / "calibration.json": is_calibration,
    }
    loads = (each.load for each in sheet.measurements)
    named = [Path(load[key]) for load in loads for key in load if names_file(key)]
    check_outputs(outputs, [*sheet.files, *named, *options.plugin])
    for warning in sheet.warnings:
        warn(warning)

    def tell(text: str) -> None:
        if not options.quiet:
            print(text, file=sys.stderr)

    try:
        with within(options.file):
            bench = Bench(Simulator(options.plugin), out, execution, options.seed)
            calibration = calibrate(sheet, bench, tell)
    except KeyboardInterrupt:
        warn("interrupted; the finished simulations are kept, and the same command goes on")
        raise
    texts = (
        as_json(calibration["settings"]),
        make_report(calibration).html(),
        as_json(calibration),
    )
    write_together(dict(zip(outputs, texts, strict=True)))
    say("\n".join(summary_lines(calibration)))
    say(f"The drive is {out / 'settings.json'}, for -c. The report is {out / 'report.html'}.")
    for warning in calibration["warnings"][len(sheet.warnings) :]:
        warn(warning)
    return 0
