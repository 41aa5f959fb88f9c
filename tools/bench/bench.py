"""Measures Assay beside its peers, and prints a Markdown table. See docs/performance.md."""

import argparse
import importlib.metadata
import os
import re
import sys
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from large_rows import LARGE_MEASUREMENTS
from rows import SMALL_MEASUREMENTS, beside_release
from timing import BadRun, Row, Sample, await_idle, median

MEASUREMENTS = {**SMALL_MEASUREMENTS, **LARGE_MEASUREMENTS}


def digits(number: float) -> str:
    return f"{number:,.0f}" if number >= 99.95 else f"{number:#.3g}"


def duration(seconds: Sequence[float], middle: float) -> str:
    unit, scale = ("s", 1.0) if middle >= 1 else ("ms", 1e3) if middle >= 1e-3 else ("µs", 1e6)
    least, most = (digits(bound(seconds) * scale) for bound in (min, max))
    return f"{digits(middle * scale)} {unit}" + (f" ({least}–{most})" if len(seconds) > 1 else "")


def amount(samples: Sequence[Sample], measure: str) -> str:
    if not samples:
        return ""
    middle = getattr(median(samples), measure)
    if measure == "memory":
        return f"{digits(middle / 2**20)} MiB"
    return duration([getattr(s, measure) for s in samples], middle)


def judge(row: Row) -> tuple[str, str, bool | None]:
    """The figure, its target, and whether that holds."""
    ours = getattr(median(row.ours), row.measure)
    if row.least_rate is not None:
        target = f"at least {row.least_rate:,} a second"
        return f"{digits(1 / ours)} a second", target, 1 / ours >= row.least_rate
    if row.most_seconds is not None:
        return "", f"under {row.most_seconds} s", ours < row.most_seconds
    ratio = ours / getattr(median(row.theirs), row.measure)
    if row.least_speedup is not None:
        target = f"at least {row.least_speedup}x faster"
        return f"{digits(1 / ratio)}x faster", target, 1 / ratio >= row.least_speedup
    if row.most_ratio is not None:
        return f"{digits(ratio)}x", f"at most {row.most_ratio}x", ratio <= row.most_ratio
    return f"{digits(ratio)}x", "", None


def cells_of(row: Row, with_cpu: bool) -> list[str]:
    figure, target, holds = judge(row)
    verdict = {True: "yes", False: "**no**", None: ""}[holds]
    times = [amount(row.ours, row.measure), row.peer, amount(row.theirs, row.measure)]
    cells = [row.work, *times, figure, target, verdict]
    if with_cpu:
        ratio = f"{digits(median(row.ours).cpu / median(row.theirs).cpu)}x" if row.theirs else ""
        cells += [amount(row.ours, "cpu"), amount(row.theirs, "cpu"), ratio]
    return cells


def print_line(cells: Sequence[str]) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


def describe_machine(load: float) -> str:
    cpu = Path("/proc/cpuinfo").read_text()
    name = re.search(r"model name\s*: (.*)", cpu)
    vectors = "AVX-512" if " avx512f" in cpu else "AVX2" if " avx2" in cpu else "no AVX2"
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
    packages = ("onnxruntime", "onnx", "pytest")
    versions = ", ".join(f"{p} {importlib.metadata.version(p)}" for p in packages)
    return (
        f"Hardware: {len(os.sched_getaffinity(0))} cores of {name[1] if name else 'an unnamed CPU'}"
        f" with {vectors}, {memory:.0f} GB; load average {load:.1f} at the start."
        f" Peers: Python {sys.version.split()[0]}, {versions}."
    )


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/bazel run //tools/bench --", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="ROW", help=", ".join(MEASUREMENTS))
    parser.add_argument("--rounds", type=int, help="samples of each side; by default 3 to 21")
    parser.add_argument("--cpu", action="store_true", help="also show CPU time")
    parser.add_argument(
        "--release", type=Path, help="the absolute path of a released assay, as a further peer"
    )
    arguments = parser.parse_args()
    for name in set(arguments.names) - set(MEASUREMENTS):
        parser.error(f"there is no row '{name}'; there are {', '.join(MEASUREMENTS)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    return arguments


def main() -> int:
    """Fails if a run did not do its work. A missed target is only reported."""
    arguments = parse_arguments()
    machine = describe_machine(os.getloadavg()[0])
    columns = ["work", "time", "peer", "its time", "result", "target", "holds"]
    columns += ["CPU time", "the peer's", "ratio"] if arguments.cpu else []
    print_line(columns)
    print_line(["---"] * len(columns))
    notes, status = [], 0
    chosen = {name: MEASUREMENTS[name] for name in arguments.names or MEASUREMENTS}
    if arguments.release:
        chosen["release"] = partial(beside_release, arguments.release), 3
    for name, (measure, rounds) in chosen.items():
        await_idle()
        try:
            with tempfile.TemporaryDirectory(prefix="assay-bench-") as scratch:
                rows = measure(Path(scratch), arguments.rounds or rounds)
        except BadRun as problem:
            notes.append(f"- `{name}` was NOT MEASURED: {problem}")
            status = 1
            continue
        for row in rows:
            print_line(cells_of(row, arguments.cpu))
        notes += [f"- `{name}`: {row.evidence}." for row in rows if row.evidence]
    print("", "Times are medians, with the least and the most.", machine, "", *notes, sep="\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
