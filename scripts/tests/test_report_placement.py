"""The report's zones and placement handles, in Chromium."""

import json

from ssdtlm.executable import call
from ssdtlm.report.command import main

SMALL = "geometry.pages_per_block=8 ftl.superblock_dies=1 workload.requests=600"
RUNS = {
    "zoned": "zns.namespaces=1 workload.pattern=write",
    "log": "zns.namespaces=1 host_log.enabled=true host_log.spare_factor=0.3 "
    "workload.pattern=randwrite",
    "fdp": "fdp.handles=2 workload.placement_handle=1 workload.pattern=randwrite",
}


def test_zones_the_log_and_handles_are_shown_side_by_side(tmp_path, open_page):
    results = {}
    for name, settings in RUNS.items():
        sets = [f"--set={setting}" for setting in f"{SMALL} {settings}".split()]
        call("run", "-c", "tiny", *sets, "--set=precondition.mode=full", "--out", tmp_path / name)
        results[name] = json.loads((tmp_path / name / "results.json").read_text())
    file = tmp_path / "all.html"
    assert main([*(str(tmp_path / name) for name in RUNS), "--out", str(file)]) == 0
    page = open_page(file)

    states = page.saved_rows("zones-at-the-end")
    for name in ("zoned", "log"):
        zones = sum(float(row["Zones"]) for row in states if row["Run"] == name)
        assert zones == results[name]["zones"]["count"]
    handles = page.saved_rows("data-by-handle-fdp")
    assert {(row["Handle"], row["Data"]): float(row["Bytes"]) for row in handles}[
        "handle 1", "written by the host"
    ] == 600 * 4096
    for text in ("reset: zoned", "Host-side log", "Host RAM", "zoned with"):
        assert text in file.read_text()
