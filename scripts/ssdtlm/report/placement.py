"""Where the host has put its data: zones, the host-side log, and FDP's placement handles."""

from collections.abc import Callable, Mapping, Sequence

from ssdtlm.page import Page
from ssdtlm.report.charts import (
    BLUE,
    RED,
    Quantity,
    add_by_cause,
    add_run_table,
    add_stacks,
    title_for,
)
from ssdtlm.report.runs import Run
from ssdtlm.report.shape import PERCENTILES, ZONE_ACTIONS
from ssdtlm.units import duration, number, size

Columns = Mapping[str, Callable[[Run], str]]

ZONES: Columns = {
    "Zones in a namespace": lambda run: number(run["zones.count"]),
    "Capacity": lambda run: size(run["zones.capacity_bytes"]),
    "Size": lambda run: size(run["zones.size_bytes"]),
    "Most open": lambda run: number(run["zones.max_open"]),
    "Most active": lambda run: number(run["zones.max_active"]),
    "Their buffers": lambda run: size(run["zones.open_buffer_bytes"]),
    "Reset": lambda run: number(run["zones.resets"]),
    "Finished early": lambda run: number(run["zones.finishes"]),
    "Closed by the drive": lambda run: number(run["zones.closed_by_drive"]),
}
HOST_LOG: Columns = {
    "Capacity": lambda run: size(run["host_log.capacity_bytes"]),
    "Spare": lambda run: size(run["host_log.spare_bytes"]),
    "Host RAM": lambda run: size(run["host_log.ram_bytes"]),
    "Zones cleaned": lambda run: number(run["host_log.zones_cleaned"]),
    "Copied": lambda run: size(run["host_log.bytes_copied"]),
    "The log's amplification": lambda run: number(run["host_log.write_amplification"]),
    "The drive's": lambda run: number(run["host_log.drive_write_amplification"]),
}
HANDLES: Columns = {
    "Handles": lambda run: number(len(run["fdp.handles"])),
    "Reclaim groups": lambda run: number(run["fdp.reclaim_groups"]),
    "Reclaim unit": lambda run: size(run["fdp.unit_bytes"]),
    "Their buffers": lambda run: size(run["fdp.buffer_bytes"]),
    "Host wrote": lambda run: size(run["fdp.host_bytes_written"]),
    "Media written": lambda run: size(run["fdp.media_bytes_written"]),
    "Media erased": lambda run: size(run["fdp.media_bytes_erased"]),
}
BY_HANDLE = {"written by the host": "host_bytes_written", "moved": "media_bytes_moved"}


def add_zone_commands(page: Page, runs: Sequence[Run]) -> None:
    rows = [
        [title_for(action, run, runs), number(run[f"requests.zone_actions.{action}"])]
        + [duration(latency[key]) for key in PERCENTILES]
        for action in ZONE_ACTIONS
        for run in runs
        if (latency := run[f"latency_us.{action}"])
    ]
    if rows:
        page.table(["Command", "requests", *(key.replace("_", ".") for key in PERCENTILES)], rows)


def add_zones(page: Page, runs: Sequence[Run]) -> None:
    if not (zoned := [run for run in runs if run["zones"]]):
        return
    page.section("Zones")
    add_run_table(page, zoned, ZONES)
    states = {run.name: run["zones.at_end"] for run in zoned}
    add_by_cause(page, "Zones at the end", states, Quantity("Zones"), "State")
    add_zone_commands(page, runs)
    if logs := [run for run in runs if run["host_log"]]:
        page.heading("Host-side log")
        add_run_table(page, logs, HOST_LOG)


def add_handles(page: Page, runs: Sequence[Run]) -> None:
    if not (placing := [run for run in runs if run["fdp"]]):
        return
    page.section("Placement handles")
    add_run_table(page, placing, HANDLES)
    quantity = Quantity("MiB", size, 2**20, "Bytes").by("Handle", "Data")
    for run in placing:
        rows = {
            f"handle {index}": {name: handle[key] for name, key in BY_HANDLE.items()}
            for index, handle in enumerate(run["fdp.handles"])
            if any(handle[key] for key in BY_HANDLE.values())
        }
        colours = dict(zip(BY_HANDLE, (BLUE, RED), strict=True))
        add_stacks(page, title_for("Data by handle", run, runs), rows, quantity, colours)
