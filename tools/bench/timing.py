"""Timing processes, and what a row of the table holds."""

import contextlib
import os
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import astuple, dataclass, replace
from pathlib import Path

Command = Sequence[str | Path]


class BadRun(Exception):
    """A run did not do its work, so its time means nothing."""


def require(condition: bool, problem: str) -> None:
    if not condition:
        raise BadRun(problem)


@dataclass(frozen=True)
class Sample:
    """Seconds. `cpu` includes all child processes."""

    wall: float
    cpu: float
    # This is the peak in bytes, where it was measured.
    memory: float = 0

    def per(self, count: int) -> "Sample":
        return Sample(self.wall / count, self.cpu / count)


def clock(work: Callable[[], object]) -> Sample:
    """Times work that is done by child processes."""

    def cpu() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    cpu_before, before = cpu(), time.perf_counter()
    work()
    return Sample(time.perf_counter() - before, cpu() - cpu_before)


def memory_below(pid: int) -> int:
    """Returns the bytes of a process's descendants. A page that several share counts once."""
    total = 0
    # A process may end at any moment.
    with contextlib.suppress(OSError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            for child in map(int, (thread / "children").read_text().split()):
                found = re.search(
                    r"^Pss: +(\d+)", Path(f"/proc/{child}/smaps_rollup").read_text(), re.M
                )
                total += (1024 * int(found[1]) if found else 0) + memory_below(child)
    return total


def with_peak_memory(work: Callable[[], Sample]) -> Sample:
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(work)
        while wait([running], timeout=0.1).not_done:
            peak = max(peak, memory_below(os.getpid()))
    return replace(running.result(), memory=peak)


def run(command: Command, statuses: Sequence[int] = (0,)) -> str:
    """Returns what it printed. That goes to a file, so that no reader competes for a core."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        status = subprocess.call(command, stdout=output, stderr=output, stdin=subprocess.DEVNULL)
        output.seek(0)
        text = output.read()
    last = text.strip().rpartition("\n")[2]
    require(status in statuses, f"{Path(command[0]).name} ended with status {status}: {last}")
    return text


def timed(command: Command, statuses: Sequence[int] = (0,)) -> tuple[Sample, str]:
    output: list[str] = []
    return clock(lambda: output.append(run(command, statuses))), output[0]


def await_idle(most_seconds: float = 60) -> None:
    """Bazel's server stays busy after a build, which costs only the side that uses every core."""

    def busy_ticks() -> int:
        user, nice, system, _, *waits = Path("/proc/stat").read_text().split()[1:8]
        return sum(map(int, (user, nice, system, *waits)))

    os.sync()
    for _ in range(int(most_seconds)):
        before = busy_ticks()
        time.sleep(1)
        if busy_ticks() - before < 0.05 * os.sysconf("SC_CLK_TCK"):
            return


def alternate(rounds: int, *sides: Callable[[], Sample]) -> list[list[Sample]]:
    """The samples of each side. Sides take turns, so that a slow spell falls on them all."""
    by_round = [[side() for side in sides] for _ in range(rounds)]
    return [list(samples) for samples in zip(*by_round, strict=True)]


def median(samples: Sequence[Sample]) -> Sample:
    return Sample(*map(statistics.median, zip(*map(astuple, samples), strict=True)))


@dataclass(frozen=True)
class Row:
    """Each target is a bound on the medians."""

    work: str
    ours: Sequence[Sample]
    peer: str = ""
    theirs: Sequence[Sample] = ()
    # Our time over the peer's.
    most_ratio: float | None = None
    # The peer's time over ours.
    least_speedup: float | None = None
    # Samples a second.
    least_rate: int | None = None
    most_seconds: float | None = None
    # What the runs were checked to have done.
    evidence: str = ""
    # This field of the samples is compared.
    measure: str = "wall"
