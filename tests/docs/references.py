"""Checks that what the docs refer to is in the checkout: files, anchors, labels, flags, samples.

Flags are looked up in docs/cli.md, which cli_page.py holds to the program.
"""

import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import pages
from pages import Block, Page

# Where :commands_test finds its pages.
RUN_PAGES = r"[^/]*|docs/.*|examples/findings/.*"
# What Assay writes, or once wrote.
NOT_PAGES = r"/templates/|^tests/formats/\d"
FLAG = r"(?<![^\s\[])--[a-z][\w-]*"
LABEL = r"(?<![^\s\"'=(])(?:@assay)?//([\w./-]*)(?::([\w.+-]+))?"
VARIABLE = r"ASSAY_[A-Z_]+"


def squeezed(text: str) -> str:
    return " ".join(text.replace("@assay//", "//").split())


class Checkout:
    def __init__(self, files: dict[str, str]) -> None:
        """Takes the text of each file, by its path."""
        self.files = files
        self.paths = {str(part) for name in files for part in [Path(name), *Path(name).parents]}
        self.pages = {
            name: pages.parse(Path(name), text)
            for name, text in files.items()
            if name.endswith(".md") and not re.search(NOT_PAGES, name)
        }
        self.sources = {
            name: squeezed(text)
            for name, text in files.items()
            if name not in self.pages and not name.startswith("tests/docs/")
        }
        sections = re.findall(
            r"^### `assay (\w+)`(.*?)(?=^#|\Z)", self.pages["docs/cli.md"].prose, re.M | re.S
        )
        self.flags = {
            command: {"--help", *re.findall(r"(?:^\||:|,)\s`(--[\w-]+)", text, re.MULTILINE)}
            for command, text in sections
        }

    def problems(self) -> Iterator[str]:
        for name, page in self.pages.items():
            for line, problem in self.in_page(page):
                yield f"{name}:{line}: {problem}"
            if name.startswith("docs/") and f"({name})" not in self.files["README.md"]:
                yield f"README.md does not lead to {name}"
        yield from self.in_variables()

    def in_page(self, page: Page) -> Iterator[tuple[int, str]]:
        for match in re.finditer(r"\]\(([^)\s]+)\)", page.prose):
            yield from ((page.line_of(match), text) for text in self.in_link(page, match[1]))
        for match in re.finditer(r"(`+)(.+?)\1", page.prose, re.DOTALL):
            yield from ((page.line_of(match), text) for text in self.in_span(squeezed(match[2])))
        for block in page.blocks:
            yield from ((block.line, text) for text in self.in_block(page, block))

    def in_link(self, page: Page, link: str) -> Iterator[str]:
        if re.match(r"\w+:", link):
            return
        file, _, anchor = link.partition("#")
        target = os.path.normpath(page.path.parent / file if file else page.path)
        if target not in self.paths:
            yield f"there is no {target}"
        elif anchor and not (target in self.pages and anchor in self.pages[target].anchors()):
            yield f"{target} has no #{anchor}"

    def in_span(self, code: str) -> Iterator[str]:
        yield from self.in_command(code)
        path = re.match(r"(\.ci|backends|docs|examples|platform|tests|tools)/[\w./-]*(?= |$)", code)
        if path and os.path.normpath(path[0]) not in self.paths:
            yield f"there is no {path[0]}"
        if flag := re.match(FLAG, code):
            ours = set().union(*self.flags.values(), {"--version"})
            # Bazel and GoogleTest spell theirs with underscores. Any other is used somewhere.
            if flag[0].startswith("--assay-"):  # A test program hands these on to `assay run`.
                known = flag[0] == "--assay-" or flag[0].replace("assay-", "") in self.flags["run"]
            elif "_" in flag[0]:
                known = flag[0].replace("_", "-") not in ours
            else:
                used = re.compile(re.escape(flag[0]) + r"(?![\w-])")
                known = flag[0] in ours or any(map(used.search, self.sources.values()))
            if not known:
                yield f"there is no flag {flag[0]}"

    def in_command(self, text: str) -> Iterator[str]:
        # Plain `bazel` is for a user's own workspace.
        if not text.startswith("bazel "):
            yield from self.in_labels(text)
        unquoted = re.sub(r"'[^']*'|\"[^\"]*\"| #.*", "", text)
        call = r"(?:^|[\s/(])(?:assay|tools/assay --) ([a-z]+)\b([^|;&]*)"
        for command, rest in re.findall(call, unquoted):
            if command not in self.flags and command != "help":
                yield f"there is no command {command}"
                continue
            for flag in re.findall(FLAG, rest):
                if flag not in self.flags.get(command, ()):
                    yield f"assay {command} has no flag {flag}"

    def in_labels(self, text: str) -> Iterator[str]:
        for label in re.finditer(LABEL, text):
            package = label[1].rstrip(".").rstrip("/")
            name = label[2] or Path(package).name
            build = self.files.get(str(Path(package, "BUILD")), "")
            if label[1].endswith("...") or name == "all":
                known = os.path.normpath(package) in self.paths
            else:
                known = f'"{name}"' in build or (bool(build) and f"{package}/{name}" in self.files)
            if name and not known:
                yield f"there is no target {label[0]}"

    def in_block(self, page: Page, block: Block) -> Iterator[str]:
        if block.language not in pages.LANGUAGES:
            yield f"a block's language is one of {', '.join(pages.LANGUAGES)}"
        for marker, _ in block.markers:
            if marker not in pages.MARKERS:
                yield f"a marker is one of {', '.join(pages.MARKERS)}"
        for command in block.commands():
            yield from self.in_command(command.text.replace("\\\n", " "))
        if block.language == "starlark":
            yield from self.in_labels(" ".join(re.findall(r"@assay//\S*", " ".join(block.lines))))
        for excuse in block.marked("not run"):
            checks = excuse.partition("; covered by ")[2]
            if not checks:
                yield "say 'not run: WHY; covered by CHECK'"
            for check in re.split(", | and ", checks) if checks else []:
                if check.startswith("//"):
                    yield from self.in_labels(check)
                elif check not in self.paths:
                    yield f"there is no {check}"
        if block.marked("not run"):
            return
        if block.language in pages.SHELLS and not block.commands():
            yield "the block has no command"
        if block.language in (*pages.SHELLS, "toml") and not re.fullmatch(
            RUN_PAGES, str(page.path)
        ):
            yield "//tests/docs:commands_test does not have this page"
        if block.language in pages.SOURCES and not block.marked("file"):
            parts = re.split(r"\n\s*(?:\.\.\.)?\s*\n", "\n".join(["", *block.lines, ""]))
            wanted = [squeezed(part) for part in parts]
            if not any(all(part in text for part in wanted) for text in self.sources.values()):
                yield "no file has this sample"

    def in_variables(self) -> Iterator[str]:
        listed = set(re.findall(VARIABLE, self.pages["docs/cli.md"].prose))
        read = {
            variable
            for name, text in self.sources.items()
            if not re.search(r"^tests/|_test\.|BUILD", name)
            and re.search(r"getenv|os\.environ|Environment\(|\$\{", text)
            for variable in re.findall(rf'(?:"|\$\{{)({VARIABLE})(?:"|:-)', text)
        }
        yield from (f"docs/cli.md lacks the variable {name}" for name in sorted(read - listed))
        for name in sorted(listed):
            if not any(name in text for text in self.sources.values()):
                yield f"docs/cli.md: nothing reads {name}"


def main() -> int:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, text=True).split("\0")
    files = {
        name: Path(name).read_text(encoding="utf-8", errors="replace")
        for name in names
        if Path(name).is_file()
    }
    problems = list(Checkout(files).problems())
    for problem in problems:
        print(problem)
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
