"""A bar on a terminal or in a notebook, and a line now and then in a log."""

import shutil
import sys
import time
from contextlib import AbstractContextManager
from typing import Any

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 30
WIDEST = 100
LAYOUT = "Simulating {bar} {n_fmt}/{total_fmt} points, {elapsed} so far, {remaining} left{postfix}"


class Progress(AbstractContextManager["Progress"]):
    def __init__(self, total: int, *, quiet: bool) -> None:
        self._total = total
        self._done = self._failed = 0
        self._last_line = time.monotonic()
        live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._logs = not quiet and not live
        self._bar: Any = tqdm(
            total=total,
            disable=quiet or not live or total == 0,
            leave=False,
            smoothing=0,
            miniters=1,
            # Left to itself, it draws nothing on a terminal that has not been given a size.
            ncols=min(shutil.get_terminal_size().columns or WIDEST, WIDEST) - 1,
            nrows=2,
            bar_format=LAYOUT,
        )

    def advance(self, *, failed: bool = False) -> None:
        self._done += 1
        self._failed += failed
        if failed:
            self._bar.set_postfix_str(f"{self._failed} without results", refresh=False)
        self._bar.update()
        if self._logs and time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            print(f"Finished {self._done} of {self._total} points", file=sys.stderr)

    def __exit__(self, *_: object) -> None:
        self._bar.close()
