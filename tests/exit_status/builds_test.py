"""Results from another build are neither kept nor merged."""

import os
import shutil
import time
import unittest
from pathlib import Path

from harness import RUN, RUNFILES, ProgramTest, results, strip_to_first_release

BOTH = f"{RUN},reference"


def rebuild(path: str) -> None:
    """Changes the contents, but not the path, a version or the time of modification."""
    before = Path(path).stat()
    Path(path).write_bytes(Path(path).read_bytes() + b"\n")
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


class Builds(ProgramTest):
    def assert_noticed(self, run: str, path: str, name: str, cells: int) -> None:
        self.shell(0, f"rm -rf assay-out s0 s1; {run} && {run} --shard=0/2 --out=s0")
        self.assertIn("kept 4 results", self.shell(0, f"{run} --resume"))
        before = results()
        rebuild(path)
        self.assertIn(f"another build of {name};", self.shell(2, f"{run} --resume"))
        self.assertEqual(results(), before)
        self.shell(0, f"{run} --shard=1/2 --out=s1")
        self.assertIn(f"the build of {name} is", self.shell(2, "assay merge s0 s1 --out=merged"))
        printed = self.shell(0, f"{run} --rerun-failed")
        self.assertIn(f"running {cells} cells again", printed)
        self.assertIn(f"another build of {name}\n", printed)
        self.assertEqual(sum(result != before[cell] for cell, result in results().items()), cells)

    def test_a_plugin(self) -> None:
        self.assert_noticed(BOTH, "inexact.so", "backend inexact", 2)

    def test_a_library_that_it_is_linked_with(self) -> None:
        self.assert_noticed(BOTH, "libnegate.so", "backend inexact", 2)

    def test_a_library_that_it_opens(self) -> None:
        shutil.copyfile("libnegate.so", "driver.so")
        for variable in ("OPEN_WHEN_LOADED", "OPEN_WHEN_DESCRIBED"):
            run = f"{variable}=$PWD/driver.so {BOTH}"
            self.assert_noticed(run, "driver.so", "backend inexact", 2)

    def test_a_library_that_an_option_names(self) -> None:
        shutil.copyfile("libnegate.so", "kernels.so")
        self.assert_noticed(f"{RUN}:file=kernels.so,reference", "kernels.so", "backend inexact", 2)

    def test_the_program_and_a_checker(self) -> None:
        Path("copy/plugins").mkdir(parents=True)
        for name in ("backend_reference", "checkers", "fakers", "stubs"):
            library = f"plugins/assay_{name}.so"
            shutil.copyfile(RUNFILES / "tools/assay" / library, f"copy/{library}")
        shutil.copyfile(RUNFILES / "tools/assay/assay", "copy/assay")
        Path("copy/assay").chmod(0o755)
        self.assert_noticed(f"copy/{BOTH}", "copy/assay", "assay", 4)
        self.assert_noticed(f"copy/{BOTH}", "copy/plugins/assay_checkers.so", "checker values", 4)

    def test_a_fix_that_breaks_what_passed_is_caught(self) -> None:
        self.shell(1, f"FAULT=a {RUN} --deny-unsupported")
        rebuild("inexact.so")
        self.shell(1, f"FAULT=b {RUN} --deny-unsupported --rerun-failed")

    def test_the_same_contents_elsewhere_are_the_same(self) -> None:
        self.shell(0, "mkdir far; cp inexact.so far/other.so; cp libnegate.so far; echo > log")
        here = f"{RUN}:file=libnegate.so"
        far = "LD_LIBRARY_PATH=$PWD/far " + RUN.replace("inexact.so", "far/other.so")
        far += ":file=$PWD/far/libnegate.so"
        self.shell(0, f"{here} --shard=0/2 --out=s0 && {far} --shard=1/2 --out=s1")
        self.shell(0, "assay merge s0 s1")
        self.assertIn("kept 2 results", self.shell(0, f"{far} --resume"))
        # A backend may write to a file that is not code.
        run = f"{RUN}:file=log --out=logged"
        self.assertIn("kept 2 results", self.shell(0, f"{run}; echo x > log; {run} --resume"))

    def test_the_cache_notices_a_change_that_keeps_size_and_time(self) -> None:
        plugin = Path("inexact.so")
        contents = plugin.read_bytes() + bytes(1 << 20)
        run = f"ASSAY_CACHE=$PWD/cache {RUN} --resume"
        for last_byte, status in ((b"a", 0), (b"b", 2)):
            plugin.write_bytes(contents + last_byte)
            os.utime(plugin, (0, 0))
            time.sleep(3.1)  # A file that was only just written is never cached.
            self.shell(status, run)
            entries = "".join(entry.read_text() for entry in Path("cache/digests").iterdir())
            self.assertIn(f":{plugin.stat().st_ino}:", entries)
            self.shell(status, run)

    def test_a_run_without_builds_keeps_nothing_from_before_a_plugin_was_written(self) -> None:
        os.utime("inexact.so", (0, 0))
        os.utime("libnegate.so", (0, 0))
        self.shell(0, RUN)
        strip_to_first_release("assay-out")
        self.assertIn("kept 2 results", self.shell(0, f"{RUN} --resume"))
        os.utime("inexact.so", (time.time() + 2,) * 2)
        self.assertIn("running 2 cells again", self.shell(0, f"{RUN} --resume"))


if __name__ == "__main__":
    unittest.main()
