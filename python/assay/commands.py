"""The commands of the `assay` program, as functions."""

from __future__ import annotations

import contextlib
import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from assay import program
from assay.results import Finding, Run
from assay.words import Case, flags_of, word_of

DEFAULT_OUT = "assay-out"


class CheckFailed(AssertionError):
    """Its text is Assay's message."""

    def __init__(self, run: Run) -> None:
        # pytest's summary shows only the first line, which must not be that of a cell that passed.
        lines = [line for line in run.printed.split("\n") if not line.startswith("pass ")]
        super().__init__("\n".join(lines))
        self.run = run

    def __reduce__(self) -> tuple[Any, ...]:
        return CheckFailed, (self.run,)


@contextlib.contextmanager
def locked(out: str | os.PathLike[str]) -> Iterator[Path]:
    """The program's own lock ends before its results are read, when a run could replace them."""
    # A worker would wait for its own caller.
    program.refuse_in_worker()
    folder = Path(out).absolute()
    with contextlib.ExitStack() as stack:
        # The program reports a folder that it cannot use, and some file systems have no locks.
        with contextlib.suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            # A process that was forked meanwhile has the descriptor too.
            stack.callback(fcntl.flock, descriptor, fcntl.LOCK_UN)
        yield folder


def call(command: str, cases: Sequence[Case], out: Path, flags: dict[str, Any]) -> tuple[int, str]:
    words = [word_of(case, out) for case in cases]
    return program.call([command, *words, *flags_of({**flags, "out": out})])


def run(*cases: Case, out: str | os.PathLike[str] = DEFAULT_OUT, **flags: Any) -> Run:
    """Calls `assay run`. A failing cell raises nothing."""
    with locked(out) as folder:
        return Run.from_folder(folder, *call("run", cases, folder, flags), "triage")


def fuzz(*bases: Case, out: str | os.PathLike[str] = DEFAULT_OUT, **flags: Any) -> Run:
    """Calls `assay fuzz`. With `bases`, each graph is a mutant of one of them."""
    with locked(out) as folder:
        return Run.from_folder(folder, *call("fuzz", bases, folder, flags), "findings")


def triage(
    case: Case, *, out: str | os.PathLike[str] = DEFAULT_OUT, **flags: Any
) -> Finding | None:
    """Calls `assay triage`. Returns None if the case shows no bug."""
    with locked(out) as folder:
        status, _ = call("triage", [case], folder, flags)
        return Finding.from_folder(folder) if status == 0 else None


def check(*cases: Case, **flags: Any) -> None:
    """Raises CheckFailed unless every cell is right, and AssayError if nothing could be judged.

    Only a failure leaves a folder behind, unless `out` is given.
    """
    __tracebackhide__ = True
    scratch = None if flags.get("out") else tempfile.mkdtemp(prefix="assay-check-")
    outcome = None
    try:
        outcome = run(*cases, **{"deny_unsupported": True, **flags, "out": scratch or flags["out"]})
    finally:
        if scratch and (outcome is None or outcome.ok):
            shutil.rmtree(scratch)
    if not outcome.ok:
        raise CheckFailed(outcome)
    if not outcome.cells:
        raise program.AssayError("no cell was chosen, so nothing was checked")
