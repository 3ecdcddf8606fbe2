"""What the commands share, so that they speak as the executable does."""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ssdtlm.errors import Error, InputError


class Parser(argparse.ArgumentParser):
    """The options of `ssdtlm COMMAND`. Bad usage raises InputError."""

    def __init__(self, command: str, description: str, examples: Sequence[str]) -> None:
        super().__init__(
            prog=f"ssdtlm {command}",
            description=description,
            epilog="\n  ".join(["examples:", *examples]),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            # An abbreviation that works today would break when a later option shares its beginning.
            allow_abbrev=False,
        )

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see '{self.prog} --help'")


def say(text: str) -> None:
    """Print a line, in which a file name need not be UTF-8."""
    try:
        sys.stdout.buffer.write(os.fsencode(text) + b"\n")
        sys.stdout.flush()
    except OSError as error:
        # Python would try again as it exits, and complain in words of its own.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise Error(f"cannot write to standard output: {error.strerror}") from error


def warn(message: str) -> None:
    print(f"ssdtlm: warning: {message}", file=sys.stderr)
