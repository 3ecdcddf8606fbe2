"""`ssdtlm sweep`"""

import argparse
import re
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from typing import Any

from ssdtlm.cli import Parser, say, warn
from ssdtlm.errors import Error, FaultError, InputError
from ssdtlm.sweep.cost import PARTS
from ssdtlm.sweep.options import add_execution_options, execution_from
from ssdtlm.sweep.quantities import NUMBER, plain
from ssdtlm.sweep.report.page import report_html
from ssdtlm.sweep.simulator import Simulator
from ssdtlm.sweep.study import Study, read_study, shipped_studies, study_from, with_trace_in
from ssdtlm.sweep.summary import plan_text, problems, summary_text
from ssdtlm.sweep.sweep import Sweep, plan_sweep, run_sweep, write_sweep

EXAMPLES = (
    "ssdtlm sweep channels-dies --out results/shape",
    "ssdtlm sweep cheapest-drive --load 'writes.target=iops >= 300000' --out results/cheapest",
    "ssdtlm sweep --trace mine.csv --vary geometry.channels=1..16:x2 --vary ftl=page,dftl \\",
    "    --hold capacity --out results/mine",
    "ssdtlm sweep my-study.toml --vary seed=1..5 --scheduler tcp://login1:8786 --out results/big",
)
SHORTHANDS = {
    "ftl": ("NAME", "ftl.scheme"),
    "trace": ("FILE", "trace.file"),
    "fio": ("FILE", "fio.file"),
    "format": ("NAME", "trace.format"),
    "time-unit": ("UNIT", "trace.time_unit"),
}
RECORDINGS = ("vcd", "fst", "perfetto")
RUN_FILES = ("results.json", "requests.csv", "bus_timeline.json")
RECORDING_LIMITS = {"window": "FROM..TO", "channels": "LIST"}


def add_run_options(parser: Parser) -> None:
    add = parser.add_argument_group("what all points share, as in 'ssdtlm run'").add_argument
    add("--config", "-c", action="append", help="a preset, a settings file or a result folder")
    add("--set", action="append", default=[], metavar="KEY=VALUE", help="one setting")
    for option, (value, key) in SHORTHANDS.items():
        add(f"--{option}", dest=key, metavar=value, help=f"sets {key}")
    add("--requests-csv", action="store_true", help="write requests.csv in each point's folder")
    for option in RECORDINGS:
        add(f"--{option}", metavar="NAME", help="record this file in each point's folder")
    for option, value in RECORDING_LIMITS.items():
        add(f"--{option}", metavar=value, help="limit the recording")
    add("--pins", action="store_true", help="add the channels' pins to the waveform")


def add_study_options(parser: Parser) -> None:
    add = parser.add_argument_group("the points").add_argument
    add(
        "--vary",
        action="append",
        default=[],
        metavar="KEY=VALUES",
        help="an axis of the grid: a setting, ftl, trace, config, die_size or seed, over A,B,C or "
        "FIRST..LAST[:STEP] or FIRST..LAST:xFACTOR",
    )
    add("--zip", action="append", metavar="KEY,KEY", help="these axes advance together")
    add("--sample", type=int, metavar="N", help="run only N designs, drawn at random")
    add("--sample-seed", type=int, metavar="N", help="draw another sample; default 1")
    add("--where", action="append", metavar="CONDITION", help="keep the points that meet it")
    add("--derive", action="append", default=[], metavar="KEY=EXPR", help="a setting or a column")
    add(
        "--hold",
        metavar="capacity[=SIZE]",
        help="keep the capacity, by choosing the blocks; with die_size, the number of dies",
    )
    add(
        "--load",
        action="append",
        default=[],
        metavar="NAME.KEY=VALUE",
        help="a setting, config or target of one of several loads that each design runs",
    )
    add("--own-span", action="store_true", help="let the load adapt to each drive's size")
    add = parser.add_argument_group("the report").add_argument
    add("--plot", action="append", metavar="METRICS", help="such as iops,p99,map.hit_ratio")
    add("--pareto", action="append", metavar="METRICS", help="such as cost,power,p99")
    add(
        "--target",
        action="append",
        metavar="CONDITION",
        help="find the cheapest drive with, say, 'p99 <= 2ms'",
    )
    add(
        "--price",
        action="append",
        default=[],
        metavar="PART=NUMBER",
        help=f"in place of an assumed one: {', '.join(f'{n}={p.price}' for n, p in PARTS.items())}",
    )


def parse_options(argv: list[str]) -> argparse.Namespace:
    parser = Parser(
        "sweep",
        "Simulate many settings in parallel, into a table and a report.\n"
        "Run again with the same --out, it simulates only the points that are missing.",
        EXAMPLES,
    )
    add = parser.add_argument
    add("study", nargs="?", metavar="STUDY", help="a shipped study, or a TOML file")
    add("--out", type=Path, metavar="DIR", help="for sweep.csv, report.html and points/")
    add("--list", action="store_true", help="list the shipped studies")
    add("--dry-run", action="store_true", help="list the points, and run none")
    add_study_options(parser)
    add_run_options(parser)
    add_execution_options(parser)
    options = parser.parse_intermixed_args(argv)
    if "" in argv or "--out=" in argv:
        parser.error("an option has an empty value")  # As from a shell variable that is not set.
    if not (options.list or options.study or options.vary or options.load):
        parser.error("nothing varies: give --vary KEY=A,B,C or a STUDY")
    if not (options.list or options.dry_run or options.out):
        parser.error("--out DIR is missing")
    return options


def assignments(option: str, words: list[str], *, once: bool) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for word in words:
        key, has_value, value = word.partition("=")
        if not has_value:
            raise InputError(f"--{option} takes KEY=VALUE, not '{word}'")
        if once and key.strip() in pairs:
            raise InputError(f"--{option}: {key} is given twice")
        pairs[key.strip()] = value
    return pairs


def loads_from(words: list[str]) -> dict[str, dict[str, Any]]:
    loads: dict[str, dict[str, Any]] = {}
    for word in words:
        if not (parts := re.fullmatch(r"([^.=]+)\.([^=]+)=(.+)", word, re.DOTALL)):
            raise InputError(f"--load takes NAME.KEY=VALUE, not '{word}'")
        load, key, value = loads.setdefault(parts[1], {}), parts[2].strip(), parts[3]
        load[key] = [*load.get(key, ()), value] if key in ("config", "target") else value
    return loads


def prices_from(words: list[str]) -> dict[str, Any]:
    """What is no number stays as it is, for the study's reader to refuse."""
    texts = assignments("price", words, once=False)
    return {
        part: plain(Fraction(text)) if re.fullmatch(NUMBER, text) else text
        for part, text in texts.items()
    }


def outputs_from(options: argparse.Namespace) -> tuple[str, ...]:
    given = {name: value for name, value in vars(options).items() if value}
    files = [given[name] for name in RECORDINGS if name in given]
    for name in files:
        if "/" in name or name in (".", ".."):
            raise InputError(f"a recording goes into each point's folder, so '{name}' is no name")
        if name in RUN_FILES or files.count(name) > 1:
            raise InputError(f"two outputs of each point name the same file, '{name}'")
    if not files and (limit := next((n for n in (*RECORDING_LIMITS, "pins") if n in given), None)):
        raise InputError(f"--{limit} is about a recording, so it needs --vcd, --fst or --perfetto")
    words = [
        f"--{name}={given[name]}" for name in (*RECORDINGS, *RECORDING_LIMITS) if name in given
    ]
    flags = [f"--{name.replace('_', '-')}" for name in ("requests_csv", "pins") if name in given]
    return (*words, *flags)


def study_from_options(options: argparse.Namespace) -> Study:
    given = vars(options)
    settings = {key: given[key] for _, key in SHORTHANDS.values() if given[key] is not None}
    if "" in settings.values():
        raise InputError("an option has an empty value")
    table: dict[str, Any] = {
        "set": settings | assignments("set", options.set, once=False),
        "vary": assignments("vary", options.vary, once=True),
        "derive": assignments("derive", options.derive, once=True),
        "loads": loads_from(options.load),
        "prices": prices_from(options.price),
    }
    names = ("config", "zip", "sample", "sample_seed", "where", "hold", "own_span")
    for name in (*names, "plot", "pareto", "target"):
        if given[name] is not None:
            table[name] = given[name]
    study = replace(study_from(table), outputs=outputs_from(options))
    return read_study(options.study).overridden_by(study) if options.study else study


def exit_status(sweep: Sweep) -> int:
    """Points without results are rows like the others, unless there is no other."""
    statuses = {row.outcome.status for row in sweep.rows}
    if "fault" in statuses:
        raise FaultError("a simulation found a fault; see the column 'reason' of sweep.csv")
    if "ok" not in statuses:
        raise (InputError if statuses == {"invalid"} else Error)("no point has results")
    return 0


def main(argv: list[str]) -> int:
    options = parse_options(argv)
    if options.list:
        for name in shipped_studies():
            say(f"{name:<18}{read_study(name).title}")
        return 0
    study, execution = study_from_options(options), execution_from(options)
    simulator = Simulator(options.plugin)
    if options.dry_run:
        say(plan_text(*plan_sweep(study, simulator), simulator))
        return 0
    try:
        sweep = run_sweep(with_trace_in(study, options.out), simulator, options.out, execution)
    except KeyboardInterrupt:
        warn("interrupted; the finished points are kept, and the same command runs the rest")
        raise
    write_sweep(sweep, options.out, report_html(sweep))
    say(summary_text(sweep, options.out))
    for problem in problems(sweep):
        warn(problem)
    return exit_status(sweep)
