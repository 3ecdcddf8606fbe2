"""What flash of each cell type does, as far as parts on the market have shown."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Range:
    """The plausible values of a setting. Two in three drives are within `scatter` times `usual`."""

    least: float
    usual: float
    most: float
    scatter: float


@dataclass(frozen=True)
class Cell:
    t_read: Range  # In µs, as the mean of the page types.
    t_program: Range  # For each page of a word line.
    slowness: tuple[float, ...]  # Of each page type: 0 for the fastest, and 1 for the slowest.
    t_erase: str
    endurance: int

    @property
    def bits(self) -> int:
        return len(self.slowness)


CELLS = {
    "slc": Cell(Range(2, 20, 50, 2), Range(60, 200, 700, 1.8), (0,), "2ms", 60_000),
    "mlc": Cell(Range(25, 48, 120, 1.4), Range(150, 500, 1800, 1.8), (0, 1), "3ms", 3000),
    "tlc": Cell(Range(30, 55, 130, 1.4), Range(250, 520, 1300, 1.4), (0, 1, 0), "5ms", 3000),
    "qlc": Cell(
        Range(55, 110, 260, 1.4), Range(800, 1900, 5000, 1.4), (0, 1 / 3, 2 / 3, 1), "15ms", 1000
    ),
}
