"""Rules and `assay diff` tell the same bug from a much worse one, and agree with each other."""

import sys
import unittest
from pathlib import Path

from harness import ProgramTest, results, strip_to_first_release

# The variable OUTPUTS is an expression for the outputs, in terms of the right one, `y`.
BACKEND = """
import os, signal, tempfile
import numpy as np

def spike(y, count=1):
    return y + (np.arange(y.size) < count).astype(y.dtype)

def tail(y, count):
    return y * (np.arange(y.size) < y.size - count)

def fail(text):
    raise ValueError(text.format(pid=os.getpid(), path=tempfile.mktemp()))

def check(rank):
    assert rank != 1
    assert rank != 2

def die(number, text=""):
    os.write(2, text.encode())
    signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)

class Session:
    def __init__(self, model):
        self.model = model

    def run(self, inputs):
        y = -inputs[0]
        if "right" in os.environ["OUTPUTS"]:
            from onnx.reference import ReferenceEvaluator
            right = ReferenceEvaluator(self.model).run(None, {"x": inputs[0]})[0]
        return list(eval(os.environ["OUTPUTS"]))

def prepare(model, device):
    return Session(model)
"""


class Worsening(ProgramTest):
    def run_with(self, status: int, outputs: str, flags: str = "") -> str:
        Path("backend.py").write_text(BACKEND)
        Path("outputs.txt").write_text(outputs)
        return self.shell(
            status,
            f"OUTPUTS=$(<outputs.txt) ASSAY_PYTHON={sys.executable} assay run cases/a.onnxtxt "
            f"--jobs=1 --backends=command:python=backend.py {flags}",
        )

    def expect(self, outputs: str) -> str:
        """Returns the rules, having checked that they cover the same bug at another seed."""
        self.run_with(1, outputs, "--out=old")
        rules = self.shell(0, "assay expect old | tee known.toml")
        self.run_with(0, outputs, "--expect=known.toml --seed=7")
        self.shell(0, "assay diff old assay-out --noise=100")
        return rules

    def assert_worse(self, outputs: str, why: str) -> None:
        self.assertIn(why, self.run_with(1, outputs, "--expect=known.toml"))
        printed = self.shell(1, "assay diff old assay-out")
        self.assertIn("much worse: 1", printed)
        self.assertIn(why, printed)

    def set_model(self, shape: str, body: str) -> None:
        Path("cases/a.onnxtxt").write_text(
            f'<ir_version: 10, opset_import: ["": 21]> '
            f"a (float{shape} x) => (float{shape} z) {body}"
        )

    def test_each_output_has_its_own_limits(self) -> None:
        self.expect("spike(y, 10), y * 1.001")
        self.assert_worse("spike(y, 10), y * 0", "output 'z' has one value")
        self.assert_worse("spike(y, 10), y * 1.1", "output 'z' has an error of 0.1")

    def test_an_outlier_does_not_hide_the_other_elements(self) -> None:
        self.expect("spike(y * 1.001), y")
        self.run_with(0, "spike(y * 1.003, 3), y", "--expect=known.toml")
        self.assert_worse("y * 0, y", "constant = false")
        self.assert_worse("tail(y, 100), y", "max_mean_error")

    def test_the_headroom_ends_before_a_useless_answer(self) -> None:
        self.assertIn("max_error = 0.56", self.expect("y * 1.12, y"))
        self.run_with(0, "y * 1.3, y", "--expect=known.toml")
        self.assert_worse("tail(y, 999), y", "max_error")
        self.expect("y * 1.4, y")
        self.assert_worse("y[::-1], y", "max_mean_error")
        self.expect("-y, y")
        self.assert_worse("y * 0, y", "constant = false")

    def test_one_zeroed_element_is_the_same_bug_at_other_seeds(self) -> None:
        self.expect("y * np.where(np.arange(y.size) == abs(abs(y) - 0.2).argmin(), 0, y**0), y")
        for seed in (2, 3, 5):
            self.run_with(0, "tail(y, 1), y", f"--expect=known.toml --seed={seed}")
        self.assert_worse("tail(y, 100), y", "max_wrong_elements")

    def test_values_in_a_narrow_range_must_keep_their_order(self) -> None:
        self.set_model("[1000]", "<float c = {100}> { z = Sub(c, x) }")
        self.expect("[spike(y + 100.1)]")
        self.assert_worse("[y[::-1] + 100]", "max_mean_error")

    def test_values_are_measured_despite_a_wrong_shape_or_type(self) -> None:
        self.expect("y[None], y.astype('d')")
        self.assert_worse("y[None] * np.nan, y.astype('d')", "NaN or infinity in 1000")
        self.assert_worse("y[None], y.astype('d') * 2", "output 'z' has an error of 1 ")
        self.assert_worse("y[:10], y.astype('d')", "output 'y' has 990 wrong elements")
        self.expect("y[:10], y")
        self.assert_worse("y[:10] * np.nan, y", "NaN or infinity in 10")

    def test_a_mask_does_not_hide_the_other_elements(self) -> None:
        for mask in ("-3.4e38", "-1e9"):
            self.set_model(
                "[500,2]",
                f"<float[2] m = {{0, {mask}}}> {{ z = Add(x, m) }}",
            )
            self.expect("[right + np.float32(1e-4)]")
            self.assert_worse("[np.where(right > -1e8, 0 * right, right)]", "max_error")

    def test_a_tail_of_tiny_values_does_not_widen_the_limits(self) -> None:
        self.set_model("[4,1000]", "<float c = {20}> { s = Mul(x, c) z = Softmax(s) }")
        self.expect("[right + np.float32(1e-4)]")
        self.assert_worse("[-right]", "max_error")
        self.assert_worse("[right * (right < right.max(1, keepdims=True))]", "max_error")

    def test_a_rule_for_a_scalar_does_not_cover_zero(self) -> None:
        self.set_model("", "{ z = Neg(x) }")
        self.assertIn("max_error = 0.7", self.expect("[np.array(y * np.float32(1.4))]"))
        self.assert_worse("[np.array(y * np.float32(0))]", "max_error")

    def test_a_rule_for_missing_elements_limits_the_others(self) -> None:
        self.set_model("[4,64]", "{ z = Neg(x) }")
        self.expect("[y[:, :63]]")
        self.assert_worse("[y * 1e30]", "max_error")
        self.assert_worse("[-y[:, :63]]", "max_error")
        self.assert_worse("[y[:, :8]]", "max_wrong_elements")
        self.expect("[y[:, 1:]]")
        self.assert_worse("[y[:0]]", "constant = false")

    def test_a_rule_for_a_crash_or_an_error_holds_to_its_cause(self) -> None:
        for known, others in (
            ("die(11)", ["die(6)"]),
            ("check(1)", ["check(2)"]),
            ("{}['axis']", ["{}['weights']"]),
            ("os._exit(3)", ["os._exit(4)"]),
            ("die(6, 'Assertion rank failed')", ["die(6, 'Assertion tile failed')"]),
            ("fail('job {pid} has no tile in {path} for \\'n {pid}\\'')", ["fail('job 1 hung')"]),
        ):
            self.expect(known)
            for other in others:
                printed = self.run_with(1, other, "--expect=known.toml")
                self.assertIn("not the known failure", printed)
                self.assertIn("no longer fires", printed)

    def test_diff_counts_a_crash_after_wrong_values(self) -> None:
        self.run_with(1, "y * 1.001, y", "--out=old")
        self.run_with(1, "die(11)")
        self.assertIn("fail -> crash", self.shell(1, "assay diff old assay-out"))
        self.shell(0, "assay diff assay-out old --noise=100")

    def test_a_run_of_the_first_release_is_compared_by_its_message(self) -> None:
        self.run_with(1, "y * 1.12, y", "--out=old")
        strip_to_first_release("old")
        self.assertNotIn("deviation", results("old")["a__command_O0"])
        self.shell(0, "assay expect old > known.toml")
        self.run_with(0, "y * 1.2, y", "--expect=known.toml")
        self.shell(0, "assay diff old assay-out --noise=100")
        self.assert_worse("y * 0, y", "is all zeros")
        self.assert_worse("tail(y, 999), y", "is off by")
        self.assert_worse("y * np.nan, y", "NaN or infinity")


if __name__ == "__main__":
    unittest.main()
