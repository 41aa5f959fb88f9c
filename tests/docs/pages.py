"""A Markdown page as its prose and its fenced blocks. CONTRIBUTING.md has the conventions."""

import re
from dataclasses import dataclass, field
from pathlib import Path

SHELLS = ("sh", "console")
SOURCES = ("c", "cmake", "cpp", "python", "starlark")
LANGUAGES = (*SHELLS, *SOURCES, "json", "text", "toml")
MARKERS = ("file", "not run", "setup", "slow")


@dataclass
class Command:
    line: int
    text: str
    # None if the page does not show it.
    output: list[str] | None = None

    @property
    def status(self) -> int:
        stated = re.search(r"#.*\bexits with (\d+)", self.text)
        return int(stated[1]) if stated else 0


@dataclass
class Block:
    line: int
    language: str
    markers: list[tuple[str, str]]
    lines: list[str] = field(default_factory=list)

    def marked(self, name: str) -> list[str]:
        return [text for marker, text in self.markers if marker == name]

    def commands(self) -> list[Command]:
        commands: list[Command] = []
        for number, line in enumerate(self.lines if self.language in SHELLS else [], self.line + 1):
            if commands and commands[-1].text.endswith("\\"):
                commands[-1].text += "\n" + line
            elif self.language == "sh":
                if line.strip() and not line.startswith("#"):
                    commands.append(Command(number, line))
            elif line.startswith("$ "):
                commands.append(Command(number, line[2:], []))
            elif commands and commands[-1].output is not None:
                commands[-1].output.append(line)
        return commands


@dataclass
class Page:
    path: Path
    # Has an empty line for each line of a block or a marker.
    prose: str
    blocks: list[Block]

    def line_of(self, match: re.Match[str]) -> int:
        return self.prose.count("\n", 0, match.start()) + 1

    def anchors(self) -> set[str]:
        """As GitHub makes them."""
        anchors: set[str] = set()
        for title in re.findall(r"^#+ (.*)", self.prose, re.MULTILINE):
            anchor = name = re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-")
            repeats = 0
            while anchor in anchors:
                repeats += 1
                anchor = f"{name}-{repeats}"
            anchors.add(anchor)
        return anchors


def parse(path: Path, text: str) -> Page:
    prose: list[str] = []
    blocks: list[Block] = []
    markers: list[tuple[str, str]] = []
    closing = None
    for number, line in enumerate(text.splitlines(), 1):
        prose.append("")
        if closing is not None:
            if line == closing:
                closing = None
            else:
                blocks[-1].lines.append(line.removeprefix(closing.rstrip("`")))
        elif fence := re.fullmatch(r"( *```+)([^`]*)", line):
            closing = fence[1]
            blocks.append(Block(number, fence[2], markers))
            markers = []
        elif marker := re.fullmatch(r" *<!-- ([^:]*)(?:: (.*))? -->", line):
            markers.append((marker[1], marker[2] or ""))
        elif line:
            prose[-1] = line
            markers = []
    return Page(path, "\n".join(prose), blocks)


def read(path: Path) -> Page:
    return parse(path, path.read_text(encoding="utf-8"))
