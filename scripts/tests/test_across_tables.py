"""What the tables of `across` cost in RAM and accesses, counted by hand from its paper's §3."""

import json

import pytest

from ssdtlm.executable import call

DRIVE = (
    "geometry.page_size=8KiB precondition.mode=full trace.address_policy=error trace.queue_depth=1"
)
# Pages 128 and 129 meet at 1032 KiB.
AREA = ("w", 1028, 1034)


@pytest.fixture
def simulate(executable, tmp_path):
    def run(requests, *settings):
        trace = tmp_path / "requests.spc"
        lines = (f"0,{first * 2},{(end - first) * 1024},{op},0\n" for op, first, end in requests)
        trace.write_text("".join(lines), encoding="utf-8")
        words = [f"--set={setting}" for setting in (*DRIVE.split(), *settings)]
        words += ["-c", "tiny", "-c", "ideal", "--trace", trace, "--out", tmp_path / "out"]
        call("run", *words, executable=executable)
        return json.loads((tmp_path / "out/results.json").read_text(encoding="utf-8"))

    return run


@pytest.mark.parametrize(
    ("request_", "of_page", "of_across"),
    [
        pytest.param(("r", 0, 32), 4, 4, id="a read far from any area"),
        pytest.param(("w", 0, 32), 4, 4, id="whole pages"),
        pytest.param(("w", 0, 2), 2, 2, id="part of a page is read, then replaced"),
        pytest.param(("w", 4, 10), 4, 2 + 1, id="direct write"),
        pytest.param(("r", 1030, 1034), 2, 2 + 1, id="direct read"),
        pytest.param(("r", 1030, 1036), 2, 2 + 1, id="merged read"),
        pytest.param(("r", 1024, 1026), 1, 1 + 1, id="a read that misses the area at its end"),
        pytest.param(("r", 1032, 1034), 1, 2 + 1, id="the page before numbers the area"),
        pytest.param(("w", 1036, 1038), 2, 2 + 1 + 1, id="a write that misses the area"),
        pytest.param(("w", 1030, 1036), 4, 2 + 2, id="AMerge reads the area, then replaces it"),
        pytest.param(("w", 1030, 1038), 4, 4 + 2, id="ARollback does so with all three"),
    ],
)
def test_the_index_comes_with_the_page_s_entry(simulate, request_, of_page, of_across):
    def accesses(scheme):
        before, after = (
            simulate(requests, f"ftl.scheme={scheme}")["dram"]["lookups"]
            for requests in ([AREA], [AREA, request_])
        )
        return after - before

    assert (accesses("page"), accesses("across")) == (of_page, of_across)


@pytest.mark.parametrize(("areas", "field_bytes"), [(127, 1), (128, 2), (512, 2)])
def test_the_index_widens_every_entry(simulate, areas, field_bytes):
    # The drive has 3,072 logical pages and 1,024 spare ones.
    results = simulate([AREA], "ftl.scheme=across", f"across.spare_share={areas / 1024}")
    assert results["map"]["ram_bytes"] == 3072 * (4 + field_bytes) + areas * 8


def test_beside_a_paged_map_the_index_is_a_table_of_its_own(simulate):
    paged = ("ftl.map_store=entry-cache", "ftl.map_cache=4KiB")
    plain, across = (
        simulate([("r", 0, 32)], f"ftl.scheme={scheme}", *paged) for scheme in ("page", "across")
    )
    assert across["dram"]["lookups"] == plain["dram"]["lookups"] + 4
    assert across["across"]["index_bytes"] == 512 * 8
