"""Runs the commands in the docs, among Bazel's runfiles: commands.py [--slow] [PAGE...]."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pages
from pages import Block, Command, Page

TIME = r"\b\d[\d.,]* (?:s|ms|µs)\b"


def matches(shown: list[str], printed: str) -> bool:
    pattern = ""
    for line in shown:
        if line.strip() == "...":
            pattern += r"(?:.*\n)*?"
        else:
            parts = re.split(rf"(\.\.\.|{TIME})", line.rstrip())
            pattern += "".join(
                re.escape(part) if i % 2 == 0 else ".*" if part == "..." else TIME
                for i, part in enumerate(parts)
            )
            pattern += r"\n"
    lines = [line.rstrip() + "\n" for line in printed.splitlines()]
    return re.fullmatch(pattern, "".join(lines)) is not None


def steps_of(block: Block) -> list[Command]:
    def step(text: str) -> Command:
        return Command(block.line, text)

    def save(name: str) -> Command:
        text = shlex.quote("".join(line + "\n" for line in block.lines))
        return step(f'mkdir -p "$(dirname {name})" && printf %s {text} >{name}')

    steps = [step(text) for text in block.marked("setup")]
    names = block.marked("file") or ([".block.toml"] if block.language == "toml" else [])
    steps += [save(name) for name in names]
    if block.language != "toml":
        return steps + block.commands()
    if "[[rule]]" in block.lines:
        load = f"assay run model.onnx --backends=reference --out=.rules --expect={names[0]}"
    else:
        load = f"assay list model.onnx {names[0]}"
    return [*steps, step(load)]


def furnish(folder: Path, runfiles: Path) -> None:
    shutil.copytree(runfiles / "tests/docs/samples", folder)
    shutil.copy(runfiles / "tests/cases/bugs/pad_maxpool_negative/model.onnx", folder)
    for name in ("backends", "examples", "tests"):
        (folder / name).symlink_to(runfiles / name)
    (folder / "bazel-bin").symlink_to(runfiles)


def run(page: Page, runfiles: Path, slow: bool = False) -> tuple[int, list[str]]:
    """Returns how many commands ran, and what went wrong."""
    steps = [
        step
        for block in page.blocks
        if not block.marked("not run") and (slow or not block.marked("slow"))
        for step in steps_of(block)
    ]
    if not steps:
        return 0, []
    problems = []
    with tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR")) as scratch:
        furnish(Path(scratch, "work"), runfiles)
        # One shell, so that `cd` and `export` last.
        records = shlex.quote(scratch)
        script = "set -o pipefail\n" + "".join(
            f"{{ {step.text}\n}} >{records}/{i}.out 2>&1 </dev/null; echo $? >{records}/{i}\n"
            for i, step in enumerate(steps)
        )
        path = [runfiles / "tools/assay", Path(sys.executable).parent, os.environ["PATH"]]
        environment = {"PATH": ":".join(map(str, path)), "ASSAY_LEASE_DIR": scratch}
        # Outside Bazel, an installed wheel is under test.
        if "TEST_SRCDIR" in os.environ:
            environment["PYTHONPATH"] = str(runfiles / "python")
        subprocess.run(
            ["bash", "-c", script],
            cwd=Path(scratch, "work"),
            env=os.environ | environment,
            check=False,
        )
        for i, step in enumerate(steps):
            where = f"{page.path}:{step.line}: {step.text}\n"
            if not Path(scratch, str(i)).exists():
                problems.append(where + "ends the shell")
                break
            status = int(Path(scratch, str(i)).read_text())
            printed = Path(scratch, f"{i}.out").read_text(encoding="utf-8", errors="replace")
            end = "\n".join(printed.splitlines()[-40:])
            if status != step.status:
                problems.append(where + f"exits with {status}, not {step.status}:\n{end}")
            elif step.output is not None and not matches(step.output, printed):
                problems.append(where + f"prints something else:\n{end}")
    return len(steps), problems


def cpu_seconds() -> float:
    return os.times().children_user + os.times().children_system


def main(arguments: list[str]) -> int:
    slow = "--slow" in arguments
    named = [Path(argument) for argument in arguments if argument != "--slow"]
    total = 0
    failed = False
    for page in map(pages.read, named or sorted(Path().rglob("*.md"))):
        if slow and not any(block.marked("slow") for block in page.blocks):
            continue
        start = cpu_seconds()
        count, problems = run(page, Path.cwd(), slow)
        print(f"{page.path}: {count} commands, {cpu_seconds() - start:.1f} s of CPU")
        for problem in problems:
            print(f"\nFAILED {problem}\n")
        total += count
        failed |= bool(problems)
    return 1 if failed or total == 0 else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
