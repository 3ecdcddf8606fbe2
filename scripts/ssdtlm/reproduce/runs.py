"""A paper's runs: choosing them by their labels, and what limits their meaning."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ssdtlm.results import Results, field

Labels = Mapping[str, Any]

# Each label's value, or a list of values of which any will do.
Selector = Mapping[str, Any]

NO_GC = "GC never started"
UNEQUAL_SPARE = "unequal spare"
SPARE = "space.usable_spare_blocks"  # The simulator's warning of a map that takes much names it.

# Labels whose values say nothing without their names.
NAMED = ("cache", "bits", "depth", "dies", "page", "pages", "size", "range", "largest")

# Words of the simulator's warnings, and what they mean for a comparison.
REMARKS = {
    "never filled": "cache not full",
    "found no blank set block": "most logs not first",
    "met unwritten": "blank reads",
}


def selects(selector: Selector, labels: Labels) -> bool:
    return all(
        key in labels and labels[key] in (wanted if isinstance(wanted, list) else [wanted])
        for key, wanted in selector.items()
    )


def describe(labels: Labels, without: Collection[str] = ()) -> str:
    return ", ".join(
        f"{key} {value}" if key in NAMED else str(value)
        for key, value in labels.items()
        if key not in without
    )


@dataclass(frozen=True)
class Run:
    labels: Labels
    results: Results  # Empty until it has run, and if it failed.
    failure: str = ""
    folder: Path | None = None

    @property
    def collected(self) -> bool:
        """Whether garbage collection or a merge erased a block of data."""
        return any(field(self.results, f"flash.erases.{cause}") for cause in ("gc", "merge"))

    @property
    def warnings(self) -> list[str]:
        return list(self.results.get("warnings", []))

    @property
    def remarks(self) -> list[str]:
        warnings = " ".join(self.warnings)
        return [remark for words, remark in REMARKS.items() if words in warnings]

    def counterparts(self, changes: Selector, runs: Iterable["Run"]) -> list["Run"]:
        """The runs that `changes` selects, and whose other labels agree with this one's."""
        return [
            run
            for run in runs
            if selects(changes, run.labels)
            and all(
                key in changes or self.labels.get(key, value) == value
                for key, value in run.labels.items()
            )
        ]


def with_unequal_spare(runs: Iterable[Run]) -> Iterator[list[Run]]:
    """The groups with one drive and trace in which a map has left its scheme less spare."""
    groups = defaultdict(list)
    for run in runs:
        if field(run.results, SPARE) is not None:
            groups[run.labels.get("workload"), str(field(run.results, "drive"))].append(run)
    for group in groups.values():
        is_warned = any(SPARE in text for run in group for text in run.warnings)
        if is_warned and len({field(run.results, SPARE) for run in group}) > 1:
            yield group


def have_unequal_spare(runs: Iterable[Run]) -> bool:
    return any(with_unequal_spare(runs))
