"""A known failure that gets much worse is a new one."""

import unittest
from pathlib import Path

from harness import RUN, ProgramTest, results, strip_to_first_release, write_rule

# Ten elements of the first output are off by 1e-4.
KNOWN = "0 10 1e-4"
# Each with the words that tell why the rule does not cover it.
WORSE = {
    "0 1000 nan": "has NaN or infinity in 1000 elements (max_non_finite = 0)",
    "0 10 1e-4 0 1 inf": "max_non_finite = 0",
    "0 10 0.1": "max_error",
    "0 1000 1e-4": "has 1000 wrong elements (max_wrong_elements = 44)",
    "0 10 1e-4 1 1 1e-4": "output 'z' is wrong too",
    "1 10 1e-4": "output 'z' is wrong too",
    "shape": "wrong_shape = false",
}


class Limits(ProgramTest):
    def run_with(self, status: int, fault: str, flags: str = "--expect=known.toml") -> str:
        return self.judged(status, f"FAULT='{fault}' {RUN} --filter='a__*' {flags}")

    def expect(self, fault: str, flags: str = "") -> None:
        self.run_with(1, fault, flags)
        self.shell(0, "assay expect assay-out > known.toml")

    def test_the_deviation_is_stored(self) -> None:
        self.run_with(1, "0 10 0.5 1 3 nan", "")
        y, z = results()["a__inexact_O0"]["deviation"]
        keys = ("output", "elements", "wrong_elements", "non_finite", "wrong_shape", "constant")
        self.assertEqual([y[key] for key in keys], ["y", 1000, 10, 0, False, False])
        self.assertEqual([z[key] for key in keys], ["z", 1000, 3, 3, False, False])
        self.assertGreater(y["error"], 0.1)
        self.assertEqual((z["error"], z["mean_error"]), (0, 0.003))

    def test_a_written_rule_covers_its_failure_and_nothing_much_worse(self) -> None:
        # The second checker is stricter than the tolerance that the platform knows of.
        for flags in ("", "--checkers=values:rtol=0:atol=1e-6"):
            self.expect(KNOWN, flags)
            flags += " --expect=known.toml"
            for fault in (KNOWN, "0 20 3e-4", "0 1 1e-4"):
                self.run_with(0, fault, flags)
            self.run_with(0, KNOWN, flags + " --seed=5")
            for fault, why in WORSE.items():
                self.assertIn(why, self.run_with(1, fault, flags))
                self.assertEqual(results()["a__inexact_O0"]["status"], "fail")

    def test_a_rule_for_nan_or_a_shape_covers_that(self) -> None:
        self.expect("0 2 nan")
        self.run_with(0, "0 3 nan")
        self.run_with(1, "0 1000 nan")
        self.expect("shape")
        self.run_with(0, "shape")
        self.run_with(1, "0 1000 nan")

    def test_this_runs_numbers_are_shown(self) -> None:
        self.expect(KNOWN)
        self.assertIn("20 of 1000 elements are wrong", self.run_with(0, "0 20 1e-4"))
        write_rule('status = "fail"\nreason = "bug 7"')
        self.assertIn("bug 7 (this run: output 'y': 20 of 1000", self.run_with(0, "0 20 1e-4"))

    def test_a_reason_that_quotes_the_failure_gives_the_limits(self) -> None:
        self.run_with(1, KNOWN, "")
        strip_to_first_release("assay-out")
        self.assertIn("10 of 1000", self.shell(0, "assay expect assay-out | tee known.toml"))
        printed = self.run_with(0, "0 20 3e-4")
        for text in (printed, Path("assay-out/junit.xml").read_text()):
            self.assertIn("20 of 1000", text)
            self.assertNotIn("10 of 1000", text)
        for fault in ("0 1000 nan", "0 10 0.1", "0 1000 1e-4", "1 10 1e-4", "shape"):
            self.assertIn("worse than the known failure", self.run_with(1, fault))

    def test_a_rule_without_limits_covers_nan_and_shapes_only_if_it_says_so(self) -> None:
        faults = ("0 1000 5", "0 1000 nan", "shape")
        for lines, statuses in (
            ('reason = "bug 7, in the inference engine"', (0, 1, 1)),
            ('reason = "Softmax gives NaNs"', (0, 0, 1)),
            ('reason = "it adds a dimension"', (0, 1, 0)),
            ('reason = "r"\nmax_non_finite = inf\nwrong_shape = true', (0, 0, 0)),
        ):
            write_rule(f'status = "fail"\n{lines}')
            for fault, status in zip(faults, statuses, strict=True):
                self.run_with(status, fault)

    def test_changed_limits_are_changed_rules(self) -> None:
        write_rule('status = "fail"\nreason = "r"\nmax_error = 1')
        self.run_with(0, KNOWN)
        write_rule('status = "fail"\nreason = "r"\nmax_error = 1e-9')
        line = f"{RUN} --filter='a__*' --expect=known.toml"
        self.assertIn("expect is", self.shell(2, f"{line} --resume"))
        write_rule('status = "fail"\nreason = "r"\nmax_error = "small"')
        self.assertIn("known.toml:6: max_error must be a number", self.shell(2, line))


if __name__ == "__main__":
    unittest.main()
