"""Runs matrices beside pytest, whose processes read the results as they come.

The processes share a folder. It has a request for each matrix, and then a file for each state.
"""

from __future__ import annotations

import json
import signal
import subprocess
import threading
import time
from pathlib import Path
from typing import Any

from assay import program
from assay.files import write_atomically
from assay.results import Cell

POLL_SECONDS = 0.01


def publish(path: Path, value: Any) -> None:
    write_atomically(path, json.dumps(value).encode())


def request_run(
    shared: Path, number: int, words: list[str], out: Path, first_variables: dict[str, str]
) -> None:
    """Passes on what collecting did to the variables, since xdist collects in other processes."""
    now = {**program.environment(), **program.search_path()}
    changes = {
        name: now.get(name)
        for name in now.keys() | first_variables.keys()
        if now.get(name) != first_variables.get(name)
    }
    publish(shared / f"{number}.request", [words, str(out), changes])


def written_at(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except FileNotFoundError:
        return None


class Runner(threading.Thread):
    """Runs the requests in turn. Only pytest's main process has one."""

    def __init__(self, shared: Path, cwd: Path, variables: dict[str, str]) -> None:
        super().__init__(daemon=True)
        self.shared = shared
        # A test that runs at the same time may change the process's own folder and variables.
        self.cwd = cwd
        self.variables = variables
        self.stopping = threading.Event()
        # Each has a run's folder, and what went wrong with it as a whole.
        self.ends: list[tuple[Path, str]] = []

    def run(self) -> None:
        for request in sorted(self.shared.glob("*.request"), key=lambda path: int(path.stem)):
            if self.stopping.is_set():
                return
            words, out, changes = json.loads(request.read_text())
            try:
                problem = self.run_one(request, words, Path(out), changes)
            except (OSError, program.AssayError) as error:
                problem = str(error)
            self.ends.append((Path(out), problem))
            publish(request.with_suffix(".ended"), problem)

    def run_one(
        self, request: Path, words: list[str], out: Path, changes: dict[str, str | None]
    ) -> str:
        # Until the run has written its record, the folder has the results of the one before.
        before = written_at(out / "run.json")
        started = request.with_suffix(".started")
        errors, is_stopped = None, False
        variables = {k: v for k, v in {**self.variables, **changes}.items() if v is not None}
        with program.start(words, subprocess.DEVNULL, variables, self.cwd) as process:
            while errors is None:
                try:
                    errors = process.communicate(timeout=POLL_SECONDS)[1]
                except subprocess.TimeoutExpired:
                    if self.stopping.is_set() and not is_stopped:
                        process.send_signal(signal.SIGINT)
                        is_stopped = True
                if written_at(out / "run.json") not in (None, before):
                    started.touch()
        return "" if is_stopped else program.problem_of(process.returncode, errors)


class Reader:
    """Follows the results of one request."""

    def __init__(self, shared: Path, number: int, out: Path) -> None:
        self.started = shared / f"{number}.started"
        self.ended = shared / f"{number}.ended"
        self.out = out
        self.offset = 0
        self.cells: dict[str, Cell] = {}
        self.record: dict[str, Any] = {}

    def read_new_lines(self) -> None:
        path = self.out / "results.jsonl"
        if not self.started.exists() or not path.exists():
            return
        self.record = self.record or json.loads((self.out / "run.json").read_bytes())
        with open(path, "rb") as file:
            file.seek(self.offset)
            *lines, rest = file.read().split(b"\n")
            self.offset = file.tell() - len(rest)
        for line in lines:
            cell = Cell.from_line(line, self.out)
            self.cells[cell.name] = cell

    def wait_for(self, name: str) -> Cell:
        while name not in self.cells:
            has_ended = self.ended.exists()
            self.read_new_lines()
            if name in self.cells:
                break
            if has_ended:
                raise program.AssayError(json.loads(self.ended.read_text()) or "it did not run")
            time.sleep(POLL_SECONDS)
        return self.cells[name]
