"""The report names a die as the simulator does: by channel, chip and die."""

import pytest

from ssdtlm.executable import call

SHAPE = ("channels=2", "chips_per_channel=8", "dies_per_chip=2", "blocks_per_plane=16")
LOAD = ("precondition.mode=steady", "workload.pattern=randwrite", "workload.requests=1000")
ON_A_CHANNEL = [f"{chip}.{die}" for chip in range(8) for die in range(2)]
NAMES = [[f"die {channel}.{place}" for place in ON_A_CHANNEL] for channel in range(2)]


@pytest.fixture(scope="module")
def charts(tmp_path_factory, command, open_page):
    folder = tmp_path_factory.mktemp("names") / "run"
    sets = [f"--set=geometry.{setting}" for setting in SHAPE] + [f"--set={s}" for s in LOAD]
    call("run", "-c", "tiny", *sets, "--vcd", folder.with_suffix(".vcd"), "--out", folder)
    assert command("report", folder).returncode == 0
    return open_page(folder / "report.html").charts


def test_the_timeline_has_a_row_for_each_of_sixteen_dies_on_a_channel(charts):
    rows = charts["bus-tenures"].layout["yaxis"]["ticktext"]
    assert rows == NAMES[0] + NAMES[1]
    bars = charts["bus-tenures"].trace("host")
    assert [text.partition(":")[0] for text in bars["customdata"]] == [rows[y] for y in bars["y"]]


@pytest.mark.parametrize(
    ("chart", "trace"), [("channels-and-dies", "dies"), ("erases-in-this-run-by-die", "erases")]
)
def test_the_maps_name_chip_and_die(charts, chart, trace):
    assert charts[chart].trace(trace)["customdata"] == NAMES
    assert set(ON_A_CHANNEL) <= set(charts[chart].texts)
