"""Sweeps over drives with zones."""

import pytest

from sweeps import table

ZONED = (
    "-c tiny --set geometry.channels=2 --set geometry.pages_per_block=16 "
    "--set ftl.superblock_dies=2 --set ftl.capacity=4MiB --set buffer.size=128KiB "
    "--set zns.namespaces=1 --set zns.zone_size=256KiB --set zns.zone_capacity=128KiB "
    "--set workload.requests=50 --set memory.buffers=sram --price sram=1048576"
)


def test_capacity_and_ram_are_those_of_the_drive_and_its_log(sweep):
    sweep(
        *ZONED.split(),
        "--set",
        "host_log.spare_factor=0.25",
        "--vary",
        "host_log.enabled=false,true",
    )
    bare, logged = table("out")
    assert int(bare["drive.capacity_bytes"]) == 4 << 20
    assert int(logged["drive.capacity_bytes"]) == 3 << 20
    assert float(logged["drive.spare_factor"]) == 1 - 3 / 8
    # Its blocks, the places in 32 zones, those zones, and the two that are open.
    assert int(logged["ram_bytes"]) - int(bare["ram_bytes"]) == 4 * (768 + 1024 + 32 + 2)
    buffers = int(bare["buffer.size_bytes"]) + int(bare["zones.open_buffer_bytes"])
    assert float(bare["cost.sram"]) == pytest.approx(buffers)


def test_logs_of_different_sizes_get_the_same_load(sweep):
    said = sweep(
        *ZONED.split(), "--set", "host_log.enabled=true", "--vary", "host_log.capacity=2MiB,3MiB"
    )
    assert "first 2 MiB" in said.out + said.err
    assert ["host.span=2MiB" in row["command"] for row in table("out")] == [False, True]
