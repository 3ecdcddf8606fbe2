"""What the commands share, so that they speak as the executable does."""

import argparse
import sys
from collections.abc import Sequence
from typing import NoReturn

from ssdtlm.errors import InputError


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


def warn(message: str) -> None:
    print(f"ssdtlm: warning: {message}", file=sys.stderr)
