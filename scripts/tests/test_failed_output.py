"""A full disk, an unwritable place or a kill leaves an earlier command's files as they were."""

import errno
import os
import resource
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from ssdtlm.errors import Error
from ssdtlm.executable import call
from ssdtlm.files import write_together
from ssdtlm.page import Page
from sweeps import TINY


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def with_room(size):
    """A limit on the size of files fails a write part of the way through, as a full disk does."""
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize(
    ("room", "file"), [(1_000_000, "out/report.html"), (12_000, "results.json")]
)
def test_a_sweep_on_a_full_disk_keeps_its_tables(command, tmp_path, room, file):
    command("sweep", *TINY, "--vary", "seed=2,3", "--out", "out", cwd=tmp_path)
    before = contents(tmp_path / "out")
    words = ("sweep", *TINY, "--vary", "gc.policy=fifo,greedy", "--out", "out")
    process = command(*words, cwd=tmp_path, **with_room(room))
    assert process.returncode == 1
    assert f"{file}': File too large" in process.stderr.splitlines()[-1]
    assert contents(tmp_path / "out") == before
    tables = {"summary.csv", "sweep.csv", "sweep-record.json"}
    assert before.keys() == {"format.json", "report.html", *tables}


def test_a_report_on_a_full_disk_keeps_the_earlier_one(command, tmp_path):
    call("run", *TINY, "--out", tmp_path)
    Page("earlier").write(tmp_path / "report.html")
    before = contents(tmp_path)
    process = command("report", ".", cwd=tmp_path, **with_room(100_000))
    assert process.stderr == "ssdtlm: error: cannot write 'report.html': File too large\n"
    assert (process.returncode, contents(tmp_path)) == (1, before)


@pytest.mark.parametrize("words", [("sweep", *TINY, "--vary", "seed=1,2"), ("reproduce", "dftl")])
def test_an_unwritable_table_is_found_before_any_run(command, tmp_path, words):
    (tmp_path / "report.html").mkdir()  # Not even root can write that.
    process = command(*words, "--out", tmp_path)
    assert process.returncode == 2
    assert "report.html': Is a directory" in process.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_a_full_standard_output_is_an_error(command):
    def fill():
        os.dup2(os.open("/dev/full", os.O_WRONLY), 1)

    process = command("sweep", "--list", preexec_fn=fill)
    assert process.returncode == 1
    assert process.stderr == (
        "ssdtlm: error: cannot write to standard output: No space left on device\n"
    )


@pytest.mark.parametrize("failing", range(6))
def test_whichever_rename_fails_all_files_stay(tmp_path, monkeypatch, failing):
    for name in "abc":
        (tmp_path / name).write_text(name)
    before, calls, replace = contents(tmp_path), iter(range(99)), Path.replace

    def fail_once(path, target):
        if next(calls) == failing:
            raise OSError(errno.EIO, "broken")
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", fail_once)
    with pytest.raises(Error, match="broken"):
        write_together({tmp_path / n: None if n == "b" else "new" for n in "abcd"})
    assert contents(tmp_path) == before


def test_a_kill_amid_the_renames_waits_for_their_end(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("earlier")
    program = """
import signal
from pathlib import Path
from ssdtlm.files import write_together
replace = Path.replace
Path.replace = lambda *paths: (replace(*paths), signal.raise_signal(signal.SIGTERM))[0]
write_together({Path("a"): "new", Path("b"): "new"})
"""
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).resolve().parent.parent)}
    line = [sys.executable, "-c", program]
    process = subprocess.run(line, cwd=tmp_path, env=environment, check=False)
    assert process.returncode == -signal.SIGTERM
    assert contents(tmp_path) == {"a": b"new", "b": b"new"}
