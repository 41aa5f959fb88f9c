"""Models as ONNX's Python package saves them, and what a search of a folder passes over."""

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

ASSAY = Path.cwd() / "tools/assay/assay"
EXTENSIONS = (".txtpb", ".textproto", ".prototxt", ".pbtxt", ".json", ".onnxjson")
LIMITS = np.finfo(np.float32)
WEIGHTS = np.array([0.1, LIMITS.max, LIMITS.smallest_subnormal, -np.inf], np.float32)
ORT_FILE = b"\x14\x00\x00\x00ORTM" + bytes(32)


def vector(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [4])


def model_of(nodes: list[onnx.NodeProto], **more: Any) -> onnx.ModelProto:
    graph = helper.make_graph(nodes, "g", [vector("x")], [vector("y")], **more)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def product() -> onnx.ModelProto:
    """Has its numbers both as raw bytes and in a typed field."""
    typed = helper.make_tensor("c", TensorProto.FLOAT, [4], WEIGHTS.tolist())
    nodes = [
        helper.make_node("Constant", [], ["c"], value=typed),
        helper.make_node("Max", ["c", "w"], ["m"], doc_string='模型 "{" <opset_import>'),
        helper.make_node("Mul", ["x", "m"], ["y"]),
    ]
    return model_of(nodes, initializer=[numpy_helper.from_array(WEIGHTS, "w")])


def store(folder: str, outputs: Any) -> None:
    Path(folder).mkdir(parents=True, exist_ok=True)
    np.ones(4, np.float32).tofile(f"{folder}/x.bin")
    np.asarray(outputs, np.float32).tofile(f"{folder}/y.bin")
    Path(folder, "data.json").write_text('{"rtol": 0, "atol": 0}')


class ModelFiles(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR"))
        self.addCleanup(scratch.cleanup)
        os.chdir(scratch.name)

    def assay(self, status: int, words: str) -> str:
        done = subprocess.run([ASSAY, *words.split()], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def results(self, status: int, cases: str) -> dict[str, Any]:
        self.assay(status, f"run {cases} --backends=reference --opt=0 --jobs=1")
        lines = Path("assay-out/results.jsonl").read_text().splitlines()
        return {result["case"]: result for result in map(json.loads, lines)}

    def cases(self, arguments: str) -> list[str]:
        listed = self.assay(0, f"list {arguments} --backends=reference --opt=0").splitlines()
        return [line.split("__")[0] for line in listed if line.endswith("__reference_O0")]

    def test_each_text_form_gives_the_stored_outputs(self) -> None:
        for extension in EXTENSIONS:
            for kind in ("inside", "external", "windows", "misnamed"):
                folder = f"in/{extension[1:]}_{kind}"
                store(folder, WEIGHTS)
                path = Path(folder, "model" + extension)
                external = kind == "external"
                onnx.save(product(), path, save_as_external_data=external, size_threshold=0)
                if kind == "windows":
                    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
                if kind == "misnamed":
                    path.rename(path.with_suffix(".onnx"))
        results = self.results(0, "in")
        self.assertEqual(len(results), 4 * len(EXTENSIONS))
        verdicts = {(result["status"], result["judged_by"]) for result in results.values()}
        self.assertEqual(verdicts, {("pass", "stored")})

    def test_a_wrong_raw_output_fails(self) -> None:
        store("case", [0.2, *WEIGHTS[1:]])
        onnx.save(product(), "case/net.onnx")
        self.assertEqual(self.results(1, "case")["net"]["status"], "fail")

    def test_bad_files_say_what_is_wrong(self) -> None:
        onnx.save(product(), "good.onnx")
        shutil.make_archive("good", "zip", base_dir="good.onnx")
        shutil.make_archive("good", "tar", base_dir="good.onnx")
        shutil.make_archive("good", "gztar", base_dir="good.onnx")
        Path("good.ort").write_bytes(ORT_FILE)
        advice = {
            "good.zip": "it is a zip archive, which Assay does not read; unpack it",
            "good.tar": "it is a tar archive",
            "good.tar.gz": "it is a gzip archive",
            "good.ort": ".ort format, which Assay does not read; give the .onnx file",
        }
        for name, text in advice.items():
            self.assertIn(text, self.assay(2, f"run {name}"))
            self.assertIn(text, self.assay(2, f"run {shutil.copy(name, 'download')}"))
        files = {f"{name[5:]}.onnx": (Path(name).read_bytes(), advice[name]) for name in advice}
        files |= {
            "a.txtpb": (b"ir_version: 10\ngraph { nod {} }", "line 2, column 13: "),
            "b.onnxjson": (b'{"ir_version": 10, "graf": {}}', "graf"),
            "c.txtpb": (b"graph { node { attribute {" + b"g { node { attribute {" * 9999, "limit"),
            "d.onnxjson": (b'{"graph":' + b'{"node":[{"attribute":[{"g":' * 9999, "limit"),
            "e.json": ('{"ir_version": 10, "graph": {}}'.encode("utf-16"), "this is UTF-16"),
        }
        for name, (contents, _) in files.items():
            Path(name).write_bytes(contents)
        results = self.results(1, " ".join(files))
        for name, (_, text) in files.items():
            self.assertIn(text, results[Path(name).stem]["message"])

    def test_a_sparse_tensor_of_zeros_needs_no_indices(self) -> None:
        for name, values in (("zeros", []), ("broken", [1.0])):
            weights = helper.make_tensor("w", TensorProto.FLOAT, [len(values)], values)
            sparse = onnx.SparseTensorProto(values=weights, dims=[4])
            nodes = [
                helper.make_node("Constant", [], ["c"], sparse_value=sparse),
                helper.make_node("Sum", ["x", "w", "c"], ["y"]),
            ]
            store(name, [1, 1, 1, 1])
            onnx.save(model_of(nodes, sparse_initializer=[sparse]), f"{name}/model.onnx")
        results = self.results(1, "zeros broken")
        self.assertEqual(results["zeros"]["status"], "pass")
        self.assertIn("has values, but no indices", results["broken"]["message"])

    def test_a_search_says_what_it_passed_over(self) -> None:
        for name in ("a.onnx", "a.json", "b.json", "c.pb"):
            onnx.save(product(), name)
        Path("d.ort").write_bytes(ORT_FILE)
        Path("e.tar.gz").write_bytes(b"\x1f\x8b")
        Path("config.json").write_text('{"ir_version": 10}')
        Path("LICENSE").write_text("MIT")
        self.assertEqual(self.cases("."), ["a", "b"])
        lines = self.assay(0, "list .").splitlines()
        noted = [Path(line.split(": ")[1]).name for line in lines if "passed over" in line]
        self.assertEqual(noted, ["a.json", "c.pb", "d.ort", "e.tar.gz"])

        Path("only").mkdir()
        shutil.move("d.ort", "only")
        self.assertIn("only/d.ort: it is a model in ONNX Runtime's", self.assay(2, "run only"))

    def test_a_search_passes_over_the_results_of_assay(self) -> None:
        marks = {
            "deep/out/run.json": '{"format": "assay-run"}',
            "deep/out/triage/t/triage.json": '{"format": "assay-triage"}',
            "moved/triage.json": '{"format": "assay-triage"}',
            "moved/.assay-lock": "",
            "started/.assay-lock": "",
            "theirs/run.json": '{"learning_rate": 0.1}',
        }
        for name, text in marks.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_text(text)
        for case in (
            "deep/out/failures/f",
            "deep/out/earlier/1/failures/e",
            "deep/out/triage/t/reduced",
            "moved/reduced",
            "started/rerun/failures/s",
            "theirs",
        ):
            Path(case).mkdir(parents=True, exist_ok=True)
            onnx.save(product(), f"{case}/model.onnx")
        self.assertEqual(self.cases("."), ["theirs"])
        self.assertEqual(self.cases("deep/out"), ["f"])
        self.assertEqual(self.cases("deep/out/failures"), ["f"])
        self.assertEqual(self.cases("deep/out/triage"), ["reduced"])
        self.assertEqual(self.cases(". moved"), ["theirs", "reduced"])
        # The user's own cases in such a folder still run.
        for case in ("deep/out/mine", "moved/also_mine"):
            Path(case).mkdir()
            onnx.save(product(), f"{case}/model.onnx")
        self.assertEqual(self.cases("."), ["mine", "also_mine", "theirs"])
        # Without a lock, it is a copy that the user made.
        Path("moved/.assay-lock").unlink()
        self.assertEqual(self.cases("."), ["mine", "also_mine", "reduced", "theirs"])


if __name__ == "__main__":
    unittest.main()
