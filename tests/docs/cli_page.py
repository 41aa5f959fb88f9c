"""Holds the end of docs/cli.md to the program's help. Under `bazel run`, it writes it instead."""

import difflib
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

PAGE = Path("docs/cli.md")
START = "## Commands\n"


def help_of(*command: str) -> str:
    return subprocess.check_output(["tools/assay/assay", *command, "--help"], text=True)


def entries(section: str) -> list[tuple[str, str]]:
    """The terms of a list in two columns, each with its text."""
    found = re.findall(r"^  (\S+)(.*(?:\n {3,}.*)*)", section, re.MULTILINE)
    return [(term, " ".join(text.split())) for term, text in found]


def cell(text: str) -> str:
    """Makes code of each word that Markdown would take for something else."""

    def protect(match: re.Match[str]) -> str:
        word = match[0].rstrip(".,;:")
        odd = not word.startswith("`") and re.search(r"--|[*<=\\]", word)
        return f"`{word}`{match[0][len(word) :]}" if odd else match[0]

    return re.sub(r"`[^`]*`|'[^' ]*--[^']*'|\S+", protect, text).replace("|", r"\|")


def section(name: str, owners: dict[tuple[str, str], str]) -> str:
    about, _, flags = help_of(name).partition("\nflags:\n")
    text = f"### `assay {name}`\n\n```text\n{about.strip()}\n```\n"
    rows = ""
    shared: dict[str, list[str]] = {}
    for flag in entries(flags):
        owner = owners.setdefault(flag, name)
        if owner == name:
            rows += f"| `{flag[0].replace('|', chr(92) + '|')}` | {cell(flag[1])} |\n"
        else:
            shared.setdefault(owner, []).append(f"`{flag[0].partition('=')[0]}`")
    if rows:
        text += "\n| flag | meaning |\n|---|---|\n" + rows
    for owner, names in shared.items():
        line = f"As for [`{owner}`](#assay-{owner}): {', '.join(names)}."
        text += "\n" + textwrap.fill(line, 100, break_on_hyphens=False) + "\n"
    return text


def reference() -> str:
    commands = entries(help_of().partition("commands:\n")[2])
    table = "\n| command | what it does |\n|---|---|\n" + "".join(
        f"| [`{name}`](#assay-{name}) | {cell(summary)} |\n" for name, summary in commands
    )
    owners: dict[tuple[str, str], str] = {}
    return "\n".join([START + table] + [section(name, owners) for name, _ in commands])


def main() -> int:
    checkout = os.environ.get("BUILD_WORKSPACE_DIRECTORY")
    page = Path(checkout or ".", PAGE)
    old = page.read_text(encoding="utf-8")
    new = old.partition(START)[0] + reference()
    if checkout:
        page.write_text(new, encoding="utf-8")
    elif old != new:
        print("".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True))))
        print(f"{PAGE} is behind the help. To write it: tools/bazel run //tests/docs:cli_page_test")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
