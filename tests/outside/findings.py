"""Checks that each case of examples/findings fails on its tool, under Assay and without it.

usage: findings.py ASSAY WORK [CASE...]
"""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from difflib import SequenceMatcher
from pathlib import Path

import onnx

CORPUS = Path("examples/findings")
# With no time to reduce a case, the script shows it as it is written. A pass gets a script only
# once it is blamed, so its triage runs to the end.
AT_ONCE = "--seconds=0.001"
TOOLS = {
    "onnxruntime": ["--backends=onnxruntime", "--opt=0,3", AT_ONCE],
    "opencv": ["--backends=command:python=examples/outside/opencv.py", AT_ONCE],
    "onnxscript": ["--passes=command:python=onnxscript.optimizer.optimize"],
    "onnxslim": ["--passes=command:python=onnxslim.slim"],
}
# What a script raises if it is broken itself.
BROKEN = ("ImportError", "ModuleNotFoundError", "NameError", "SyntaxError", "FileNotFoundError")


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def fails_alike(status: str, message: str, repro: subprocess.CompletedProcess[str]) -> bool:
    """Whether the script has failed in the way that Assay saw."""
    if status == "crash":
        return repro.returncode < 0
    lines = repro.stderr.strip().splitlines()
    if repro.returncode != 1 or not lines or any(line.startswith(BROKEN) for line in lines):
        return False
    if status == "fail":
        # A tool's Python package may notice a lost output by itself.
        lost = "actual none" in message
        return lost or any(line.startswith("AssertionError") for line in lines)
    # Where Assay's own check of a pass fails, ONNX's evaluator fails in other words.
    if "left an invalid graph" in message or lines[-1] in message:
        return True
    # Assay words the start of an error, so only a stretch of it is the tool's own.
    said = "\n".join(line for line in lines if not line.startswith((" ", "Traceback")))
    return SequenceMatcher(None, message, said, autojunk=False).find_longest_match().size >= 20


def problem(assay: str, work: Path, case: Path) -> str | None:
    tool = case.parent.name
    if f"| `{case.stem}` |" not in (CORPUS / "README.md").read_text():
        return "README.md has no row for it"
    try:
        onnx.checker.check_model(onnx.parser.parse_model(case.read_text()), full_check=True)
    except (onnx.checker.ValidationError, onnx.shape_inference.InferenceError) as error:
        return f"ONNX's checker rejects it: {error}"
    out = work / tool / case.stem
    triage = run(assay, "triage", case, *TOOLS[tool], "--jobs=1", f"--out={out}")
    if triage.returncode != 0:
        return f"it does not fail under Assay\n{triage.stdout}{triage.stderr}"
    found = json.loads((out / "triage.json").read_text())
    repro = run(sys.executable, out / "repro.py")
    if not fails_alike(found["status"], found["message"], repro):
        return f"repro.py exits with {repro.returncode}\n{repro.stderr}\nfor {found['message']}"
    return None


def main() -> int:
    assay, work, *named = sys.argv[1:]
    cases = [Path(name) for name in named] or sorted(CORPUS.glob("*/*.onnxtxt"))
    failed = 0
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        problems = pool.map(lambda case: problem(assay, Path(work), case), cases)
        for case, text in zip(cases, problems, strict=True):
            if text:
                print(f"{case}: {text}", flush=True)
                failed += 1
    print(f"{len(cases) - failed} of {len(cases)} cases fail on their tool, also without Assay")
    return 1 if failed or not cases else 0


if __name__ == "__main__":
    sys.exit(main())
