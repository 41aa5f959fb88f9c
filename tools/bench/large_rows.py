"""The measurements on language models at their full size."""

import json
import os
import shutil
from functools import partial
from pathlib import Path

import onnx
from rows import ASSAY, HERE, Measurements, all_pass, light_models, run_row, statuses_in, time_model
from timing import Command, Row, Sample, alternate, median, require, run, timed, with_peak_memory

PROVISION = Path("tools/env/provision.sh").absolute()


def python_of(environment: str) -> Path:
    return Path(run([PROVISION, environment]).strip().rpartition("\n")[2]) / "bin/python"


def export(name: str, scratch: Path) -> Path:
    os.environ["HF_HUB_OFFLINE"] = "1"
    run([python_of("planted"), "-s", HERE / "large_models.py", scratch, name])
    return scratch / name


def verdict(case: Path, scratch: Path, levels: str = "3", backends: str = "onnxruntime") -> Sample:
    flags = [f"--backends={backends}", f"--opt={levels}"]
    cells = len(levels.split(",")) * len(backends.split(","))
    return with_peak_memory(lambda: all_pass(scratch, [str(case), *flags], cells))


def verdict_rows(name: str, title: str, scratch: Path, rounds: int) -> list[Row]:
    whole, tenth = export(name, scratch), export(f"{name}_tenth", scratch)
    peer: Command = [python_of("bench"), "-s", HERE / "peers/run_model.py", whole]
    ours, theirs, small, two, other, both = alternate(
        rounds,
        partial(verdict, whole, scratch),
        lambda: with_peak_memory(lambda: timed(peer)[0]),
        partial(verdict, tenth, scratch),
        partial(verdict, whole, scratch, levels="2,3"),
        partial(verdict, whole, scratch, backends="llvm_cpu"),
        partial(verdict, whole, scratch, backends="onnxruntime,llvm_cpu"),
    )
    work = f"a verdict on {title}, on `onnxruntime` O3"
    hungrier = max(ours, other, key=lambda samples: median(samples).memory)
    alone, part = "ONNX Runtime alone", "the same at a tenth of the size"
    return [
        Row(f"{work}: CPU", ours, alone, theirs, 4, measure="cpu", evidence="every cell passed"),
        Row(f"{work}: memory", ours, alone, theirs, 2.5, measure="memory"),
        Row(f"{work}: CPU", ours, part, small, 11, measure="cpu"),
        Row(f"{work}: memory", ours, part, small, 11, measure="memory"),
        Row("the same at O2 and O3: memory", two, "at O3", ours, measure="memory"),
        Row(
            "the same with `llvm_cpu` too: memory",
            both,
            "on the hungrier one alone",
            hungrier,
            measure="memory",
        ),
    ]


def planted_channel(scratch: Path, rounds: int) -> list[Row]:
    case, out = export("llama", scratch), scratch / "triage"
    node = "/network/model/layers.21/mlp/down_proj/MatMul"
    flags = [f"--plugins={HERE / 'wrong_channel.so'}", f"--backends=wrong-channel:node={node}"]

    def triage() -> Sample:
        shutil.rmtree(out, ignore_errors=True)
        sample, _ = timed([ASSAY, "triage", case, *flags, "--opt=3", f"--out={out}"])
        reduced = onnx.load(out / "reduced/model.onnx", load_external_data=False)
        require([each.name for each in reduced.graph.node] == [node], "it found another node")
        return sample

    work = "triage of one channel that is 5% off, in the Llama's last layer"
    evidence = "the reduced case is that node alone"
    return [Row(work, alternate(rounds, triage)[0], most_seconds=300, evidence=evidence)]


def speed_row(name: str, title: str, scratch: Path, rounds: int) -> list[Row]:
    return [run_row(title, time_model(export(name, scratch), rounds), 1.2)]


def single_run(scratch: Path, rounds: int) -> list[Row]:
    """Takes the time that a cell reports, of a model's first run in a new process."""
    (model,) = (path for path in light_models(scratch) if path.stem == "light_resnet50")
    out = scratch / "out"

    def run_seconds(backend: str) -> Sample:
        shutil.rmtree(out, ignore_errors=True)
        flags = ["--faker=weights", f"--backends={backend}", "--opt=3", "--jobs=1"]
        run([ASSAY, "run", model, *flags, "--checkers=types", f"--out={out}"])
        require(statuses_in(out)["pass"] == 1, "the cell did not pass")
        seconds = json.loads((out / "results.jsonl").read_text())["run_seconds"]
        return Sample(seconds, seconds)

    ours, theirs = alternate(
        rounds, *(partial(run_seconds, b) for b in ("llvm_cpu", "onnxruntime"))
    )
    return [
        Row("a cell's one run of ResNet-50 on `llvm_cpu` O3", ours, "ONNX Runtime", theirs, 1.15)
    ]


LARGE_MEASUREMENTS: Measurements = {
    "bert": (partial(verdict_rows, "bert", "BERT-base"), 3),
    "llama": (partial(verdict_rows, "llama", "the float16 Llama"), 1),
    "llama-triage": (planted_channel, 1),
    "bert-speed": (partial(speed_row, "bert", "BERT-base"), 9),
    "step": (partial(speed_row, "step", "a decoding step of the Llama in float32"), 5),
    "step-4-bits": (partial(speed_row, "step_4_bits", "a decoding step with 4-bit weights"), 5),
    "single-run": (single_run, 5),
}
