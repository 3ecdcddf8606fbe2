"""`ssdtlm reproduce`"""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ssdtlm.cli import Parser, say, warn
from ssdtlm.csv_table import csv_text
from ssdtlm.errors import Error, FaultError, InputError
from ssdtlm.files import write_together
from ssdtlm.outputs import Signature, check_outputs, table_with
from ssdtlm.page import is_page
from ssdtlm.reproduce import tables
from ssdtlm.reproduce.paper import PAPERS, Paper, read_paper
from ssdtlm.reproduce.record import RECORD, is_record, record_of
from ssdtlm.reproduce.report import make_report
from ssdtlm.reproduce.reproduction import Reproduction, Request, reproduce
from ssdtlm.reproduce.runs import describe
from ssdtlm.sweep.engine import tally
from ssdtlm.sweep.jobs import files_read
from ssdtlm.sweep.options import add_execution_options, execution_from
from ssdtlm.sweep.points import Outcome, Point
from ssdtlm.sweep.simulator import Simulator

FILES = {
    "report.html": is_page,
    RECORD: is_record,
    "runs.csv": table_with("costs", "usable_spare_blocks", "failure", "folder"),
    "claims.csv": table_with("claim", "claimed", "costs", "measured", "verdict"),
}
SCALES = (1, 2, 4, 8, 16, 32, 64)
MOST_REASONS = 5

# Settings that would make all runs the same, with the option to use instead.
RESERVED = {"ftl.scheme": "--ftl", "trace.file": "--trace", "fio.file": "--trace"}


def parse_options(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        "reproduce",
        "Run a paper's experiments, and set each of its claims beside the measurement.",
        [
            "ssdtlm reproduce dftl --quick",
            "ssdtlm reproduce s-ftl --trace financial=Financial1.spc --real-costs",
            "ssdtlm reproduce dftl --plugin libmine.so --ftl mine",
        ],
    )
    add = parser.add_argument
    add("paper", choices=PAPERS, metavar="PAPER", help=", ".join(PAPERS))
    add("--out", type=Path, metavar="DIR", help="default: reproduce-PAPER; its runs are reused")
    add("--quick", action="store_true", help="smaller and fewer loads, for a first look")
    add(
        "--scale",
        type=int,
        choices=SCALES,
        metavar="N",
        help="divide synthetic loads and caches by N: 1 for full size, 2, 4, ... 64",
    )
    add("--real-costs", action="store_true", help="also measure times with bus, firmware and ECC")
    add("--no-controls", action="store_true", help="do not test the causes of disagreements")
    for option, metavar, text in (
        ("--trace", "NAME=FILE", "a real trace for one of the paper's; then no stand-in runs"),
        ("--ftl", "NAME", "add a scheme, and measure the claims with it in place of the paper's"),
        ("--claim", "NAME", "measure only this claim, and make only the runs that it needs"),
        ("--set", "KEY=VALUE", "change a setting in every run"),
    ):
        add(option, action="append", default=[], metavar=metavar, help=text)
    add_execution_options(parser)
    return parser.parse_args(argv)


def trace_files(paper: Paper, words: Sequence[str]) -> dict[str, str]:
    files = {}
    for word in words:
        name, _, path = word.partition("=")
        if name not in paper.workloads or not path:
            names = ", ".join(paper.workloads)
            raise InputError(f"--trace '{word}' is not NAME=FILE with one of the names {names}")
        if name in files:
            raise InputError(f"--trace names '{name}' twice")
        files[name] = path
    return {name: files[name] for name in paper.workloads if name in files}


def claim_names(paper: Paper, words: Sequence[str]) -> Sequence[str]:
    names = [claim.name for claim in paper.claims]
    for word in words:
        if word not in names:
            raise InputError(f"--claim '{word}' is none of {', '.join(names)}")
    return words


def changed_settings(words: Sequence[str]) -> dict[str, str]:
    settings = {}
    for word in words:
        key, equals, value = word.partition("=")
        if not equals:
            raise InputError(f"--set '{word}' is not KEY=VALUE")
        if key in RESERVED:
            raise InputError(f"--set {key} would replace it in every run; use {RESERVED[key]}")
        settings[key] = value
    return settings


def exit_status(outcomes: Sequence[Outcome]) -> int:
    """A verdict is never a failure, but a run without results is."""
    failed = [outcome for outcome in outcomes if outcome.status != "ok"]
    for reason, count in Counter(outcome.reason for outcome in failed).most_common(MOST_REASONS):
        first = next(outcome for outcome in failed if outcome.reason == reason)
        warn(f"{count} run(s) gave no results, such as {describe(first.point.labels)}: {reason}")
    for status, kind in (("fault", FaultError), ("invalid", InputError)):
        if any(outcome.status == status for outcome in failed):
            return kind.exit_status
    return Error.exit_status if failed else 0


def outputs_of(request: Request) -> dict[Path, Signature]:
    return {request.out / name: signature for name, signature in FILES.items()}


def write_files(reproduction: Reproduction) -> Path:
    """Returns the report's path."""
    outputs = outputs_of(reproduction.request)
    check_outputs(outputs)  # Hours may have passed since the runs began.
    report, record, runs_csv, claims_csv = outputs
    write_together(
        {
            report: make_report(reproduction).html(),
            record: record_of(reproduction).text(),
            runs_csv: csv_text(tables.run_rows(reproduction)),
            claims_csv: csv_text(tables.claim_rows(reproduction)),
        }
    )
    return report


def main(argv: list[str]) -> int:
    options = parse_options(argv)
    paper = read_paper(options.paper)
    request = Request(
        paper=paper,
        out=options.out or Path(f"reproduce-{paper.name}"),
        quick=options.quick,
        scale=options.scale,
        traces=trace_files(paper, options.trace),
        schemes=[scheme for scheme in dict.fromkeys(options.ftl) if scheme != paper.scheme],
        claims=claim_names(paper, options.claim),
        real_costs=options.real_costs,
        settings=changed_settings(options.set),
        controls=not options.no_controls,
    )
    simulator = Simulator(options.plugin)
    if request.out.is_dir():
        named = files_read(simulator, [Point(settings=request.settings)])
        check_outputs(outputs_of(request), [*map(Path, request.traces.values()), *named])
    reproduction = reproduce(request, simulator, execution_from(options))
    report = write_files(reproduction)

    runs = reproduction.outcomes
    seconds = {run.folder: run.results["simulator"]["cpu_seconds"] for run in runs if run.results}
    cost = (
        f"{tally(reproduction.outcomes)}. Their simulations took {sum(seconds.values()):.0f} CPU s."
    )
    say(f"{tables.summary(reproduction)}\n\n{cost}\n{report}")
    return exit_status(reproduction.outcomes)
