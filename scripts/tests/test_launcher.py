"""The executable's way into the Python package."""

import os
import subprocess
import sys
import venv

import pytest


@pytest.fixture
def launch(executable, tmp_path):
    def run(python, *words):
        environment = {"PATH": os.defpath, "SSDTLM_PYTHON": str(python)}
        return subprocess.run(
            [executable, *words],
            env=environment,
            cwd=tmp_path,
            capture_output=True,
            text=True,
            check=False,
        )

    return run


def test_words_and_exit_status_pass_through(launch):
    process = launch(sys.executable, "report", "two words; $HOME")
    assert process.returncode == 2
    assert process.stderr == "ssdtlm: error: 'two words; $HOME' is not a folder\n"


def test_help_comes_from_python_and_the_working_folder_is_not_imported(launch, tmp_path):
    (tmp_path / "argparse.py").write_text("raise SystemExit('a file of the user')")
    process = launch(sys.executable, "help", "report")
    assert (process.returncode, process.stderr) == (0, "")
    assert "ssdtlm report results" in process.stdout


def test_only_the_python_commands_need_python(launch, tmp_path):
    missing = tmp_path / "no-python"
    assert launch(missing, "run", "-c", "tiny", "--set", "workload.requests=10").returncode == 0
    process = launch(missing, "report", ".")
    assert process.returncode == 1
    assert f"'report' needs Python, and '{missing}' cannot be run" in process.stderr
    assert "scripts/set-up-python" in process.stderr


def test_a_python_without_the_libraries_says_what_to_do(launch, tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    process = launch(tmp_path / "bare/bin/python", "report", ".")
    assert process.returncode == 1
    assert process.stderr.startswith("ssdtlm: error: 'report' needs the Python package 'plotly'")
    assert "scripts/set-up-python" in process.stderr
