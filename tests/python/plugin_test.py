import json
from pathlib import Path

import pytest

BUGS = Path(__file__).parents[1] / "cases/bugs"
# ONNX Runtime passes the first, lacks the second, and gets the last two wrong.
CELLS = (
    "test_abs__*:test_bernoulli__*:test_maxunpool_export_with_output_shape__*:pad_max*negative__*"
)


@pytest.fixture
def suite(pytester):
    def write(**flags):
        flags = {"backends": ["onnxruntime"], "opt": [3], "filter": CELLS, **flags}
        cases = ["onnx:node", str(BUGS / "pad_maxpool_negative")]
        pytester.makepyfile(test_suite=f"import assay\ntest_x = assay.matrix(*{cases}, **{flags})")
        return pytester.runpytest_subprocess

    return write


def cells_that_ran():
    lines = Path("assay-out/test_suite.py-test_x/results.jsonl").read_text().splitlines()
    return sorted(json.loads(line)["cell"] for line in lines)


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_each_cell_is_a_test_and_runs_once(suite, flags):
    end = suite()("-v", *flags)
    end.assert_outcomes(passed=1, skipped=1, failed=2)
    end.stdout.fnmatch_lines(["fail: output 'y': * are wrong*", "rerun: *", "Assay's report: *"])
    assert "test_suite.py::test_x::test_abs__onnxruntime_O3" in end.stdout.str()
    assert len(cells_that_ran()) == 4


def test_the_first_test_is_the_first_cell_to_start(suite):
    end = suite(jobs=1)("-v")
    lines = Path("assay-out/test_suite.py-test_x/results.jsonl").read_text().splitlines()
    end.stdout.fnmatch_lines([f"*::{json.loads(line)['cell']} [PFS]*" for line in lines])


def test_only_the_chosen_cells_run(suite):
    run = suite()
    run("-k", "abs").assert_outcomes(passed=1, deselected=3)
    assert cells_that_ran() == ["test_abs__onnxruntime_O3"]
    run("-x").assert_outcomes(passed=1, failed=1)
    run("--lf").assert_outcomes(failed=1, deselected=3)
    assert cells_that_ran() == ["pad_maxpool_negative__onnxruntime_O3"]


def test_known_failures_are_xfails_and_a_stale_one_fails(suite):
    rule = '[[rule]]\ncells = "{}"\nstatus = "fail"\nreason = "a known bug"\n'
    rules = "format_version = 1\n" + rule.format("*pool*") + rule.format("test_abs*")
    Path("known.toml").write_text(rules)
    end = suite(expect="known.toml", deny_unsupported=True)("-rx")
    end.assert_outcomes(xfailed=2, failed=2)
    end.stdout.fnmatch_lines_random(["XFAIL *a known bug", "xpass: *", "unsupported: *"])


@pytest.mark.parametrize("flags", [[], ["-n", "2"]])
def test_a_run_without_a_verdict_is_not_green(suite, flags):
    end = suite(filter="test_bernoulli__*")(*flags)
    assert end.ret == pytest.ExitCode.TESTS_FAILED
    end.stdout.fnmatch_lines(["*no cell reached a verdict*"])


def test_a_refused_run_does_not_show_the_results_of_the_one_before(suite):
    suite(filter="test_abs__*")().assert_outcomes(passed=1)
    end = suite(filter="test_abs__*", checkers="valuse")()
    end.assert_outcomes(failed=1)
    end.stdout.fnmatch_lines(["*did you mean 'values'*"])
    suite(backends="onnxruntim")().stdout.fnmatch_lines(["*did you mean 'onnxruntime'*"])


def test_passes_without_backends_are_tested_on_the_reference(pytester):
    pytester.makepyfile(
        test_pass="import assay\ndef same(model): return model\n"
        "test_x = assay.matrix('onnx:node', filter='test_abs__*', passes=same)"
    )
    result = pytester.runpytest_subprocess("-v")
    result.stdout.fnmatch_lines(["*test_abs__reference_O0 PASSED*"])


NEGATION = """
import assay, onnx, os, pytest
MODEL = onnx.parser.parse_model(
    '<ir_version: 10, opset_import: ["": 21]> g (float[4] x) => (float[4] y) { y = Neg(x) }')
"""
BACKEND = """
import os
class Program:
    def run(self, inputs): return [inputs[0] * {}]
def prepare(model, device): return Program()
"""


def test_workers_import_the_copy_that_the_test_did(pytester):
    pytester.makeini("[pytest]\npythonpath = src")
    pytester.makepyfile(
        **{
            "src/mine/__init__": BACKEND.format(1),
            "mine/__init__": BACKEND.format(-1),
            "tests/test_copy": NEGATION
            + "import mine\ntest_x = assay.matrix(MODEL, backends=mine)\n"
            + "def test_y(): assay.check(MODEL, backends=mine)",
        }
    )
    pytester.runpytest_subprocess().assert_outcomes(failed=2)


def test_a_matrix_does_not_get_another_tests_folder_or_variables(pytester):
    pytester.makepyfile(
        mine=BACKEND.format("int(os.environ.get('SIGN', -1))"),
        test_other=NEGATION
        + """
test_a = assay.matrix(MODEL, backends="reference", opt=0)
def test_b(monkeypatch, tmp_path):
    monkeypatch.setenv("SIGN", "1")
    monkeypatch.chdir(tmp_path)
    __import__("time").sleep(1)
test_c = assay.matrix(MODEL, backends="reference", opt=0)
test_d = assay.matrix(MODEL, backends="command:python=mine.py")
""",
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=4)


def test_a_matrix_keeps_its_model_as_it_was(pytester):
    pytester.makepyfile(
        mine=BACKEND.format(1),
        test_later=NEGATION
        + "test_a = assay.matrix(MODEL, backends='command:python=mine.py')\n"
        + "MODEL.graph.node[0].op_type = 'Identity'",
    )
    pytester.runpytest_subprocess().assert_outcomes(failed=1)


@pytest.mark.parametrize(
    "line",
    [
        "def test_x(): assay.matrix(MODEL)",
        "test_x = [assay.matrix(MODEL)]",
        "test_x = {1: assay.matrix(MODEL)}",
        "test_x = {1: [assay.matrix(MODEL)]}",
        "@pytest.fixture\ndef cells(): return assay.matrix(MODEL)\ndef test_x(cells): pass",
        "import unittest\nclass T(unittest.TestCase): test_x = assay.matrix(MODEL)",
    ],
)
def test_a_matrix_that_would_not_run_is_refused(pytester, line):
    pytester.makepyfile(test_lost=NEGATION + line)
    end = pytester.runpytest_subprocess()
    assert end.ret != pytest.ExitCode.OK
    end.stdout.fnmatch_lines(["*assay.matrix() [ra]*"])


def test_a_matrix_without_the_plugin_is_refused(pytester, monkeypatch):
    monkeypatch.delenv("PYTEST_PLUGINS", raising=False)
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    pytester.makepyfile(test_lost=NEGATION + "test_x = assay.matrix(MODEL)\ndef test_y(): pass")
    end = pytester.runpytest_subprocess()
    assert end.ret != pytest.ExitCode.OK
    end.stdout.fnmatch_lines(["*without its plugin*"])


def test_a_skipped_matrix_does_not_run(pytester):
    pytester.makepyfile(
        test_skip=NEGATION
        + "test_a = assay.matrix(MODEL, backends='reference', opt=0)\n"
        + "@pytest.mark.skipif(True, reason='no device')\nclass TestB:\n"
        + "    test_b = assay.matrix(MODEL, backends='reference', opt=0, checkers='none such')",
    )
    end = pytester.runpytest_subprocess()
    end.assert_outcomes(passed=1, skipped=1)
    assert end.ret == pytest.ExitCode.OK


def test_marks_apply_to_the_cells_of_a_matrix(pytester):
    pytester.makeini("[pytest]\nmarkers = slow")
    pytester.makepyfile(
        mine=BACKEND.format(1),
        test_marks=NEGATION
        + """
def wrong(): return assay.matrix(MODEL, backends="command:python=mine.py")
test_a = pytest.mark.slow(pytest.mark.skipif(False, reason="a device")(wrong()))
test_b = pytest.mark.slow(pytest.mark.skipif(True, reason="no device")(wrong()))
test_c = wrong()
""",
    )
    pytester.runpytest_subprocess("-m", "slow").assert_outcomes(failed=1, skipped=1, deselected=1)


@pytest.mark.parametrize("flags", [[], ["-n", "1"]])
def test_a_backend_gets_what_a_nested_conftest_does_to_variables(pytester, monkeypatch, flags):
    monkeypatch.setenv("SAFE", "1")
    pytester.makepyfile(
        **{
            "mine": BACKEND.format("(1 if os.getenv('FUSE') and not os.getenv('SAFE') else -1)"),
            "suite/npu/conftest": "import os\nos.environ['FUSE'] = '1'\ndel os.environ['SAFE']",
            "suite/npu/test_npu": NEGATION
            + "test_x = assay.matrix(MODEL, backends='command:python=mine.py')",
        }
    )
    end = pytester.runpytest_subprocess(*flags)
    end.assert_outcomes(failed=1)
    end.stdout.fnmatch_lines(["fail: output 'y': *"])


def test_a_backend_may_be_in_the_file_of_its_matrix(pytester):
    pytester.makepyfile(
        test_own=NEGATION
        + BACKEND.format(-1)
        + "test_x = assay.matrix(MODEL, backends=f'command:python={__file__}')"
    )
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
