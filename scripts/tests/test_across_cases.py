"""The cases of the Across-FTL paper's §3.3 follow from a trace's addresses alone.

The proofs in across-ftl.toml rest on that. The count here has no drive, map or time.
"""

import json
import random
from collections import Counter

import pytest

from ssdtlm.executable import call

PAGE = 16  # Sectors.
CASES = ("direct_writes", "profitable_merges", "unprofitable_merges", "rollbacks", "merged_reads")


def count_cases(requests):
    areas, cases = {}, Counter()  # Each area's sectors, by the page on which it begins.
    for op, start, end in requests:
        near = range(start // PAGE - 1, (end - 1) // PAGE + 1)
        met = {page: areas[page] for page in near if page in areas}
        met = {page: area for page, area in met.items() if area[0] < end and start < area[1]}
        is_across = end - start <= PAGE and start // PAGE != (end - 1) // PAGE
        edges = [start, end, *(edge for area in met.values() for edge in area)]
        if op == "read":
            held = sum(min(end, last) - max(start, first) for first, last in met.values())
            cases["merged_reads"] += 0 < held < end - start
        elif not met and is_across:
            cases["direct_writes"] += 1
            areas[start // PAGE] = (start, end)
        elif len(met) == 1 and max(edges) - min(edges) <= PAGE:
            cases["profitable_merges" if is_across else "unprofitable_merges"] += 1
            areas[min(met)] = (min(edges), max(edges))
        else:
            for page, (first, last) in met.items():
                cases["rollbacks"] += first < start or end < last
                del areas[page]
    return {case: cases[case] for case in CASES}


@pytest.mark.parametrize("drive", ["geometry.channels=1", "geometry.channels=4"])
def test_the_scheme_meets_the_cases_that_the_addresses_give(tmp_path, drive):
    chance = random.Random(1)
    requests = [
        (chance.choice(["read", "write"]), start, start + chance.choice([1, 3, 8, 8, 16, 40]))
        for start in (chance.randrange(40 * PAGE) for _ in range(2000))
    ]
    rows = (f"0,{op},{start * 512},{(end - start) * 512}\n" for op, start, end in requests)
    trace = tmp_path / "trace.csv"
    trace.write_text("time_ms,op,offset,size\n" + "".join(rows))
    settings = (drive, "geometry.page_size=8KiB", "trace.queue_depth=1")
    words = [word for setting in settings for word in ("--set", setting)]
    call("run", "-c", "tiny", "--ftl", "across", "--trace", trace, *words, "--out", tmp_path)
    counted = json.loads((tmp_path / "results.json").read_text())["across"]
    expected = count_cases(requests)
    assert min(expected.values()) > 20
    assert {case: counted[case] for case in CASES} == expected
