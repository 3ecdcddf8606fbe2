"""The report of a platform's drives. tb/tests/plugin/sample_platform.cpp says what they get."""

import subprocess

import pytest
from pytest import approx

from ssdtlm.results import read_results

UNKNOWN = "unknown: only the platform knows what its reads must return"


@pytest.fixture(scope="module")
def folder(executable, tmp_path_factory):
    made = tmp_path_factory.mktemp("platform")
    platform = executable.with_name("ssdtlm_sample_platform")
    subprocess.run([platform], cwd=made, check=True, capture_output=True)
    return made


def report(command, open_page, folder, *runs):
    done = command("report", *runs, "--out", "report.html", cwd=folder)
    assert done.returncode == 0, done.stderr
    return open_page(folder / "report.html")


def test_one_drive(command, open_page, folder):
    page = report(command, open_page, folder, "blocking")
    text = page.text
    # 4 writes of 500 us and 12 reads of 100 us, one at a time.
    assert "16 of 16 completed in 3.20 ms: 12 reads (48 KiB), 4 writes (16 KiB)" in text
    assert "5,000" in text  # IOPS
    assert "200 µs" in text  # The mean latency.
    assert ["Data check", UNKNOWN] in page.rows()
    assert "0 wrong" not in text
    assert "ssdtlm explain" not in text


def test_two_drives_of_one_simulation(command, open_page, folder):
    # Read n of the 12 waits for those before it, and so takes n times 100 us.
    mean = (4 * 500 + sum(range(1, 13)) * 100) / 16
    assert read_results(folder / "queued")["latency_us"]["all"]["mean"] == approx(mean)
    rows = report(command, open_page, folder, "blocking", "queued").rows()
    means = {row[0]: row[3] for row in rows if len(row) > 3 and row[1] == "5,000"}
    assert means == {"blocking": "200 µs", "queued": "612 µs"}
