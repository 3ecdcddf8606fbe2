"""The synthetic trace of the S-FTL paper's §IV.B.5, which reads each page once, range by range."""

import random
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from ssdtlm.outputs import keep_trace
from ssdtlm.sweep.points import Settings

PAGE_BYTES = 2048


def requests(drive_pages: int, range_pages: int, most_pages: int) -> Iterator[tuple[int, int]]:
    """Cut each range into requests of 1 to `most_pages` pages, and give them in random order."""
    chance = random.Random(1)
    for start in range(0, drive_pages, range_pages):
        end = min(start + range_pages, drive_pages)
        pieces, page = [], start
        while page < end:
            pages = min(chance.randint(1, most_pages), end - page)
            pieces.append((page, pages))
            page += pages
        chance.shuffle(pieces)
        yield from pieces


@cache
def range_trace(out: Path, span: int, each: int, largest: int, written_first: bool) -> Settings:
    """Write the trace. With `written_first`, the same requests come as writes, in a warm-up."""
    pieces = list(requests(span // PAGE_BYTES, each // PAGE_BYTES, largest // PAGE_BYTES))
    steps = [(op, *piece) for op in ["write"] * written_first + ["read"] for piece in pieces]
    rows = (
        f"{time},{op},{page * PAGE_BYTES},{pages * PAGE_BYTES}\n"
        for time, (op, page, pages) in enumerate(steps)
    )
    stem = f"ranges-{span}-{each}-{largest}{'-written' * written_first}"
    path = keep_trace(out, stem, "time_ms,op,offset,size\n" + "".join(rows))
    return {"trace.file": str(path), "warmup.requests": len(pieces) * written_first}
