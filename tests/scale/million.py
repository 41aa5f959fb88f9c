"""Runs a million cells that do nothing, and checks the counts and the runner's memory.

Usage: million.py ASSAY PLUGIN [CELLS], where PLUGIN is //tests/cli:nothing.so.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MOST_MEGABYTES = 300
LEVELS = 4
MODEL = """<ir_version: 10, opset_import: ["": 21]>
g (float[2] x) => (float[2] y) { y = Identity(x) }"""


def require(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"million.py: {problem}")


def make_cases(folder: Path, count: int) -> None:
    """Hard links take no room, but a file can have only so many."""
    for i in range(count):
        path = folder / f"group_{i // 5000}" / f"case_{i}.onnxtxt"
        if i % 5000 == 0:
            path.parent.mkdir(parents=True)
            path.write_text(MODEL)
            first = path
        else:
            os.link(first, path)


def measure(label: str, command: list[str], out: Path, cells: int) -> float:
    """Returns the CPU seconds of a cell, in the runner and its workers."""
    start = time.monotonic()
    process = subprocess.Popen([*command, f"--out={out}"], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall = time.monotonic() - start
    cpu = usage.ru_utime + usage.ru_stime
    # Of the runner, or of a worker if that had more.
    megabytes = usage.ru_maxrss / 1024
    print(
        f"{label:<18} {cells:>9,} cells  {wall:6.1f} s  {wall / cells * 1e6:5.0f} us a cell"
        f"  {cpu / cells * 1e6:5.0f} us of CPU a cell  {megabytes:4.0f} MB",
        flush=True,
    )
    require(status == 0, f"the run ended with status {status}")
    require(megabytes < MOST_MEGABYTES, f"the runner took over {MOST_MEGABYTES} MB")
    run = json.loads((out / "run.json").read_text())
    require(run["complete"] and run["totals"]["pass"] == cells, f"the totals are {run['totals']}")
    with open(out / "results.jsonl", "rb") as file:
        count = sum(line.startswith(b'{"cell":') for line in file)
    require(count == cells, f"results.jsonl has {count} cells")
    require((out / "junit.xml").stat().st_size < 30e6, "GitLab would not read junit.xml")
    return cpu / cells


def main(assay: str, plugin: str, most: str = "1000000") -> None:
    base = [assay, "run", f"--plugins={plugin}", "--backends=nothing", "--opt=0,1,2,3", "--jobs=2"]
    for shape in "many cases", "one long axis":
        seconds = []
        with tempfile.TemporaryDirectory() as scratch:
            out = Path(scratch, "out")
            for cells in int(most) // 10, int(most):
                cases = Path(scratch, str(cells))
                many = shape == "many cases"
                make_cases(cases, cells // LEVELS if many else 1)
                command = [
                    *base,
                    str(cases),
                    f"--axes=seed={'' if many else f'1..{cells // LEVELS}'}",
                ]
                seconds.append(measure(shape, command, out, cells))
            # As a kill near the end would leave it.
            results = out / "results.jsonl"
            os.truncate(results, results.stat().st_size * 99 // 100)
            measure("  resumed at 99%", [*command, "--resume"], out, cells)
        print(
            f"{shape}: a cell takes {seconds[1] / seconds[0]:.2f} times the CPU in the larger run"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
