"""Runs that record, for the tests that read the recordings with others' tools."""

import json
import subprocess
from itertools import pairwise

# Garbage collection, with every kind of command that a bus can carry.
BUSY_DRIVE = (
    "tiny geometry.channels=2 geometry.chips_per_channel=2 geometry.dies_per_chip=2 "
    "geometry.planes_per_die=2 geometry.blocks_per_plane=32 geometry.pages_per_block=16 "
    "precondition.mode=steady workload.pattern=randrw workload.requests=1500 bus.rate=200MT/s "
)
FEATURES = {
    "plain": "",
    "suspend": "flash.suspend=both flash.scheduler=read-first gc.copy_back=true",
    "cache": "flash.multi_plane=true flash.cache_read=true flash.cache_program=true",
    "polling": "flash.status_polling=200us ftl.scheme=dftl ftl.map_cache=4KiB",
    "ideal": "ideal",
}
# Two dies sense for 50 us at once, and then each needs the bus for 20.48 us.
TWO_READS = "tiny ideal geometry.dies_per_chip=2 nand.t_read=50us bus.rate=200MT/s"
TWO_READS_TRACE = "0,0,4096,r,0\n0,8,4096,r,0\n"


def command_line(executable, words, trace=None):
    """KEY=VALUE is a setting, any other plain word a preset; options pass as they are."""
    line = [executable, "run", "--out", "."]
    for word in words.split():
        line += [word] if word[0] == "-" else ["--set" if "=" in word else "-c", word]
    return line + (["--trace", trace] if trace else [])


def record(executable, folder, words, trace=None):
    """Runs in the folder, and returns results.json."""
    if trace:
        (folder / "trace.spc").write_text(trace)
    line = command_line(executable, words, trace and "trace.spc")
    subprocess.run(line, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return json.loads((folder / "results.json").read_text())


def overlapping(intervals):
    return [(one, other) for one, other in pairwise(sorted(intervals)) if other[0] < one[1]]


def total(intervals):
    return sum(interval[1] - interval[0] for interval in intervals)
