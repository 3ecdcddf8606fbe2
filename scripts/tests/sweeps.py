"""What the tests of sweeps share."""

import csv
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

import psutil

from ssdtlm.executable import call

SCRIPTS = Path(__file__).resolve().parent.parent
TINY = ("-c", "tiny", "--set", "workload.requests=50")
AGED = (*TINY, "--set", "precondition.mode=steady", "--set", "workload.pattern=randrw")
AGED += ("--set", "precondition.method=writes")
PATIENCE = 120  # Seconds; only a test that fails waits so long.

# Under `ideal` its figures have closed forms: 4 KiB take 10 µs on the bus.
TWO_LOADS = """
config = ["tiny", "ideal"]
pareto = ["cost", "iops@writes"]
plot = ["iops"]
vary.geometry.channels = "1..4"

[set]
nand = { t_read = "50us", t_program = "500us" }
bus.rate = "409.6MT/s"
workload.requests = 240

[loads.reads]
target = "read_p99 <= 100us"
workload = { pattern = "randread", queue_depth = 1 }

[loads.writes]
target = "iops >= 5000"
workload = { pattern = "write", queue_depth = 12 }
"""


def table(folder, name="sweep.csv"):
    with (Path(folder) / name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def column(folder, name):
    return [row[name] for row in table(folder)]


def comparable(folder):
    """A run's results, without what differs between identical runs."""
    results = json.loads((Path(folder) / "results.json").read_text())
    del results["simulator"]
    return results


def snapshots_used(folder):
    """For each point with results, the checksum of the snapshot that it started from, or None."""
    files = (Path(folder) / name / "results.json" for name in column(folder, "folder") if name)
    used = (json.loads(file.read_text())["simulator"]["snapshot"] for file in files)
    return [snapshot and snapshot["checksum"] for snapshot in used]


def snapshots_in(folder):
    return list(Path(folder).glob("points/.snapshot-*"))


def write_trace(path, pages, step=4096):
    lines = (
        f"{100 * n},{'read' if n % 3 else 'write'},{p * step},4096" for n, p in enumerate(pages)
    )
    path.write_text("\n".join(["time_us,op,offset,size", *lines, ""]))
    return path


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def start_sweep(executable, *words, stderr=subprocess.PIPE):
    return subprocess.Popen(
        [sys.executable, "-m", "ssdtlm", "sweep", *map(str, words)],
        env=os.environ | {"SSDTLM_EXECUTABLE": str(executable), "PYTHONPATH": str(SCRIPTS)},
        stdout=subprocess.PIPE,
        stderr=stderr,
        text=True,
    )


class Probe:
    """The plugin of probe_plugin.c."""

    def __init__(self, folder):
        self.folder = folder
        self.path = folder / "libprobe.so"
        self.option = f"--plugin={self.path}"
        folder.mkdir()
        self.build(edition=1)

    def build(self, edition):
        version = re.match("ssdtlm (.*)", call("version"))[1]
        defines = [f'-DFOLDER="{self.folder}"', f'-DVERSION="{version}"', f"-DEDITION={edition}"]
        source = SCRIPTS / "tests/probe_plugin.c"
        subprocess.run(["cc", "-shared", "-fPIC", *defines, source, "-o", self.path], check=True)

    def order(self, what, *seeds):
        for seed in seeds:
            (self.folder / f"{what}-{seed}").touch()

    def withdraw(self, what, *seeds):
        for seed in seeds:
            (self.folder / f"{what}-{seed}").unlink()

    def runs(self):
        log = self.folder / "started"
        lines = log.read_text().splitlines() if log.exists() else []
        return [tuple(map(int, line.split())) for line in lines]

    def seeds(self):
        return [seed for seed, _ in self.runs()]

    def await_start(self, seed):
        """Return the process id of that seed's run."""
        return wait_until(lambda: dict(self.runs()).get(seed))
