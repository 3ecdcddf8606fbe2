"""The WD ZN540 beside its preset.

The figures are derived from the results of Doekemeijer et al., IEEE Cluster 2023, in
stonet-research/NVMeBenchmarks (MIT licence).
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ssdtlm.calibrate.bench import Bench
from ssdtlm.calibrate.calibration_file import read_datasheet
from ssdtlm.calibrate.hosts import host_settings
from ssdtlm.calibrate.loads import Load
from ssdtlm.calibrate.measurements import Figure, Measurement, ZoneCommands
from ssdtlm.calibrate.tables import Stored
from ssdtlm.results import field
from validation_tables import Blocks, Prediction, Rows, headline, table

BLOCK, ZONE_BLOCKS, ZONE_GIB = 4096, 275_712, 2
IOPS = "throughput.iops"
RATE_TARGET, FINISH_TARGET, RESET_TARGET = 0.1, 0.1, 0.25

# IOPS, by the operation, the KiB of a request, the zones, and the depth in each.
DEPTHS = (1, 2, 4, 8, 16, 32, 64, 128, 256)
BY_DEPTH = {
    ("Reads", 4): (13704, 26995, 52388, 98607, 174321, 274050, 365005, 424460, 437369),
    ("Appends", 4): (65680, 111654, 132168, 132266, 132153, 132233, 132120, 132044, 131842),
    ("Appends", 16): (48263, 73362, 73337, 73185, 73360, 73198, 73361, 73335, 73237),
}
SIZES = (4, 8, 16, 32, 64, 128)
BY_SIZE = {
    ("Reads", 1): (13704, 11833, 9809),
    ("Writes", 1): (85147, 85409, 59395, 36641, 18286, 9171),
    ("Appends", 1): (65680, 69049, 48263, 34721, 18340, 9157),
    ("Appends", 8): (132266, 145996, 73185, 36653, 18329, 9171),
}
ZONES = (2, 4, 8)
BY_ZONES = {
    "Reads": (26965, 52424, 98855),
    "Writes": (141618, 180085, 185852),
    "Appends": (107214, 137665, 134252),
}
# By the blocks written, in ms: a finish, the reset after it, and a reset without one.
MANAGEMENT = {
    0: (0.0135, 1.5906, 1.0774),
    1: (907.5073, 1.6743, 1.6864),
    17_232: (848.2657, 2.5128, 5.1541),
    34_464: (792.6994, 3.356, 6.3158),
    68_928: (681.0528, 5.0745, 8.1436),
    137_856: (456.7595, 8.5228, 11.6083),
    275_711: (3.0716, 15.3724, None),
    275_712: (None, None, 16.1867),
}
CLOSES = {"Opened by a command": (0, 0.011), "Opened by a write": (1, 0.0111)}


@dataclass(frozen=True)
class Cell:
    row: str
    column: str
    measurement: Measurement
    target: float | None
    scale: float = 1  # Of the table's unit.


def rate(operation: str, kib: int, zones: int, depth: int, iops: float) -> Measurement:
    """Jobs at depth 1 with a zone each are one job that takes the zones in turn."""
    load: dict[str, str | int] = {
        "workload.pattern": "randread" if operation == "Reads" else "write",
        "workload.queue_depth": zones * depth,
    }
    if kib * 1024 != BLOCK:
        load["workload.request_size"] = f"{kib}KiB"
    if operation == "Reads":
        load["workload.span"] = f"{zones * ZONE_GIB}GiB"
    elif zones > 1:
        load["workload.open_zones"] = zones
    if operation == "Appends":
        load["workload.zone_append"] = True
    return Measurement(operation, host_settings("spdk") | load, (Figure(IOPS, iops, False, 0),))


def by_depth() -> Iterator[Cell]:
    for (operation, kib), rates in BY_DEPTH.items():
        for depth, iops in zip(DEPTHS, rates, strict=True):
            load = rate(operation, kib, 1, depth, iops)
            yield Cell(str(depth), f"{operation} of {kib} KiB", load, RATE_TARGET)


def by_size() -> Iterator[Cell]:
    for (operation, depth), rates in BY_SIZE.items():
        for kib, iops in zip(SIZES, rates, strict=False):
            load = rate(operation, kib, 1, depth, iops)
            yield Cell(str(kib), operation + f", depth {depth}" * (depth > 1), load, RATE_TARGET)


def by_zones() -> Iterator[Cell]:
    for operation, rates in BY_ZONES.items():
        for zones, iops in zip(ZONES, rates, strict=True):
            yield Cell(str(zones), operation, rate(operation, 4, zones, 1, iops), RATE_TARGET)


def command(blocks: int, actions: tuple[str, ...], action: str, ms: float) -> Measurement:
    figure = Figure(f"latency_us.{action}.mean", round(1000 * ms, 1), False, 0)
    zone = ZoneCommands(blocks * BLOCK, actions)
    return Measurement(action, host_settings("spdk"), (figure,), zone=zone)


def by_blocks() -> Iterator[Cell]:
    both = ("finish", "reset")
    for blocks, times in MANAGEMENT.items():
        columns = (
            ("Finish", both, "finish", FINISH_TARGET if 0 < blocks <= ZONE_BLOCKS / 2 else None),
            ("Reset after it", both, "reset", RESET_TARGET),
            ("Reset alone", ("reset",), "reset", None),
        )
        for (column, actions, action, target), ms in zip(columns, times, strict=True):
            if ms:
                yield Cell(f"{blocks:,}", column, command(blocks, actions, action, ms), target, 1e3)


def closes() -> Iterator[Cell]:
    for row, (blocks, ms) in CLOSES.items():
        actions = ("close",) if blocks else ("open", "close")
        yield Cell(row, "Close, µs", command(blocks, actions, "close", ms), None)


def zn540_blocks(bench: Bench, drives: Mapping[str, Stored]) -> Blocks:
    sheet, settings = read_datasheet("wd-zn540"), drives["wd-zn540"]["settings"]
    fitted = [(m.load, m.zone, each.field) for m in sheet.measurements for each in m.fitted]
    tables = {
        ("zn540-depths", "Depth"): by_depth(),
        ("zn540-sizes", "KiB"): by_size(),
        ("zn540-zones", "Zones"): by_zones(),
        ("zn540-management", "Blocks written"): by_blocks(),
        ("zn540-close", "Zone"): closes(),
    }
    blocks: Blocks = {}
    counted: dict[str, Prediction] = {}  # A load that is in two tables counts once.
    for (name, first), of_table in tables.items():
        cells = list(of_table)
        loads = [Load(x.measurement, bench.simulator, sheet.capacity, is_zoned=True) for x in cells]
        rows: Rows = {}
        for cell, outcome in zip(cells, bench.run([(settings, x) for x in loads]), strict=True):
            measurement, figure = cell.measurement, cell.measurement.figures[0]
            is_fitted = (measurement.load, measurement.zone, figure.field) in fitted
            prediction = Prediction(
                (figure.measured or 0) / cell.scale,
                field(outcome.read(), figure.field) / cell.scale,
                None if is_fitted else cell.target,
                is_fitted,
            )
            rows.setdefault(cell.row, {})[cell.column] = counted[repr(measurement)] = prediction
        blocks[name] = table(first, rows)
    return blocks | {"zn540-errors": list(headline([{"": counted}], "the ZN540's"))}
