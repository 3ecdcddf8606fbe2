"""Plays one job in fio and in ssdtlm, many times over, and compares the requests."""

import csv
import json
import math
import re
import subprocess
import tempfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from statistics import fmean, variance
from typing import NamedTuple

from fio_jobs import Options

# A job that differs at the first look is played again more often, so that chance hardly remains.
COPIES = (8, 64)
STANDARD_ERRORS = (3.5, 5)
TIMED_TOLERANCE = 0.03
FIRST_SECTORS = 128
SHARED_BY_A_FILE = ("zonemode", "zonesize", "zonecapacity", "max_open_zones")
BAD_INPUT = 2
ZONED_FILE_BYTES = 1024 * 1024
# Otherwise the null engine turns requests away at first, and the log has them twice.
POLLING = "iodepth_batch_complete_min=0"
# Nearly as quick as the null engine.
DRIVE = [
    "-c",
    "tiny",
    "-c",
    "ideal",
    "--set=geometry.blocks_per_plane=256",
    "--set=bus.rate=100GT/s",
]
DRIVE += [f"--set=nand.t_{operation}=1ns" for operation in ("read", "program", "erase")]


class Request(NamedTuple):
    op: str
    sector: int
    sectors: int


Stream = list[Request]


@dataclass(frozen=True)
class Verdict:
    kind: str  # "exact", "sampled", "refused" by both, or "differs".
    detail: str = ""


def release_of(fio: str) -> tuple[int, int]:
    said = subprocess.run([fio, "--version"], capture_output=True, text=True, check=True).stdout
    major, minor = re.findall(r"\d+", said)[:2]
    return int(major), int(minor)


def has_zones(options: Options) -> bool:
    return options.get("zonemode") == "zbd"


def zoned_job_file(options: Options, copies: int) -> str:
    """Each copy has a file of its own, which a job before it fills in part."""
    shared = [f"{key}={options[key]}" for key in options if key.startswith(SHARED_BY_A_FILE)]
    # fio counts these for each job, and miscounts the zones that another job has written.
    alone = {"job_max_open_zones", "zone_reset_threshold"} & options.keys()
    fill = f"rw={'read' if alone else 'write'}\nsize={ZONED_FILE_BYTES}\nio_size=200k"
    fills = [f"[fill{copy}]\nfilename=z{copy}\n{fill}" for copy in range(copies)]
    own = "\n".join(f"{key}={value}" for key, value in options.items())
    jobs = [f"[copy{n}]\nfilename=z{n}\nwrite_iolog={n}.log\n{own}" for n in range(copies)]
    jobs[0] += "\nstonewall"
    return "\n".join(["[global]", "thread", "verify_state_save=0", *shared, *fills, *jobs, ""])


def job_file(options: Options, copies: int) -> str:
    if has_zones(options):
        return zoned_job_file(options, copies)
    lines = [f"{key}={value}" for key, value in ({"filename": "a"} | options).items()]
    jobs = [f"[copy{copy}]\nwrite_iolog={copy}.log" for copy in range(copies)]
    return "\n".join(["[global]", "ioengine=null", "thread", POLLING, *lines, *jobs, ""])


def read_iolog(log: Path, options: Options) -> Stream:
    """Where there are three files, each has a third of the size."""
    length = int(options["size"]) // 3 if "filename" in options else 0
    stream = []
    for line in log.read_text().splitlines():
        words = line.split()
        if not words[-1].isdigit():  # The header, or a file that is opened or closed.
            continue
        start = int(words[3]) + ("abc".index(words[1]) * length if length else 0)
        sectors = math.ceil((start + int(words[4])) / 512) - start // 512
        flush = "sync" in words[2]
        stream.append(Request("flush", 0, 0) if flush else Request(words[2], start // 512, sectors))
    return stream


def read_requests(table: Path, copies: int) -> list[Stream]:
    streams: list[Stream] = [[] for _ in range(copies)]
    with table.open() as file:
        for row in csv.DictReader(file):
            request = Request(row["op"], int(row["offset"]) // 512, int(row["size"]) // 512)
            streams[int(row["flow"])].append(request)
    return streams


def without_fills(streams: list[Stream]) -> list[Stream]:
    """The copies' requests, each counted from the start of its own file."""
    sectors = ZONED_FILE_BYTES // 512
    return [
        [request._replace(sector=request.sector - copy * sectors) for request in stream]
        for copy, stream in enumerate(streams[len(streams) // 2 :])
    ]


def features_of(stream: Stream) -> dict[str, float]:
    features = {"flushes": float(sum(request.op == "flush" for request in stream))}
    features["changes of direction"] = sum(a.op != b.op for a, b in pairwise(stream))
    for op in ("read", "write", "trim"):
        own = [request for request in stream if request.op == op]
        starts = Counter(request.sector for request in own)
        measures = {
            "count": len(own),
            "sectors": sum(request.sectors for request in own),
            "squared sizes": sum(request.sectors**2 for request in own),
            "distinct addresses": len(starts),
            "commonest address": max(starts.values(), default=0),
            "sum of addresses": sum(request.sector for request in own),
            "at the start": sum(request.sector < FIRST_SECTORS for request in own),
            "on 4 KiB": sum(request.sector % 8 == 0 for request in own),
            "on 16 KiB": sum(request.sector % 32 == 0 for request in own),
            "sequential": sum(a.sector + a.sectors == b.sector for a, b in pairwise(own)),
            "repeated pairs": len(own) - len(set(pairwise(own))),
        }
        features |= {f"{op}s: {name}": value for name, value in measures.items()}
    return features


def sampled_difference(
    theirs: Sequence[Stream], ours: Sequence[Stream], errors: float, tolerance: float
) -> str:
    tables = [[features_of(stream) for stream in streams] for streams in (theirs, ours)]
    # The order of a timed mix depends on how promptly this machine wakes fio.
    for name in (name for name in tables[0][0] if not tolerance or "count" in name):
        one, other = ([row[name] for row in table] for table in tables)
        error = math.sqrt((variance(one) + variance(other)) / len(one))
        if abs(fmean(one) - fmean(other)) > errors * error + tolerance * (fmean(one) + 30):
            return f"{name}: fio has {fmean(one):.6g}, we have {fmean(other):.6g} ± {error:.3g}"
    return ""


def judge(theirs: list[Stream], ours: list[Stream], errors: float, *, timed: bool) -> Verdict:
    if timed or any(stream != theirs[0] for stream in theirs):
        detail = sampled_difference(theirs, ours, errors, TIMED_TOLERANCE if timed else 0)
        return Verdict("differs" if detail else "sampled", detail)
    for stream in ours:
        for place, (one, other) in enumerate(
            zip([*theirs[0], None], [*stream, None], strict=False)
        ):
            if one != other:
                return Verdict("differs", f"request {place}: fio has {one}, we have {other}")
    return Verdict("exact")


def play(fio: str, ssdtlm: Path, options: Options, ours: Options, look: int) -> Verdict:
    copies = COPIES[look]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "fio.fio").write_text(job_file(options, copies))
        (folder / "ours.fio").write_text(job_file(ours, copies))
        for copy in range(copies if has_zones(options) else 0):
            with (folder / f"z{copy}").open("wb") as file:
                file.truncate(ZONED_FILE_BYTES)
        drive = [*DRIVE, *["--set=geometry.blocks_per_plane=512"] * has_zones(options)]
        simulate = (str(ssdtlm), "run", *drive, "--fio=ours.fio", "--out=.", "--requests-csv")
        runs = [
            subprocess.run(words, cwd=folder, capture_output=True, text=True, check=False)
            for words in ((fio, "--eta=never", "fio.fio"), simulate)
        ]
        if any(run.returncode for run in runs):
            both = runs[0].returncode != 0 and runs[1].returncode == BAD_INPUT
            return Verdict("refused" if both else "differs", "".join(run.stderr for run in runs))
        requests = json.loads((folder / "results.json").read_text())["requests"]
        if requests["unmapped_reads"] and not requests["trims"]:
            return Verdict("differs", "preconditioning has missed addresses that are read")
        theirs = [read_iolog(folder / f"{copy}.log", options) for copy in range(copies)]
        played = read_requests(folder / "requests.csv", copies * (1 + has_zones(options)))
    if has_zones(options):
        played = without_fills(played)
    return judge(theirs, played, STANDARD_ERRORS[look], timed="runtime" in options)


def compare(fio: str, ssdtlm: Path, options: Options, planted: Options | None = None) -> Verdict:
    """`planted` options reach only ssdtlm, to show that a difference is found."""
    ours = options | (planted or {})
    first = play(fio, ssdtlm, options, ours, 0)
    return play(fio, ssdtlm, options, ours, 1) if first.kind == "differs" else first
