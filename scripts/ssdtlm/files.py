"""Reading and writing stored files, with errors that name them."""

import json
import secrets
import shutil
from pathlib import Path
from typing import Any

from ssdtlm.errors import Error, InputError


def write_atomically(path: Path, text: str) -> None:
    """Write UTF-8 text, so that the file is either whole or as it was."""
    # A file name that is not UTF-8 may be part of the text.
    content = text.encode(errors="replace")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(content)  # A pipe or a device must not be replaced.
            return
        target = path.resolve()
        temporary = target.with_name(f".ssdtlm-{secrets.token_hex(8)}.tmp")
        temporary.touch(exist_ok=False)
    except OSError as error:
        raise InputError(f"cannot write '{path}': {error.strerror}") from error
    try:
        temporary.write_bytes(content)
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        raise Error(f"cannot write '{path}': {error.strerror}") from error
    finally:
        temporary.unlink(missing_ok=True)


def read_versioned_json(path: Path, version: int) -> dict[str, Any]:
    """Read a JSON object whose `format_version` is at most `version`."""
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"cannot read '{path}': {error.strerror}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{path}' is not JSON: {error}") from error
    if not isinstance(content, dict) or not isinstance(content.get("format_version"), int):
        raise InputError(f"'{path}' has no format_version, so ssdtlm did not write it")
    if content["format_version"] > version:
        raise InputError(
            f"'{path}' has format_version {content['format_version']}, and this ssdtlm reads "
            f"up to {version}; use a newer one"
        )
    return content
