"""Finds and starts the `assay` program."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

BUNDLED = Path(__file__).parent / "archive/lib/assay/assay"
# A worker imports the file of a backend or a pass, and that may be the calling script.
WORKER_MARK = "_ASSAY_STARTED_BY_PYTHON"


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


def start(words: Sequence[str], stdout: int | None) -> subprocess.Popen[str]:
    if WORKER_MARK in os.environ:
        raise AssayError(
            "importing this file starts Assay again; put that call under "
            "`if __name__ == '__main__':`"
        )
    return subprocess.Popen(
        [name(), *words],
        executable=path(),
        env={**environment(), WORKER_MARK: "1"},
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
    with start(words, subprocess.PIPE) as process:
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
