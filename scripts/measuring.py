"""What the scripts that measure share."""

import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.executable import call
from ssdtlm.results import Results, read_results

ROOT = Path(__file__).resolve().parent.parent
RELEASE_BUILD = ROOT / "build/release/bin/ssdtlm"


class BenchmarkError(Exception):
    """A run failed, so there is no figure to report."""


@dataclass(frozen=True)
class Cost:
    """What one whole process used."""

    cpu_seconds: float
    peak_mib: float
    wall_seconds: float

    @staticmethod
    def median(costs: Sequence["Cost"]) -> "Cost":
        return Cost(
            statistics.median(cost.cpu_seconds for cost in costs),
            statistics.median(cost.peak_mib for cost in costs),
            statistics.median(cost.wall_seconds for cost in costs),
        )


def measure(command: Sequence[str | Path], folder: Path) -> Cost:
    """Run a command under GNU time: a direct child would inherit Python's peak memory."""
    usage = folder / "usage.txt"
    process = subprocess.run(
        ["time", "--format=%U %S %M %e", f"--output={usage}", *command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        check=False,
    )
    if process.returncode != 0:
        message = f"{command[0]} ended with status {process.returncode}\n{process.stderr}"
        raise BenchmarkError(message.strip())
    user, system, peak_kib, wall = map(float, usage.read_text().split())
    return Cost(user + system, peak_kib / 1024, wall)


def run_with(ssdtlm: Path, words: str, *options: str | Path, out: Path | None = None) -> Results:
    """The results of one run. A word is a preset, or KEY=VALUE."""
    settings = [part for word in words.split() for part in ("--set" if "=" in word else "-c", word)]
    with tempfile.TemporaryDirectory() as folder:
        call("run", "--out", out or folder, *settings, *options, executable=ssdtlm)
        return read_results(out or Path(folder))


def print_row(case: str, cells: Sequence[str]) -> None:
    print(f"{case:<24}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


def release_build() -> Path:
    subprocess.run([ROOT / "scripts/build"], check=True)
    return RELEASE_BUILD


def run_benchmark(main: Callable[[], None]) -> None:
    try:
        main()
    except (BenchmarkError, OSError, subprocess.CalledProcessError) as error:
        sys.exit(f"benchmark: error: {error}")


def rewritten(text: str, name: str, change: Callable[[list[str]], Sequence[str]]) -> str:
    """A page with other lines between the HTML comments `name` and `end`."""
    block = re.search(rf"<!-- {name} -->\n(.*?) *<!-- end -->", text, re.DOTALL)
    if not block:
        raise InputError(f"the page has no comment '{name}'")
    lines = "".join(f"{line}\n" for line in change(block[1].splitlines()))
    return text[: block.start(1)] + lines + text[block.end(1) :]
