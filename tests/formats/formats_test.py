"""What an earlier release stored still opens whole, and what this one stores is documented."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

RUNFILES = Path.cwd()
SHARDS = ("shard0", "shard1")


def load(path: str) -> Any:
    return json.loads(Path(path).read_text())


def results(*folders: str) -> dict[str, Any]:
    lines = "".join(Path(name, "results.jsonl").read_text() for name in folders).splitlines()
    return {result["cell"]: result for result in map(json.loads, lines)}


def statuses(*folders: str) -> dict[str, str]:
    return {cell: result["status"] for cell, result in results(*folders).items()}


def files(folder: str) -> dict[Path, bytes]:
    found = [path for path in Path(folder).rglob("*") if path.is_file()]
    return {path.relative_to(folder): path.read_bytes() for path in found}


class Version1(unittest.TestCase):
    maxDiff = None

    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))
        self.addCleanup(scratch.cleanup)
        os.chdir(shutil.copytree(RUNFILES / "tests/formats/1", scratch.name, dirs_exist_ok=True))

    def assay(self, status: int, words: str) -> str:
        command = [RUNFILES / "tools/assay/assay", *words.split()]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def assert_keeps(self, new: Any, old: Any, but: tuple[str, ...] = ()) -> None:
        """`new` may have further fields, at any depth."""
        if isinstance(old, dict):
            for key in old.keys() - set(but):
                self.assertIn(key, new)
                self.assert_keeps(new[key], old[key], but)
        elif isinstance(old, list):
            for pair in zip(new, old, strict=True):
                self.assert_keeps(*pair, but)
        else:
            self.assertEqual(new, old)

    def test_the_sample_has_each_kind_of_result(self) -> None:
        kinds = {"pass", "fail", "xfail", "unsupported", "skipped"}
        self.assertEqual(set(statuses(*SHARDS).values()), kinds)

    def test_shards_merge(self) -> None:
        self.assay(1, "merge shard0 shard1 --out=merged")
        # A rerun now writes below the merged folder.
        self.assert_keeps(results("merged"), results(*SHARDS), but=("message", "rerun"))
        for cell, result in results(*SHARDS).items():
            cause = result["message"].partition("--out=")[0]
            self.assertIn(cause, results("merged")[cell]["message"])
        merged, first, second = (load(f"{name}/run.json") for name in ("merged", *SHARDS))
        for field in ("seed", "identity", "plugins", "devices", "matrix_cells", "matrix_digest"):
            self.assert_keeps(merged[field], first[field])
        for status, count in first["totals"].items():
            self.assertEqual(merged["totals"][status], count + second["totals"][status])
        self.assertEqual([rule["fired"] for rule in merged["rules"]], [1])
        saved = files("shard0/failures") | files("shard1/failures")
        self.assertEqual(files("merged/failures").keys(), saved.keys())

    def test_the_suite_and_its_rules_mean_the_same(self) -> None:
        self.assay(1, "run suite.toml --jobs=1 --out=today")
        self.assertEqual(statuses("today"), statuses(*SHARDS))
        self.assay(1, "merge shard0 shard1 --out=merged")
        difference = self.assay(0, "diff merged today --noise=1000")
        self.assertIn(f"{len(results(*SHARDS))} cells in common", difference)
        # Other programs read these fields.
        self.assertLessEqual(load("shard0/run.json").keys(), load("today/run.json").keys())
        for cell, result in results(*SHARDS).items():
            self.assertLessEqual(result.keys(), results("today")[cell].keys())

    def test_a_run_resumes(self) -> None:
        for index, shard in enumerate(SHARDS):
            stored = statuses(shard)
            lines = Path(shard, "results.jsonl").read_text().splitlines(keepends=True)
            Path(shard, "results.jsonl").write_text("".join(lines[:-1]))
            kept = results(shard)
            self.assay(
                int("fail" in stored.values()),
                f"run suite.toml --jobs=1 --shard={index}/2 --out={shard} --resume",
            )
            self.assertEqual(statuses(shard), stored)
            # Their times show that they did not run again.
            self.assert_keeps(results(shard), kept)

    def test_a_saved_failure_fails_again(self) -> None:
        (folder,) = Path().glob("shard*/failures/wrong*")
        self.assay(1, f"run {folder} --backends=reference --out=again")
        self.assertEqual(list(statuses("again").values()), ["fail"])

    def test_rules_come_from_a_folder(self) -> None:
        Path("rules.toml").write_text(self.assay(0, "expect shard0 shard1"))
        self.assay(0, "run suite.toml --jobs=1 --expect=rules.toml")

    def test_timings(self) -> None:
        self.assert_keeps(json.loads(self.assay(0, "timings shard0 shard1")), load("timings.json"))
        timings = load("timings.json")
        timings["seconds_per_cell"]["wrong"] = 1000
        Path("uneven.json").write_text(json.dumps(timings))

        def shard_by(source: str) -> str:
            return self.assay(0, f"list suite.toml --shard=0/2 --timings={source}")

        self.assay(1, "merge shard0 shard1 --out=merged")
        self.assertEqual(shard_by("timings.json"), shard_by("merged"))
        self.assertNotEqual(shard_by("timings.json"), shard_by("uneven.json"))

    def test_a_triage_runs_and_is_replaced(self) -> None:
        stored = load("triage/triage.json")
        self.assay(0, "run triage/reduced --backends=llvm_cpu --opt=0 --out=again")
        (result,) = results("again").values()
        self.assertEqual(result["operators"], stored["operators"])
        self.assertNotIn("faked_inputs", result)
        self.assay(0, "triage cases/wrong --backends=reference --out=triage")
        self.assertEqual(load("triage/triage.json")["case"], "wrong")
        self.assertLessEqual(stored.keys(), load("triage/triage.json").keys())

    def test_each_field_is_documented(self) -> None:
        self.assay(1, "run suite.toml --jobs=1 --out=today --triage")
        records = [load("today/run.json"), json.loads(self.assay(0, "timings today"))]
        records += [*results("today").values(), load(str(*Path().glob("today/triage/*/*.json")))]
        page = (RUNFILES / "docs/formats.md").read_text()
        fields = {field for record in records for field in record}
        self.assertEqual({field for field in fields if f"`{field}`" not in page}, set())


if __name__ == "__main__":
    unittest.main()
