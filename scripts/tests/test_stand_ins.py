"""A stand-in that is scaled down keeps the hit ratios of caches that are scaled with it."""

import csv
from collections import OrderedDict
from dataclasses import replace
from pathlib import Path

import pytest

from ssdtlm.reproduce.paper import read_paper
from ssdtlm.reproduce.sizing import Sizing
from ssdtlm.reproduce.workloads import stand_ins
from ssdtlm.sweep.simulator import Simulator


def lru_hit_ratio(trace, entries):
    cached, lookups, hits = OrderedDict(), 0, 0
    for row in csv.DictReader(Path(trace).read_text().splitlines()):
        offset, size = int(row["offset"]), int(row["size"])
        for page in range(offset // 4096, (offset + size - 1) // 4096 + 1):
            lookups += 1
            hits += cached.pop(page, 0)
            cached[page] = 1
            if len(cached) > entries:
                cached.popitem(last=False)
    return hits / lookups


def test_reuse_distances_shrink_with_the_caches(executable, tmp_path):
    paper = replace(read_paper("parallel-dftl"), workloads={"web": "parallel-dftl-websearch1"})
    (load,) = stand_ins(paper, Sizing(scale=64), Simulator(executable=executable), tmp_path, {})
    # Table 4 of the paper: 64.6% in 65,536 entries.
    hits = lru_hit_ratio(load.settings["trace.file"], 65_536 // 64)
    assert hits == pytest.approx(0.646, abs=0.015)
