import shlex
import subprocess
import sys
from pathlib import Path

SOAK = Path(__file__).resolve().parent.parent / "soak"


def soak(executable, *words):
    line = [sys.executable, SOAK, "--ssdtlm", executable, "--jobs=1", *words]
    return subprocess.run(line, capture_output=True, text=True, check=False)


def test_random_cases_pass(executable):
    process = soak(executable, "--requests=10000", "--each=500")
    assert process.returncode == 0, process.stdout
    assert "0 failed" in process.stdout


def test_a_planted_fault_is_shrunk_to_what_causes_it(executable, tmp_path):
    faulty = tmp_path / "faulty"
    faulty.write_text(
        f"""#!/bin/bash
[[ $1 == run ]] || exec {shlex.quote(str(executable))} "$@"
[[ $* =~ workload.requests=([0-9]+) ]]
if ((BASH_REMATCH[1] > 20)) && [[ $* == *=fast* ]]; then echo "wrong data" >&2; exit 3; fi
exit 2
"""
    )
    faulty.chmod(0o755)
    process = soak(faulty, "--ftl=fast", "--each=400")
    assert process.returncode == 1
    (line,) = [line for line in process.stdout.splitlines() if line.startswith(str(faulty))]
    kept = [word for word in shlex.split(line)[2:] if "geometry." not in word]
    assert kept == ["--set=ftl.scheme=fast", "--set=workload.requests=25"]
