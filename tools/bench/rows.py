"""The measurements. Each takes a scratch folder and a number of rounds, and gives its rows."""

import importlib.util
import json
import math
import os
import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from timing import Row, Sample, alternate, clock, require, run, timed

# Paths are relative to Bazel's runfiles.
ASSAY = Path("tools/assay/assay").absolute()
NOTHING_PLUGIN = Path("tests/cli/nothing.so").absolute()
HERE = Path("tools/bench").absolute()
JOBS = 2


def onnx_data() -> Path:
    spec = importlib.util.find_spec("onnx")
    assert spec and spec.origin
    return Path(spec.origin).parent / "backend/test/data"


def statuses_in(out: Path) -> Counter[str]:
    with open(out / "results.jsonl") as results:
        return Counter(json.loads(line)["status"] for line in results)


def assay_run(
    scratch: Path, arguments: list[str], cells: int, passes: int, program: Path = ASSAY
) -> tuple[Sample, int]:
    """Times `assay run` into a new folder. Also returns how many passed, at least `passes`."""
    out = scratch / "out"
    shutil.rmtree(out, ignore_errors=True)
    sample, _ = timed([program, "run", *arguments, f"--out={out}"], (0, 1))
    counts = statuses_in(out)
    require(counts.total() == cells, f"{counts.total()} cells ran, not {cells}")
    require(counts["pass"] >= passes, f"too few cells passed: {dict(counts)}")
    require(json.loads((out / "run.json").read_text())["complete"], "the run is not complete")
    for report in "junit.xml", "report.html":
        require((out / report).exists(), f"there is no {report}")
    return sample, counts["pass"]


def all_pass(scratch: Path, arguments: list[str], cells: int) -> Sample:
    return assay_run(scratch, arguments, cells, cells)[0]


class NodeSuite:
    """Ways to run ONNX's node cases. Each must run them all, and pass as many every time."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch
        self.folder = onnx_data() / "node"
        self.cases = len(list(self.folder.iterdir()))
        # ONNX Runtime refuses some, and its Python API cannot take some types.
        self.fewest_passes = self.cases * 3 // 4
        self.passes: dict[str, int] = {}

    def count(self, name: str, cases: int, passes: int) -> None:
        require(cases == self.cases, f"{name} ran {cases} cases, not {self.cases}")
        require(passes >= self.fewest_passes, f"{name} passed only {passes} cases")
        require(self.passes.setdefault(name, passes) == passes, f"the passes of {name} vary")

    def evidence(self, *names: str) -> str:
        passes = ", ".join(f"{name} {self.passes[name]:,}" for name in names)
        return f"of {self.cases:,} cases, these passed: {passes}"

    def assay(self, backend: str, level: int) -> Sample:
        arguments = [str(self.folder), f"--backends={backend}", f"--opt={level}", f"--jobs={JOBS}"]
        sample, passes = assay_run(self.scratch, arguments, self.cases, self.fewest_passes)
        self.count(f"{backend} O{level}", self.cases, passes)
        return sample

    def peer(self, name: str, arguments: list[str | Path]) -> Sample:
        """Its last line is in the style of pytest's: "3 failed, 5 passed"."""
        sample, output = timed([sys.executable, *arguments], (0, 1))
        last = output.strip().rpartition("\n")[2]
        counts = {word: int(n) for n, word in re.findall(r"(\d+) (passed|failed|skipped)", last)}
        self.count(name, sum(counts.values()), counts.get("passed", 0))
        return sample


def node(scratch: Path, rounds: int) -> list[Row]:
    suite = NodeSuite(scratch)
    pytest = ["-m", "pytest", "-q", "--tb=no", "--assert=plain", "-p", "no:cacheprovider"]
    (scratch / "node_test.py").write_text(
        f"import assay\ntest_node = assay.matrix({str(suite.folder)!r}, "
        f"backends='onnxruntime', opt=0, jobs={JOBS}, out={str(scratch / 'plugin')!r})"
    )
    os.environ["PATH"] = f"{ASSAY.parent}:{os.environ['PATH']}"
    plugin = ["-o", f"pythonpath={HERE.parents[1] / 'python'}", "-p", "assay.pytest_plugin"]
    ours, loop, tests, cells = alternate(
        rounds,
        partial(suite.assay, "onnxruntime", 0),
        partial(suite.peer, "the loop", [HERE / "peers/bare_loop.py", suite.folder]),
        partial(suite.peer, "pytest", [*pytest, HERE / "peers/backend_test.py"]),
        partial(suite.peer, "the plugin", [*pytest, *plugin, scratch / "node_test.py"]),
    )
    work = f"the node suite on `onnxruntime` O0, {JOBS} jobs"
    evidence = suite.evidence("onnxruntime O0", "the loop", "pytest")
    return [
        Row(work, ours, "a bare Python loop", loop, most_ratio=0.5, evidence=evidence),
        Row(work, ours, "`BackendTest` under pytest", tests, most_ratio=0.15),
        Row("the same with the pytest plugin", cells, "`BackendTest` under pytest", tests, 0.4),
    ]


def llvm_node(level: int, most_ratio: float, scratch: Path, rounds: int) -> list[Row]:
    suite = NodeSuite(scratch)
    ours, theirs = alternate(
        rounds, partial(suite.assay, "llvm_cpu", level), partial(suite.assay, "onnxruntime", level)
    )
    work = f"the node suite on `llvm_cpu` O{level}"
    evidence = suite.evidence(f"llvm_cpu O{level}", f"onnxruntime O{level}")
    return [Row(work, ours, f"on `onnxruntime` O{level}", theirs, most_ratio, evidence=evidence)]


NOTHING_CASES, NOTHING_LEVELS = 10_000, 4
NOTHING_BACKEND = [f"--plugins={NOTHING_PLUGIN}", "--backends=nothing"]
NOTHING_WORK = f"a cell on a do-nothing backend, {JOBS} jobs"


def write_small_cases(folder: Path) -> None:
    folder.mkdir()
    for i in range(NOTHING_CASES):
        (folder / f"case_{i}.onnxtxt").write_text(
            '<ir_version: 10, opset_import: ["": 21]>\n'
            "g (float[2] x) => (float[2] y) { y = Identity(x) }"
        )


def run_small_cases(scratch: Path, program: Path) -> Sample:
    cells = NOTHING_CASES * NOTHING_LEVELS
    flags = [*NOTHING_BACKEND, f"--opt=0..{NOTHING_LEVELS - 1}", f"--jobs={JOBS}"]
    return assay_run(scratch, [str(scratch / "cases"), *flags], cells, cells, program)[0].per(cells)


def nothing(scratch: Path, rounds: int) -> list[Row]:
    processes, folder = 40, scratch / "cases"
    write_small_cases(folder)

    def one_test(i: int) -> None:
        case, out = folder / f"case_{i}.onnxtxt", scratch / f"alone/{i}"
        output = run(
            [ASSAY, "run", case, *NOTHING_BACKEND, "--opt=0", "--in-process", f"--out={out}"]
        )
        require("\n1 passed" in output, "a test in its own process did not pass")

    def apart() -> Sample:
        shutil.rmtree(scratch / "alone", ignore_errors=True)
        with ThreadPoolExecutor(JOBS) as pool:
            return clock(lambda: list(pool.map(one_test, range(processes)))).per(processes)

    ours, theirs = alternate(rounds, partial(run_small_cases, scratch, ASSAY), apart)
    work = NOTHING_WORK
    peer = f"a process for each test, {JOBS} at a time"
    evidence = f"all {NOTHING_CASES * NOTHING_LEVELS:,} cells passed, and all {processes} processes"
    return [
        Row(work, ours, peer, theirs, least_speedup=20, evidence=evidence),
        Row(work, ours, least_rate=10_000),
    ]


def cpp_cells(scratch: Path, rounds: int) -> list[Row]:
    cells, processes, program = 10_000, 40, HERE / "short_cells"

    def plain(count: int, *flags: str) -> Sample:
        sample, output = timed([program, *flags])
        require(f"[  PASSED  ] {count} test" in output, f"the program did not pass {count} tests")
        return sample

    def apart() -> Sample:
        flags = [f"--gtest_filter=*_Exp_{size}" for size in range(600, 600 + processes)]
        with ThreadPoolExecutor(JOBS) as pool:
            return clock(lambda: list(pool.map(partial(plain, 1), flags))).per(processes)

    ours, whole, each = alternate(
        rounds,
        lambda: all_pass(scratch, [str(program), f"--jobs={JOBS}"], cells).per(cells),
        lambda: plain(cells).per(cells),
        apart,
    )
    work = f"a short C++ cell, {JOBS} jobs"
    evidence = f"all {cells:,} cells passed both ways, and all {processes} processes"
    return [
        Row(work, ours, "the plain program", whole, most_ratio=0.65, evidence=evidence),
        Row(work, ours, f"a process for each test, {JOBS} at a time", each, least_speedup=20),
    ]


def jobs(scratch: Path, rounds: int) -> list[Row]:
    cells = 96
    busy = [str(HERE / "busy.onnxtxt"), "--backends=reference", f"--axes=seed=1..{cells}"]
    two, one = alternate(
        rounds, *(partial(all_pass, scratch, [*busy, f"--jobs={n}"], cells) for n in (2, 1))
    )
    evidence = f"all {cells} cells passed"
    return [Row("CPU-bound cells, 2 jobs", two, "1 job", one, least_speedup=1.8, evidence=evidence)]


def start(scratch: Path, rounds: int) -> list[Row]:
    cell = [str(onnx_data() / "node/test_relu"), "--backends=onnxruntime", "--opt=0"]
    imports = "import onnx, onnxruntime"
    ours, theirs = alternate(
        rounds,
        partial(all_pass, scratch, cell, 1),
        lambda: timed([sys.executable, "-c", imports])[0],
    )
    work = "one small cell on `onnxruntime`, from start to exit"
    return [Row(work, ours, f'`python -c "{imports}"`', theirs, 0.5, evidence="the cell passed")]


FUZZED_GRAPHS = 1000
FUZZ_WORK = f"a fuzzed 10-node graph on `onnxruntime` O3, with the oracle, {JOBS} jobs"


def run_fuzzer(out: Path, program: Path) -> Sample:
    shutil.rmtree(out, ignore_errors=True)
    flags = ["--backends=onnxruntime", "--opt=3", "--nodes=10", "--seed=1", f"--jobs={JOBS}"]
    sample, _ = timed([program, "fuzz", *flags, f"--cases={FUZZED_GRAPHS}", f"--out={out}"], (0, 1))
    counts = statuses_in(out)
    require(counts.total() == FUZZED_GRAPHS, f"{counts.total()} graphs ran, not {FUZZED_GRAPHS}")
    require(counts["pass"] > FUZZED_GRAPHS // 2, f"too few graphs passed: {dict(counts)}")
    return sample.per(FUZZED_GRAPHS)


def fuzz(scratch: Path, rounds: int) -> list[Row]:
    (ours,) = alternate(rounds, partial(run_fuzzer, scratch / "out", ASSAY))
    counts = ", ".join(f"{n} {status}" for status, n in statuses_in(scratch / "out").most_common())
    return [Row(FUZZ_WORK, ours, least_rate=100, evidence=f"of {FUZZED_GRAPHS:,} graphs: {counts}")]


def beside_release(release: Path, scratch: Path, rounds: int) -> list[Row]:
    """Takes turns with another build of Assay."""
    write_small_cases(scratch / "cases")
    peer = run([release, "--version"]).strip().replace("assay", "release")
    programs = ASSAY, release
    cells = alternate(rounds, *(partial(run_small_cases, scratch, each) for each in programs))
    graphs = alternate(rounds, *(partial(run_fuzzer, scratch / "out", each) for each in programs))
    return [
        Row(NOTHING_WORK, cells[0], peer, cells[1], most_ratio=1),
        Row(FUZZ_WORK, graphs[0], peer, graphs[1], least_speedup=1.5),
    ]


def time_model(model: Path, rounds: int, compiles: int = 1) -> dict[str, list[Sample]]:
    """By "<backend> run" and "<backend> compile". The timer fails unless the outputs agree."""
    plugins = ASSAY.resolve().with_name("plugins")
    output = run([HERE / "model_timer", plugins, model, str(rounds), str(compiles)])
    samples: dict[str, list[Sample]] = {}
    for key, wall, cpu in re.findall(r"^(\w+ \w+) ([\d.]+) ([\d.]+)$", output, re.MULTILINE):
        samples.setdefault(key, []).append(Sample(float(wall), float(cpu)))
    return samples


def run_row(name: str, samples: dict[str, list[Sample]], most_ratio: float | None) -> Row:
    ours, theirs = samples["llvm_cpu run"], samples["onnxruntime run"]
    return Row(f"{name} on `llvm_cpu` O3", ours, "ONNX Runtime", theirs, most_ratio)


def run_and_compile(name: str, model: Path, rounds: int) -> list[Row]:
    samples = time_model(model, rounds, min(rounds, 3))
    compiling = Row(f"compiling {name}", samples["llvm_cpu compile"], most_seconds=10)
    return [run_row(name, samples, 1.5), compiling]


def light_models(scratch: Path) -> list[Path]:
    """Returns copies, since ONNX keeps outputs without their inputs beside the originals."""
    return sorted(Path(shutil.copy(path, scratch)) for path in onnx_data().glob("light/*.onnx"))


def resnet(scratch: Path, rounds: int) -> list[Row]:
    (model,) = (path for path in light_models(scratch) if path.stem == "light_resnet50")
    return run_and_compile("ResNet-50", model, rounds)


def transformer(scratch: Path, rounds: int) -> list[Row]:
    """The example's block at the size of BERT-base: 768 wide, 12 heads, 128 tokens."""
    text = Path("examples/models/transformer_block.onnxtxt").read_text()
    for small, large in [
        ("64", "768"),
        ("192", "2304"),
        ("256", "3072"),
        ("0, 0, 4, 16", "0, 0, 12, 64"),
        ("0.25", "0.125"),
        ("batch, sequence", "1, 128"),
    ]:
        text, count = re.subn(rf"\b{re.escape(small)}\b", large, text)
        require(count > 0, f"the example has no '{small}'")
    model = scratch / "transformer_block.onnxtxt"
    model.write_text(text)
    return run_and_compile("a transformer block", model, rounds)


def chain(_: Path, rounds: int) -> list[Row]:
    samples = time_model(HERE / "elementwise_chain.onnxtxt", rounds)
    return [run_row("ten elementwise operators on 4M floats", samples, 0.5)]


def geometric_mean(samples: tuple[Sample, ...]) -> Sample:
    root = 1 / len(samples)
    return Sample(
        math.prod(s.wall for s in samples) ** root, math.prod(s.cpu for s in samples) ** root
    )


def models(scratch: Path, rounds: int) -> list[Row]:
    paths = light_models(scratch)
    require(len(paths) == 9, f"there are {len(paths)} models, not 9")
    each = {path.stem.removeprefix("light_"): time_model(path, rounds) for path in paths}
    means = {
        key: [geometric_mean(one) for one in zip(*(s[key] for s in each.values()), strict=True)]
        for key in ("llvm_cpu run", "onnxruntime run")
    }
    rows = [run_row(name, samples, None) for name, samples in each.items()]
    return [run_row("the geometric mean of the nine `onnx:models`", means, 2), *rows]


# By name: the measurement, and its usual number of rounds.
Measurements = dict[str, tuple[Callable[[Path, int], list[Row]], int]]
SMALL_MEASUREMENTS: Measurements = {
    "node": (node, 5),
    "nothing": (nothing, 5),
    "cpp": (cpp_cells, 3),
    "jobs": (jobs, 5),
    "llvm-O0": (partial(llvm_node, 0, 6), 3),
    "llvm-O3": (partial(llvm_node, 3, 30), 3),
    "resnet": (resnet, 9),
    "transformer": (transformer, 9),
    "models": (models, 5),
    "chain": (chain, 9),
    "fuzz": (fuzz, 3),
    "start": (start, 21),
}
