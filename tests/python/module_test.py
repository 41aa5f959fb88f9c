import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import assay
import numpy as np
import onnx
import onnx.reference
import onnxruntime.backend
import pytest

BUG = Path(__file__).parents[1] / "cases/bugs/pad_maxpool_negative_buried"


def model_of(text):
    return onnx.parser.parse_model('<ir_version: 10, opset_import: ["": 21]>' + text)


ABS = model_of("absolute (float[16] x) => (float[16] y) { y = Abs(x) }")


def abs_to_relu(model):
    for node in model.graph.node:
        node.op_type = node.op_type.replace("Abs", "Relu")


@pytest.fixture(autouse=True)
def in_an_odd_folder(tmp_path, monkeypatch):
    (tmp_path / "a, b: c").mkdir()
    monkeypatch.chdir(tmp_path / "a, b: c")


def test_a_run_has_cells_and_a_failure_has_arrays():
    run = assay.run(ABS, backends=["reference", "onnxruntime"], opt=[0], passes=abs_to_relu)
    assert not run.ok and not run and run.report.exists()
    assert [(cell.name, cell.status) for cell in run.cells] == [
        ("absolute__onnxruntime_O0", "fail"),
        ("absolute__reference_O0", "fail"),
    ]
    [data] = run.cells[0].data_sets()
    np.testing.assert_array_equal(data.expected["y"], np.abs(data.inputs["x"]))
    np.testing.assert_array_equal(data.actual["y"], np.maximum(data.inputs["x"], 0))
    assert "2 of 2 cells failed" in run._repr_markdown_()


def test_check_raises_with_the_message_and_a_command_that_repeats_it(monkeypatch):
    assay.check(
        ABS, backends=[onnx.reference.ReferenceEvaluator, onnxruntime.backend, "onnxruntime"]
    )
    assert list(Path().iterdir()) == []
    with pytest.raises(AssertionError, match="of 16 elements are wrong") as raised:
        assay.check(ABS, passes=[abs_to_relu], out="kept")
    monkeypatch.setenv("ASSAY_PYTHON", sys.executable)
    again = subprocess.run(
        shlex.split(raised.value.run.cells[0].fields["rerun"]), capture_output=True
    )
    assert b"of 16 elements are wrong" in again.stdout


def test_check_does_not_pass_what_it_could_not_judge():
    unique = model_of("g (float[4] x) => (float[N] y) { y = Unique(x) }")
    with pytest.raises(assay.AssayError, match="no cell reached a verdict"):
        assay.check(unique, backends="ascend")
    with pytest.raises(assay.CheckFailed, match="unsupported"):
        assay.check(unique, ABS, backends="ascend", out="kept")


def test_triage_gives_the_finding_or_nothing():
    finding = assay.triage(BUG, backends="onnxruntime")
    assert finding.blame == ["Pad_Fusion"]
    assert [node.op_type for node in finding.model().graph.node] == ["Pad", "MaxPool"]
    assert assay.triage(ABS, backends="onnxruntime") is None


def test_a_campaign_on_a_function():
    run = assay.fuzz(passes=abs_to_relu, ops=["Abs", "Exp"], nodes=2, cases=10, dtypes="float32")
    assert [finding.needs for finding in run.findings] == ["Abs"]
    [data] = run.findings[0].data_sets()
    assert data.actual.keys() == data.expected.keys() and len(data.actual) == 1


def test_lists_of_filters_and_axes():
    run = assay.run(
        "onnx:node",
        backends="reference",
        opt=0,
        filter=["test_abs__*", "test_neg__*"],
        axes=["seed=1,2", "dtype=float32"],
    )
    assert run and len(run.cells) == 4


def test_a_failure_with_a_map_has_its_arrays():
    model = onnx.parser.parse_model("""
        <ir_version: 9, opset_import: ["": 19, "ai.onnx.ml": 3]>
        g (map(int64, float) m) => (float[1,2] y) {
            v = ai.onnx.ml.DictVectorizer<int64_vocabulary = [0, 1]>(m)  n = Exp(v)
            s = Neg(n)  y = Abs(s) }""")
    Path("case/test_data_set_0").mkdir(parents=True)
    onnx.save(model, "case/model.onnx")
    given = onnx.numpy_helper.from_dict({np.int64(1): np.array(2, np.float32)})
    Path("case/test_data_set_0/input_0.pb").write_bytes(given.SerializeToString())
    [data] = assay.run("case", passes=abs_to_relu).cells[0].data_sets()
    assert data.inputs["m"] == {1: 2} and data.expected["y"].min() > 0


def test_mistakes_are_named():
    with pytest.raises(assay.AssayError, match="nothing was checked"):
        for shard in ["0/2", "1/2"]:
            assay.check(ABS, backends="reference", opt=0, shard=shard, out=None)
    external = model_of("g () => (float[1] y) <float[1] w = {1}> { y = Neg(w) }")
    external.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
    with pytest.raises(assay.AssayError, match="give the path"):
        assay.check(external)
    with pytest.raises(assay.AssayError, match="did you mean"):
        assay.run(ABS, backend="reference")
    with pytest.raises(assay.AssayError, match="top level of a file"):
        assay.run(ABS, passes=lambda model: model)


def test_a_script_that_would_start_itself_is_told_so():
    Path("script.py").write_text(
        "import assay\ndef same(model): return model\n"
        "assay.check('onnx:node', filter='test_abs__*', passes=same, out='out')"
    )
    end = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert end.returncode == 1 and "if __name__ == '__main__'" in end.stderr


def test_calls_that_share_a_folder_get_their_own_cells(monkeypatch):
    read = assay.Run.from_folder

    def read_late(*arguments):
        time.sleep(0.5)
        return read(*arguments)

    def cells_of(name):
        model = model_of(name + " (float[1] x) => (float[1] y) { y = Abs(x) }")
        return [cell.name for cell in assay.run(model, backends="reference", opt=0).cells]

    monkeypatch.setattr(assay.Run, "from_folder", read_late)
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(cells_of, "abc")) == [[f"{name}__reference_O0"] for name in "abc"]


def test_a_list_is_not_a_case():
    with pytest.raises(assay.AssayError, match="an argument of its own"):
        assay.check([ABS, ABS])
