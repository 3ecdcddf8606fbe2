"""The rule for every command, as tb/files/command_files.hpp has it for those in C++.

No output replaces an input or another output, and a file whose name the user did not give is
replaced or removed only if ssdtlm wrote it. Files count as the same under any spelling and through
any link. Pipes and devices hold nothing to lose, and are exempt.
"""

import csv
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

from ssdtlm.errors import InputError
from ssdtlm.files import check_writable, write_atomically

# Tells by a file's beginning whether ssdtlm wrote it.
Signature = Callable[[str], bool]

LONGEST_START = 1 << 16
DIGITS_IN_NAME = 8


def any_content(_start: str) -> bool:
    """For a file that the user has named as the output."""
    return True


def table_with(*columns: str) -> Signature:
    return lambda start: set(columns) <= set(next(csv.reader(start.splitlines()), ()))


def _has_signature(path: Path, signature: Signature) -> bool:
    try:
        with path.open(encoding="utf-8", errors="replace") as file:
            return signature(file.read(LONGEST_START))
    except (OSError, csv.Error):
        return signature("")


def _is_same_file(one: Path, other: Path) -> bool:
    try:
        return one.samefile(other) and one.is_file()
    except (OSError, ValueError):
        return False


def _refusal(path: Path) -> InputError:
    return InputError(
        f"an output would replace '{path}', which ssdtlm did not write; "
        "move it, or choose another --out"
    )


def is_foreign(path: Path, signature: Signature) -> bool:
    """Whether it holds something that ssdtlm did not write."""
    return path.is_file() and path.stat().st_size > 0 and not _has_signature(path, signature)


def is_removable(path: Path, signature: Signature) -> bool:
    """Whether ssdtlm wrote it. A link is the user's, wherever it leads."""
    return path.is_file() and not path.is_symlink() and _has_signature(path, signature)


def check_outputs(outputs: Mapping[Path, Signature], inputs: Iterable[Path] = ()) -> None:
    """Raise InputError unless all these files can be replaced or removed, with nothing lost."""
    check_writable(*outputs)
    for source in inputs:
        for path in outputs:
            if _is_same_file(path, source):
                raise InputError(f"the output '{path}' would overwrite the input '{source}'")
    for one, other in combinations(outputs, 2):
        both_new = not one.exists() and os.path.realpath(one) == os.path.realpath(other)
        if both_new or _is_same_file(one, other):
            raise InputError(f"the outputs '{one}' and '{other}' name the same file")
    for path, signature in outputs.items():
        if is_foreign(path, signature):
            raise _refusal(path)


@contextmanager
def writing_into(out: Path) -> Iterator[None]:
    """A folder that cannot be made or written is the user's to mend."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write into '{out}': {error.strerror}") from error


def keep_trace(out: Path, stem: str, text: str) -> Path:
    """Put a trace into `out`/traces. Its name follows from its text, so that it replaces none."""
    digest = hashlib.sha256(text.encode()).hexdigest()
    path = out / "traces" / f"{stem}-{digest[:DIGITS_IN_NAME]}.csv"
    with writing_into(out):
        path.parent.mkdir(parents=True, exist_ok=True)
    if not path.is_file():
        write_atomically(path, text)
    elif path.read_bytes() != text.encode():
        raise _refusal(path)
    return path
