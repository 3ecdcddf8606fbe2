"""The modules that the commands share."""

import os
import stat

import pytest

from ssdtlm import units
from ssdtlm.errors import Error, InputError
from ssdtlm.executable import call, find_executable
from ssdtlm.files import write_atomically
from ssdtlm.results import field, flatten


@pytest.mark.parametrize(
    ("describe", "value", "text"),
    [
        (units.number, 1234567, "1,234,567"),
        (units.number, 1234.56, "1,235"),
        (units.number, 0.012345, "0.0123"),
        (units.number, 9.996, "10.0"),
        (units.number, None, "–"),
        (units.duration, 0.0205, "20.5 ns"),
        (units.duration, 999.4, "999 µs"),
        (units.duration, 999.6, "1.00 ms"),
        (units.duration, 7.2e9, "7,200 s"),
        (units.duration, 0.0, "0"),
        (units.size, 0, "0 B"),
        (units.size, 1536, "1.50 KiB"),
        (units.size, 2**30, "1 GiB"),
        (units.percent, 0.4081, "40.8%"),
    ],
)
def test_figures_are_readable(describe, value, text):
    assert describe(value) == text


def test_fields_are_found_by_their_paths():
    tree = {"a": [{"b": 1}, {"b": None}], "c": "text"}
    assert flatten(tree) == {"a.0.b": 1, "a.1.b": None, "c": "text"}
    assert field(tree, "a.0.b") == 1
    assert [field(tree, path) for path in ("a.2.b", "a.b", "c.0", "d")] == [None] * 4


def test_a_write_keeps_links_and_permissions(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(mode=0o600)
    link.symlink_to(real)
    write_atomically(link, "µs")
    assert link.is_symlink()
    assert real.read_bytes() == "µs".encode()
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


def test_a_failed_write_loses_nothing(tmp_path, monkeypatch):
    def fill_the_disk(path, content):
        with path.open("wb") as file:
            file.write(content[:2])
        raise OSError(28, os.strerror(28))

    (tmp_path / "file").write_text("before")
    monkeypatch.setattr(type(tmp_path), "write_bytes", fill_the_disk)
    with pytest.raises(Error, match="No space left"):
        write_atomically(tmp_path / "file", "after")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["before"]


def test_the_simulators_refusal_becomes_an_input_error(executable):
    with pytest.raises(InputError, match=r"^(?!ssdtlm).*geometry\.channels"):
        call("run", "--set", "geometry.channels=0", executable=executable)


def test_a_wrong_executable_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("SSDTLM_EXECUTABLE", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="absent"):
        find_executable()


def test_an_unknown_command_is_bad_usage(command):
    process = command("repot")
    assert process.returncode == 2
    assert process.stderr.startswith("ssdtlm: error: the Python package's commands are")
