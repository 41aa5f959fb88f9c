"""The checks on the docs notice what is wrong with a page, and let a right one be."""

import unittest
from pathlib import Path

import commands
import pages
from references import Checkout

CLI = "`ASSAY_SEED`\n### `assay run`\n| `--jobs=N` | cores |\n| `--fail-fast` | stops |\n"


def block(language: str, text: str, marker: str = "") -> str:
    return (f"<!-- {marker} -->\n" if marker else "") + f"```{language}\n{text}\n```\n"


def failures(text: str, slow: bool = False) -> str:
    return "\n".join(commands.run(pages.parse(Path("page.md"), text), Path.cwd(), slow)[1])


def dangling(text: str, source: str = 'getenv("ASSAY_SEED");\n  int a;\n  int b;') -> str:
    files = {
        "README.md": "[cli](docs/cli.md)\n" + text,
        "docs/cli.md": CLI,
        "tools/BUILD": 'name = "lint"',
        "tools/lint.cc": source,
    }
    return "\n".join(Checkout(files).problems())


class Commands(unittest.TestCase):
    def test_right_pages(self) -> None:
        for text in [
            block("sh", "export A=1\ntest $A \\\n  = 1\nfalse  # exits with 1"),
            block("console", "$ printf 'a b\\nc\\nd\\nin 3.5 s'\na ...\n...\nin 12 ms"),
            block("text", "it's", "file: a/b") + block("console", "$ cat a/b\nit's"),
            block("sh", "test -e made", "setup: touch made"),
            block("sh", "false", "slow") + block("sh", "false", "not run: why"),
            block("toml", "format_version = 1"),
        ]:
            self.assertEqual(failures(text), "")

    def test_wrong_pages(self) -> None:
        for text, problem in [
            (block("sh", "true\nfalse | cat"), "page.md:3: false | cat\nexits with 1, not 0"),
            (block("sh", "true  # exits with 1"), "exits with 0, not 1"),
            (block("sh", "exit"), "ends the shell"),
            (block("sh", "false", "slow"), "exits with 1"),
            (block("console", "$ echo 2 nodes\n3 nodes"), "prints something else"),
            (block("console", "$ echo a; echo b\na..."), "prints something else"),
            (block("console", "$ echo a"), "prints something else"),
            (block("toml", "format_version = 1\ncasse = []"), "casse"),
            (block("toml", "format_version = 1\n[[rule]]\ncasse = []"), "casse"),
        ]:
            self.assertIn(problem, failures(text, slow=True))


class References(unittest.TestCase):
    def test_right_pages(self) -> None:
        for text in [
            "[a](docs/cli.md#assay-run) `tools/lint.cc` `//tools:lint` `--jobs=1` `--test_env`",
            block("sh", "assay run --jobs=1 '--x' | tail --lines=1\ntools/bazel test //..."),
            block("sh", "sbatch", "not run: needs Slurm; covered by //tools:lint"),
            block("cpp", "int a;\nint b;") + block("cpp", "int a;\n...\nint b;"),
        ]:
            self.assertEqual(dangling(text), "")

    def test_wrong_pages(self) -> None:
        excuse = "not run: why; covered by tools/BUILD"
        for text, problem in [
            ("[a](docs/gone.md)", "README.md:2: there is no docs/gone.md"),
            ("[a](docs/cli.md#gone)", "has no #gone"),
            ("`tools/gone.cc`", "there is no tools/gone.cc"),
            ("`--gone`", "there is no flag --gone"),
            ("`--fail_fast`", "there is no flag --fail_fast"),
            ("`assay walk`", "there is no command walk"),
            (block("sh", "assay run \\\n --gone", excuse), "assay run has no flag --gone"),
            (block("sh", "tools/bazel test //tools:gone", excuse), "no target //tools:gone"),
            (block("starlark", 'deps = ["@assay//gone"]', excuse), "no target @assay//gone"),
            (block("sh", "sbatch", "not run: why"), "covered by CHECK"),
            (block("sh", "sbatch", "not run: why; covered by gone.sh"), "there is no gone.sh"),
            (block("sh", "true", "skip"), "a marker is one of"),
            (block("", "true"), "a block's language is one of"),
            (block("console", "true"), "has no command"),
            (block("cpp", "int b;\nint a;"), "no file has this sample"),
        ]:
            self.assertIn(problem, dangling(text))

    def test_variables(self) -> None:
        problems = dangling("", 'getenv("ASSAY_NEW");')
        self.assertIn("lacks the variable ASSAY_NEW", problems)
        self.assertIn("nothing reads ASSAY_SEED", problems)


if __name__ == "__main__":
    unittest.main()
