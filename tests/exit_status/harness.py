"""Runs assay in a scratch folder that has the plugin `inexact` and two cases that it passes."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

RUNFILES = Path.cwd()
RUN = "assay run cases --jobs=1 --plugins=inexact.so --backends=inexact"


def add_case(name: str, body: str = "y = Neg(x) z = Neg(x)") -> None:
    Path("cases").mkdir(exist_ok=True)
    Path("cases", name + ".onnxtxt").write_text(
        f'<ir_version: 10, opset_import: ["": 21, "my": 1]> {name} (float[1000] x) '
        f"=> (float[1000] y, float[1000] z) {{ {body} }}"
    )


def write_rule(lines: str, cells: str = "a__*") -> None:
    Path("known.toml").write_text(f'format_version = 1\n[[rule]]\ncells = "{cells}"\n{lines}\n')


def results(folder: str = "assay-out") -> dict[str, Any]:
    lines = Path(folder, "results.jsonl").read_text().splitlines()
    return {result["cell"]: result for result in map(json.loads, lines)}


def strip_to_first_release(folder: str) -> None:
    """Takes out the fields that release 1.0.0 did not write."""
    run = json.loads(Path(folder, "run.json").read_text())
    for key in ("allow_inconclusive", "deny_unsupported", "exempt", "backends_without_verdict"):
        del run[key]
    run["identity"] = {key: text for key, text in run["identity"].items() if "build" not in key}
    Path(folder, "run.json").write_text(json.dumps(run))
    added = ("build", "deviation", "open_by_nature")
    lines = [{k: v for k, v in line.items() if k not in added} for line in results(folder).values()]
    Path(folder, "results.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))


class ProgramTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))
        self.addCleanup(scratch.cleanup)
        os.chdir(scratch.name)
        for name in ("inexact.so", "libnegate.so"):
            shutil.copyfile(RUNFILES / "tests/exit_status" / name, name)
        add_case("a")
        add_case("b")

    def shell(self, status: int, line: str) -> str:
        """Checks the exit status, and returns all that the line printed."""
        changes = {
            "PATH": f"{RUNFILES}/tools/assay:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": str(Path.cwd()),
        }
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            env=os.environ | changes,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, status, f"{line}\n{done.stdout}{done.stderr}")
        return done.stdout + done.stderr

    def judged(self, status: int, line: str) -> str:
        """Like shell(), and checks that both reports agree with the exit status."""
        printed = self.shell(status, line)
        junit = ElementTree.parse("assay-out/junit.xml").getroot()
        for element, count in (("failure", "failures"), ("error", "errors"), ("skipped",) * 2):
            self.assertEqual(len(junit.findall(f".//{element}")), int(junit.attrib[count]))
        self.assertEqual(len(junit.findall(".//testcase")), int(junit.attrib["tests"]))
        self.assertEqual(junit.attrib["failures"] + junit.attrib["errors"] != "00", status != 0)
        page = Path("assay-out/report.html").read_text()
        self.assertEqual('"tone":"fail"' in page or '["stopped",' in page, status != 0)
        return printed
