"""The tables of docs/validation.md, and the text of a calibrated preset."""

import json
import statistics
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ssdtlm.calibrate.tables import Stored
from ssdtlm.sweep.points import Settings
from ssdtlm.units import number

TWIN = ", as the MAX"  # The same load on the same device, so no further prediction.


@dataclass(frozen=True)
class Prediction:
    measured: float
    simulated: float
    target: float | None = None
    is_fitted: bool = False

    @property
    def error(self) -> float:
        return self.simulated / self.measured - 1

    @property
    def is_missed(self) -> bool:
        return self.target is not None and abs(self.error) > self.target

    def cells(self) -> list[str]:
        simulated = f"{number(self.simulated)} ({self.error:+.1%})" + ", fitted" * self.is_fitted
        return [number(self.measured), f"**{simulated}, missed**" if self.is_missed else simulated]


Rows = dict[str, dict[str, Prediction]]  # By label and heading.
Blocks = dict[str, list[str]]  # The lines that follow each comment of a page.


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]], texts: int = 1) -> list[str]:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    return [lines[0], "|" + "---|" * texts + "--:|" * (len(header) - texts), *lines[1:]]


def table(first: str, rows: Rows) -> list[str]:
    headings = dict.fromkeys(heading for row in rows.values() for heading in row)
    lines = []
    for label, row in rows.items():
        cells = [
            cell for key in headings for cell in (row[key].cells() if key in row else ("", ""))
        ]
        targets = ", ".join(f"{each.target:.0%}" for each in row.values() if each.target)
        lines.append([label, *cells, targets])
    return markdown(
        [first, *(word for key in headings for word in (key, "ssdtlm")), "Target"], lines
    )


def preset(calibration: Stored, file: str, title: str, changes: Settings) -> str:
    statuses = {each["key"]: each["status"] for each in calibration["findings"]}
    statuses["geometry.blocks_per_plane"] = statuses["ftl.spare_factor"]
    settings = calibration["settings"] | changes
    last = list(settings)[-1]
    lines = (
        f"  {json.dumps(key)}: {json.dumps(value)}{',' * (key != last)}  // {statuses[key]}\n"
        for key, value in settings.items()
    )
    return (
        f"// {title}; see docs/validation.md.\n"
        f"// scripts/update-validation writes this from `ssdtlm calibrate {file}`. A setting is\n"
        "// known, decided by the measurements, only bounded by them, or assumed.\n"
        f"{{\n{''.join(lines)}}}\n"
    )


def headline(tables: Iterable[Rows], whose: str = "the") -> Iterator[str]:
    rows = (row for rows in tables for label, row in rows.items() if not label.endswith(TWIN))
    figures = [each for row in rows for each in row.values() if not each.is_fitted]
    for words, chosen in (
        ("have a target", [each for each in figures if each.target]),
        ("were predicted in all", figures),
    ):
        errors = [abs(each.error) for each in chosen]
        yield (
            f"  Of {whose} {len(errors)} figures that {words}, the median error is "
            f"{statistics.median(errors):.1%} and the worst {max(errors):.1%}."
        )
