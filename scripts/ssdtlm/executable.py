"""Finding and calling the simulator."""

import os
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path

from ssdtlm.errors import Error, FaultError, InputError

ERROR_PREFIX = "ssdtlm: error: "


def _executables_beside_package() -> Iterator[Path]:
    yield Path(__file__).resolve().parents[2] / "build/release/bin/ssdtlm"
    # PREFIX/lib/python3.N/site-packages/ssdtlm after pip, or PREFIX/share/ssdtlm/python/ssdtlm.
    for prefix in Path(__file__).absolute().parents[4:5]:
        if (prefix / "include/ssdtlm").is_dir():
            yield prefix / "bin/ssdtlm"


def find_executable() -> Path:
    """Return SSDTLM_EXECUTABLE, else the one that came with this package, else the one on PATH."""
    if named := os.environ.get("SSDTLM_EXECUTABLE"):
        if not (found := shutil.which(named)):
            raise InputError(f"SSDTLM_EXECUTABLE names '{named}', which is not an executable")
        return Path(found).absolute()
    for candidate in (*map(str, _executables_beside_package()), "ssdtlm"):
        if found := shutil.which(candidate):
            return Path(found).absolute()
    raise Error(
        "cannot find the simulator: build it with scripts/quickstart, "
        "or name it in SSDTLM_EXECUTABLE"
    )


def call(*words: str | Path, executable: Path | None = None, cwd: Path | None = None) -> str:
    """Return what `ssdtlm WORDS` prints. A failure raises the error of its exit status."""
    process = subprocess.run(
        [executable or find_executable(), *words],
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if process.returncode == 0:
        return process.stdout
    kinds = {kind.exit_status: kind for kind in (InputError, FaultError)}
    _, found, message = process.stderr.partition(ERROR_PREFIX)
    if not found:
        message = f"the simulator ended with status {process.returncode}\n{process.stderr}"
    raise kinds.get(process.returncode, Error)(message.strip())
