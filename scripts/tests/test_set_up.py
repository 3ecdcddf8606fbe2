"""What the scripts install, on a package database of the test's own."""

import fcntl
import os
import shutil
import subprocess

import pytest

from sweeps import SCRIPTS

pytestmark = pytest.mark.skipif(not shutil.which("apt-get"), reason="there is no apt")

# With no sources, the one package that the database calls installed is all that apt knows.
STATUS = "Package: sample\nStatus: install ok installed\nArchitecture: all\nVersion: 1\n"
INSTALL = """
source "$0/common.sh"
as_root() { "$@"; }
needs() { echo "$1"; }
install_packages "$1"
"""


@pytest.fixture
def install(tmp_path):
    for folder in ("etc/apt/apt.conf.d", "etc/apt/preferences.d", "var/lib/dpkg", "var/log/apt"):
        (tmp_path / folder).mkdir(parents=True)
    for folder in ("var/lib/apt/lists", "var/cache/apt/archives"):
        (tmp_path / folder / "partial").mkdir(parents=True)
    (tmp_path / "etc/apt/sources.list").touch()
    status = tmp_path / "var/lib/dpkg/status"
    status.write_text(STATUS)
    config = tmp_path / "apt.conf"
    config.write_text(
        f'Dir "{tmp_path}"; Dir::State::status "{status}"; Dir::Bin::dpkg "/bin/true";'
    )

    def start(package):
        return subprocess.Popen(
            ["bash", "-c", INSTALL, SCRIPTS, package],
            env=os.environ | {"APT_CONFIG": str(config)},
            stderr=subprocess.PIPE,
            text=True,
        )

    return start


@pytest.mark.parametrize(
    "lock", ["lib/apt/lists/lock", "lib/dpkg/lock-frontend", "cache/apt/archives/lock"]
)
def test_a_script_waits_for_each_of_apts_locks(install, tmp_path, lock):
    with (tmp_path / "var" / lock).open("w") as held:
        fcntl.lockf(held, fcntl.LOCK_EX)
        process = install("sample")
        waiting = next((line for line in process.stderr if line.startswith("Waiting")), "")
    rest = process.communicate()[1]
    assert lock in waiting
    assert "Could not" not in rest
    assert "Going on" not in rest


def test_any_other_failure_of_apt_is_not_waited_for(install):
    said = install("no-such-package").communicate()[1]
    assert "Unable to locate package no-such-package" in said
    assert "Could not install them" in said
