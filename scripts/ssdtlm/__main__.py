"""`python -m ssdtlm COMMAND`, which the executable runs for its commands that need Python."""

import importlib
import signal
import sys
from pathlib import Path

from ssdtlm.errors import Error, InputError


def commands() -> list[str]:
    """Each command is a folder with a command.py that has `main(argv) -> int`."""
    return sorted(path.parent.name for path in Path(__file__).parent.glob("*/command.py"))


def dispatch(words: list[str], advice: str) -> int:
    if not words or words[0] not in commands():
        raise InputError(
            f"the Python package's commands are {', '.join(commands())}; "
            "for the others, see 'ssdtlm --help'"
        )
    try:
        status: int = importlib.import_module(f"ssdtlm.{words[0]}.command").main(words[1:])
    except ModuleNotFoundError as error:
        raise Error(
            f"'{words[0]}' needs the Python package '{error.name}', which {sys.executable} lacks. "
            + advice
        ) from error
    return status


def main(words: list[str], advice: str = "Install it with pip") -> int:
    """The executable gives the `advice` that suits the way in which it was installed."""
    try:
        return dispatch(words, advice)
    except (Error, OSError) as error:
        print(f"ssdtlm: error: {error}", file=sys.stderr)
        return error.exit_status if isinstance(error, Error) else Error.exit_status
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
