"""Finds and starts the `assay` program."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Mapping, Sequence
from pathlib import Path

BUNDLED = Path(__file__).parent / "archive/lib/assay/assay"
# Workers search the caller's sys.path, so that they import the same copy of a backend or a pass.
CALLERS_PATH = "_ASSAY_CALLERS_PATH"


class AssayError(Exception):
    """Assay refused a request, or reached no verdict."""


def path() -> str:
    found = str(BUNDLED) if BUNDLED.exists() else shutil.which("assay")
    if found is None:
        raise AssayError("this is not the wheel's module, and there is no `assay` on the PATH")
    return found


def name() -> str:
    """Rerun commands start with this. The wheel's script brings its environment's Python."""
    script = Path(sysconfig.get_path("scripts"), "assay")
    return str(script) if BUNDLED.exists() and script.exists() else path()


def environment() -> dict[str, str]:
    return {"ASSAY_PYTHON": sys.executable, **os.environ}


def search_path() -> dict[str, str]:
    """Returns the variable that tells workers of this process's sys.path, as it is now."""
    return {CALLERS_PATH: json.dumps([sys.prefix, [os.path.abspath(p) for p in sys.path]])}


def is_in_worker() -> bool:
    return CALLERS_PATH in os.environ


def refuse_in_worker() -> None:
    """The file that a worker imports may be the calling script."""
    if is_in_worker():
        raise AssayError(
            "importing this file starts Assay again; put that call under "
            "`if __name__ == '__main__':`"
        )


def start(
    words: Sequence[str], stdout: int | None, variables: Mapping[str, str], cwd: Path | None = None
) -> subprocess.Popen[str]:
    refuse_in_worker()
    return subprocess.Popen(
        [name(), *words],
        executable=path(),
        env=variables,
        cwd=cwd,
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="backslashreplace",
    )


def problem_of(status: int, errors: str) -> str:
    """Returns "" if the status is a verdict."""
    return "" if status in (0, 1) else errors.strip() or f"assay ended with status {status}"


def call(words: Sequence[str]) -> tuple[int, str]:
    """Returns the exit status, which is 0 or 1, and what the program printed."""
    with start(words, subprocess.PIPE, {**environment(), **search_path()}) as process:
        try:
            printed, errors = process.communicate()
        except BaseException:
            # It then writes its report, so that the results so far are not lost.
            process.send_signal(signal.SIGINT)
            process.communicate()
            raise
    if problem := problem_of(process.returncode, errors):
        raise AssayError(problem)
    sys.stderr.write(errors)
    return process.returncode, printed
