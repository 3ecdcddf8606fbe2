"""The check of includes catches each kind of planted fault."""

import subprocess
import sys

import pytest

from sweeps import SCRIPTS


def check(root, *includes):
    for source, header in (include.split(">") for include in includes):
        (root / source).parent.mkdir(parents=True, exist_ok=True)
        (root / source).write_text(f'#include "{header}"\n')
    command = [sys.executable, SCRIPTS / "dev/check-includes", root]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_includes_that_point_down_pass(tmp_path):
    down = ("tb/a/x.cpp>tb/b/y.hpp", "tb/b/y.hpp>tb/b/z.hpp", "firmware/f.cpp>hw/base/t.hpp")
    assert check(tmp_path, *down).returncode == 0


@pytest.mark.parametrize(
    "includes",
    [
        ("tb/a/x.cpp>tb/b/y.hpp", "tb/b/y.cpp>tb/c/z.hpp", "tb/c/z.cpp>tb/a/x.hpp"),
        ("tb/a/one/x.cpp>tb/b/y.hpp", "tb/b/y.cpp>tb/a/two/z.hpp"),
        ("hw/a/x.cpp>hw/a/sub/y.hpp", "hw/a/sub/y.cpp>hw/a/x.hpp"),
        ("tb/x.cpp>hw/y.hpp", "hw/y.cpp>tb/x.hpp"),
        ("firmware/f.cpp>hw/nand/die.hpp",),
    ],
)
def test_a_fault_is_named_with_its_includes(tmp_path, includes):
    done = check(tmp_path, *includes)
    assert done.returncode == 1
    assert all(include.replace(">", " includes ") in done.stderr for include in includes)
