"""Cells and backends without a verdict do not leave a run green."""

import unittest
from pathlib import Path

from harness import (
    RUN,
    RUNFILES,
    ProgramTest,
    add_case,
    results,
    strip_to_first_release,
    write_rule,
)

# The oracle lacks this operator.
UNJUDGEABLE = "y = my.Magic(x) z = Neg(x)"


class BackendWithoutVerdict(ProgramTest):
    def test_it_is_named_and_the_run_exits_with_2(self) -> None:
        printed = self.judged(2, f"FAULT=refuse {RUN},reference")
        self.assertIn("backend inexact (2 unsupported; the first says: no driver)", printed)

    def test_each_set_of_options_is_a_backend(self) -> None:
        printed = self.judged(2, f"{RUN},inexact:fault=refuse")
        self.assertIn("backend inexact:fault=refuse (2 unsupported", printed)
        self.judged(0, f"{RUN},inexact:fault=a")

    def test_neither_a_flag_nor_a_rule_excuses_it(self) -> None:
        write_rule('status = "unsupported"\nstrict = false\nreason = "r"', cells="*")
        self.judged(2, f"FAULT=refuse {RUN},reference --allow-inconclusive --expect=known.toml")

    def test_a_bug_elsewhere_keeps_its_status(self) -> None:
        printed = self.judged(1, f"{RUN}:fault=shape,inexact:fault=refuse")
        self.assertIn("backend inexact:fault=refuse", printed)

    def test_a_backend_that_a_suite_excludes_is_not_missed(self) -> None:
        Path("s.toml").write_text(
            'format_version = 1\n[[exclude]]\naxes.backend = "inexact"\nreason = "r"'
        )
        self.judged(0, f"{RUN},reference s.toml")

    def test_the_merge_decides_for_shards(self) -> None:
        for fault, status in (("a", 0), ("refuse", 2)):
            for i in (0, 1):
                self.shell(0, f"FAULT={fault} {RUN} --shard={i}/2 --out=s{i}")
            self.judged(status, "assay merge s0 s1")

    def test_a_bazel_shard_decides_for_itself(self) -> None:
        bazel = "env -u XML_OUTPUT_FILE -u TEST_PREMATURE_EXIT_FILE -u TESTBRIDGE_TEST_ONLY"
        shard = f"{bazel} TEST_SHARD_INDEX=0 TEST_TOTAL_SHARDS=2"
        self.judged(2, f"FAULT=refuse {shard} {RUN},reference --bazel-test --out=assay-out")

    def test_rerun_failed_asks_it_again(self) -> None:
        self.judged(2, f"FAULT=refuse {RUN},reference")
        self.assertIn("kept 2 results", self.judged(0, f"{RUN},reference --rerun-failed"))

    def test_an_axis_that_tested_nothing_shows_in_the_reports_and_the_merge(self) -> None:
        self.judged(2, f"{RUN} --axes=dim.n=1,2")
        for i in (0, 1):
            self.shell(0, f"{RUN} --axes=dim.n=1,2 --shard={i}/2 --out=s{i}")
        self.assertIn("dim.n tested nothing", self.judged(2, "assay merge s0 s1"))


class Inconclusive(ProgramTest):
    def setUp(self) -> None:
        super().setUp()
        add_case("c", UNJUDGEABLE)

    def test_it_fails_the_run_unless_allowed(self) -> None:
        self.assertIn("fails for 1 inconclusive cell", self.judged(1, RUN))
        self.assertEqual(results()["c__inexact_O0"]["status"], "inconclusive")
        self.judged(1, f"{RUN} --resume")
        self.judged(0, f"{RUN} --resume --allow-inconclusive")
        Path("s.toml").write_text("format_version = 1\nallow_inconclusive = true")
        self.judged(0, f"{RUN} s.toml")
        self.judged(1, f"{RUN} s.toml --allow-inconclusive=false")

    def test_a_random_case_is_exempt_also_once_it_is_stored(self) -> None:
        add_case("c", "y = RandomUniformLike(x) z = Neg(x)")
        self.assertIn("2 passed, 0 failed, 1 inconclusive", self.judged(0, RUN))
        self.assertIn("kept 3 results", self.judged(0, f"{RUN} --rerun-failed"))
        self.judged(0, f"{RUN} --resume && mv assay-out whole && assay merge whole")
        self.assertNotIn("[[rule]]", self.shell(0, "assay expect whole"))

    def test_a_rule_expects_it_until_it_passes(self) -> None:
        self.shell(0, f"{RUN}; assay expect assay-out > known.toml")
        self.judged(0, f"{RUN} --expect=known.toml")
        self.assertEqual(self.shell(0, "assay expect assay-out"), Path("known.toml").read_text())
        add_case("c")
        self.judged(1, f"{RUN} --expect=known.toml")
        self.assertEqual(results()["c__inexact_O0"]["status"], "xpass")

    def test_fail_fast_stops_at_it_and_rerun_failed_runs_it(self) -> None:
        add_case("c", UNJUDGEABLE + " " * 1000)  # The largest case runs first.
        self.assertIn("2 not run", self.judged(1, f"{RUN} --fail-fast"))
        self.judged(1, f"{RUN} --resume")
        self.assertIn("kept 2 results", self.judged(1, f"{RUN} --rerun-failed"))

    def test_a_merge_has_the_flag_of_its_shards_or_its_own(self) -> None:
        for i in (0, 1):
            self.shell(0, f"{RUN} --shard={i}/2 --out=s{i} --allow-inconclusive")
        self.judged(0, "assay merge s0 s1")
        self.judged(1, "assay merge s0 s1 --allow-inconclusive=false")
        self.shell(0, f"{RUN} --shard=0/2 --out=s0 --resume; true")
        self.assertIn("allow-inconclusive is", self.shell(2, "assay merge s0 s1"))
        self.judged(0, "assay merge s0 s1 --allow-inconclusive")

    def test_a_run_of_the_first_release_keeps_its_meaning(self) -> None:
        self.shell(1, f"{RUN} --out=old")
        strip_to_first_release("old")
        self.judged(0, "assay merge old")
        self.shell(0, f"{RUN}; assay diff old assay-out --noise=1000")

    def test_submit(self) -> None:
        Path("mock").mkdir()
        Path("mock/plan").write_text("run\n")
        for name in ("sbatch", "squeue", "scancel"):
            Path("mock", name).symlink_to(RUNFILES / "tests/slurm/mock_slurm.sh")
        submit = "MOCK=$PWD/mock PATH=$PWD/mock:$PATH " + RUN.replace(" run ", " submit ")
        submit += " --shards=2 --poll=0.01"
        self.judged(1, submit)
        self.judged(0, f"{submit} --allow-inconclusive")
        self.judged(1, f"FAULT=a {submit} --allow-inconclusive --deny-unsupported")
        self.judged(2, f"FAULT=refuse {submit}")


class Unsupported(ProgramTest):
    def test_it_fails_the_run_if_denied_and_not_expected(self) -> None:
        self.judged(0, f"FAULT=a {RUN}")
        self.assertNotIn("[[rule]]", self.shell(0, "assay expect assay-out"))
        rules = self.shell(0, "assay expect assay-out --deny-unsupported")
        self.judged(1, f"FAULT=a {RUN} --deny-unsupported")
        self.assertEqual(self.shell(0, "assay expect assay-out | tee known.toml"), rules)
        Path("s.toml").write_text(
            'format_version = 1\ndeny_unsupported = true\nexpect = "known.toml"'
        )
        self.judged(0, f"FAULT=a {RUN} s.toml")
        add_case("c")
        self.judged(1, f"FAULT=c {RUN} s.toml --filter=-a__*")


class Diff(ProgramTest):
    def test_a_lost_verdict_is_a_regression(self) -> None:
        self.shell(0, f"{RUN} --out=passes")
        self.shell(1, f"FAULT=shape {RUN} --out=fails")
        add_case("a", UNJUDGEABLE)
        Path("s.toml").write_text('format_version = 1\n[[exclude]]\ncells = "a__*"\nreason = "r"')
        for status, line in (
            ("inconclusive", f"{RUN} --allow-inconclusive"),
            ("skipped", f"{RUN} s.toml"),
            ("unsupported", f"FAULT=a {RUN}"),
        ):
            self.shell(0, line)
            for old, before in (("passes", "pass"), ("fails", "fail")):
                printed = self.shell(1, f"assay diff {old} assay-out --noise=1000")
                self.assertIn(f"a__inexact_O0  {before} -> {status}", printed)
                self.assertIn("1 regression;", printed)
            self.shell(0, "assay diff assay-out passes --noise=1000")


if __name__ == "__main__":
    unittest.main()
