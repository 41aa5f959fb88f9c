"""Checks that a graph of ten times the nodes takes about ten times the CPU time and memory.

Usage: large_graphs.py ASSAY PLUGIN [NODES [SHAPE...]], where PLUGIN is //tests/cli:nothing.so.
"""

import os
import struct
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

# Anything quadratic would come near 100. Caches and a busy machine account for the rest.
MOST_TIME_RATIO = 30
MOST_MEMORY_RATIO = 12
HEADER = '<ir_version: 10, opset_import: ["": 21, "my": 1]>\n'
PASSES = (
    "expand-functions,fold-constants,eliminate-identities,eliminate-common-subexpressions,"
    "fold-batch-norm,split-grouped-conv,eliminate-dead-code"
)


def graph(nodes: str, last: str, weights: str = "float half = {0.5}") -> str:
    # The Identity gives the passes something to change.
    end = f"same = Identity({last})\ny = Exp(same)"
    return f"g (float[2] v0) => (float[2] y) <{weights}> {{\n{nodes}\n{end}\n}}\n"


def chain(count: int) -> str:
    steps = ["Add(v{}, half)", "Tanh(v{})", "Mul(v{}, half)", "Neg(v{})"]
    nodes = "\n".join(f"v{i + 1} = {steps[i % 4].format(i)}" for i in range(count))
    # The chain converges to one constant, which alone would give no verdict.
    return graph(f"{nodes}\nsum = Add(v{count}, v0)", "sum")


def wide(count: int) -> str:
    """Its nodes differ only in an attribute, and one node reads them all."""
    nodes = "\n".join(f"w{i} = Gemm<alpha = {i}e-6>(row, square)" for i in range(count))
    join = f"all = Max({', '.join(f'w{i}' for i in range(count))})  flat = Squeeze(all)"
    weights = "float[2,2] square = {1, 2, 3, 4}"
    return graph(f"row = Flatten<axis = 0>(v0)\n{nodes}\n{join}", "flat", weights)


def initializers(count: int) -> str:
    weights = ", ".join(f"float[2] w{i} = {{{i}e-6, 0.5}}" for i in range(count))
    nodes = "\n".join(f"v{i + 1} = Max(v{i}, w{i})" for i in range(count))
    return graph(nodes, f"v{count}", weights)


def branches(count: int) -> str:
    """A local function of many Ifs, each with two nodes inside."""
    ifs = count // 3
    nodes = "\n".join(
        f"v{i + 1} = If(c) <then_branch = a () => (t) {{ t = Neg(v{i}) }},"
        f" else_branch = b () => (e) {{ e = Abs(v{i}) }}>"
        for i in range(ifs)
    )
    function = f'<domain: "my", opset_import: ["": 21]> F (v0, c) => (v{ifs}) {{\n{nodes}\n}}'
    return graph("r = my.F(v0, yes)", "r", "bool yes = {1}") + function


SHAPES: dict[str, Callable[[int], str]] = {
    shape.__name__: shape for shape in (chain, wide, initializers, branches)
}


def measure(command: list[str], status: int, text: str) -> tuple[float, float]:
    """Returns the CPU seconds of all its processes, and the megabytes of the largest."""
    with tempfile.TemporaryFile() as out:
        process = subprocess.Popen(command, stdout=out)
        _, ended, usage = os.wait4(process.pid, 0)
        out.seek(0)
        # Little by little, since a child starts with its parent's peak of memory.
        found = any(text.encode() in line for line in out)
    if os.waitstatus_to_exitcode(ended) != status or not found:
        sys.exit(f"large_graphs.py: {' '.join(command)} did not end with {status} and '{text}'")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def tasks(
    assay: str, plugin: str, shape: str, count: int
) -> Iterator[tuple[str, tuple[float, float]]]:
    with tempfile.TemporaryDirectory() as scratch:
        case, out = Path(scratch, "case"), Path(scratch, "out")
        (case / "test_data_set_0").mkdir(parents=True)
        if os.fork() == 0:
            (case / "model.onnxtxt").write_text(HEADER + SHAPES[shape](count))
            os._exit(0)
        os.wait()
        run = [assay, "run", str(case), "--jobs=1", "--timeout=0", f"--out={out}"]
        reference = [*run, "--backends=reference"]
        yield "passing", measure(reference, 0, "1 passed")
        yield "with every pass", measure([*reference, f"--passes={PASSES}"], 0, "1 passed")
        if shape == "chain":
            wrong = [*run, f"--plugins={plugin}", "--backends=nothing", "--opt=0"]
            yield "failing the oracle", measure(wrong, 1, "what rounding explains")
        for role in "input", "output":
            tensor = b"\x08\x02\x10\x01\x4a\x08" + struct.pack("<2f", -1, -2)
            (case / f"test_data_set_0/{role}_0.pb").write_bytes(tensor)
        yield "failing stored outputs", measure(reference, 1, "elements are wrong")
        if '"nodes":[[' not in (out / "report.html").read_text():
            sys.exit("large_graphs.py: the report has no graph")
        show = [assay, "show", str(next((out / "failures").iterdir()))]
        for form, text in ("text", "return y"), ("onnxtxt", "y = Exp"), ("svg", "not drawn"):
            yield f"show as {form}", measure([*show, f"--format={form}"], 0, text)


def main(assay: str, plugin: str, nodes: str = "100000", *shapes: str) -> None:
    steep = []
    for shape in shapes or SHAPES:
        print(f"{shape}, {int(nodes) // 10:,} and {int(nodes):,} nodes")
        small = dict(tasks(assay, plugin, shape, int(nodes) // 10))
        for task, (seconds, megabytes) in tasks(assay, plugin, shape, int(nodes)):
            time_ratio, memory_ratio = seconds / small[task][0], megabytes / small[task][1]
            print(
                f"  {task:<22} {small[task][0]:5.2f} s {seconds:6.2f} s {time_ratio:5.1f} times"
                f"   {small[task][1]:4.0f} MB {megabytes:4.0f} MB {memory_ratio:4.1f} times",
                flush=True,
            )
            if time_ratio > MOST_TIME_RATIO or memory_ratio > MOST_MEMORY_RATIO:
                steep.append(f"{shape}, {task}")
    if steep:
        sys.exit(f"large_graphs.py: these grow too fast: {'; '.join(steep)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
