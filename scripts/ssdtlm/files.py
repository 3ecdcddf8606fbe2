"""Reading and writing stored files, with errors that name them."""

import json
import os
import secrets
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ssdtlm.errors import Error, InputError

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)


@contextmanager
def _failing_as(kind: type[Error], path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise kind(f"cannot write '{path}': {error.strerror}") from error


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Put off the signals that stop a program."""
    with ExitStack() as caught, ExitStack() as handlers:
        if threading.current_thread() is threading.main_thread():
            for number in filter(lambda each: signal.getsignal(each) is not None, STOP_SIGNALS):
                before = signal.signal(number, lambda n, _: caught.callback(signal.raise_signal, n))
                handlers.callback(signal.signal, number, before)
        yield


def _name_beside(target: Path, suffix: str) -> Path:
    return target.with_name(f".ssdtlm-{secrets.token_hex(8)}.{suffix}")


def _is_stream(path: Path) -> bool:
    """A pipe or a device must not be replaced."""
    return path.exists() and not path.is_file() and not path.is_dir()


def check_writable(*paths: Path) -> None:
    """Refuse a place that cannot be written before any work is spent on it."""
    for path in paths:
        with _failing_as(InputError, path):
            if _is_stream(path):
                continue
            if path.exists():
                os.close(os.open(path, os.O_WRONLY))
            tempfile.TemporaryFile(dir=path.resolve().parent).close()


def _exchange(drafts: Mapping[Path, Path | None]) -> None:
    """No call replaces several files, so the earlier ones step aside before any new one comes."""
    earlier = {}
    with ExitStack() as undo:
        for target in reversed([*drafts]):
            if len(drafts) > 1 and target.exists():
                with _failing_as(Error, target):
                    earlier[target] = target.replace(_name_beside(target, "earlier"))
                undo.callback(earlier[target].replace, target)
        for target, draft in drafts.items():
            if draft:
                with _failing_as(Error, target):
                    draft.replace(target)
                undo.callback(target.unlink)
        undo.pop_all()
    for file in earlier.values():
        file.unlink()


def write_together(files: Mapping[Path, str | None]) -> None:
    """Write UTF-8 texts, so that all the files are new or all as they were. None removes one."""
    # A file name that is not UTF-8 may be part of a text.
    contents = {p: text.encode(errors="replace") for p, text in files.items() if text is not None}
    check_writable(*contents)
    for path in [*filter(_is_stream, contents)]:
        with _failing_as(Error, path):
            path.write_bytes(contents.pop(path))
    drafts: dict[Path, Path | None] = {p: None for p in files if files[p] is None and p.is_file()}
    with _undisturbed(), ExitStack() as cleanup:
        for path, content in contents.items():
            target = path.resolve()
            draft = drafts[target] = _name_beside(target, "tmp")
            cleanup.callback(draft.unlink, missing_ok=True)
            with _failing_as(Error, path):
                draft.write_bytes(content)
                if target.exists():
                    shutil.copymode(target, draft)
        _exchange(drafts)


def write_atomically(path: Path, text: str) -> None:
    write_together({path: text})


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
