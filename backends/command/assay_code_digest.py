"""Hashes the code of a Python backend, so that Assay can tell one build of it from another.

The hash holds no path and no time, so it is the same on every machine that has the same code.
"""

from __future__ import annotations

import contextlib
import hashlib
import importlib.util
import os
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType

# Parsing a large project would take seconds. A match inside a string only adds a file.
IMPORT = re.compile(
    r"(?:^|[:;])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|(?:\\\r?\n|[^\n#;])+)",
    re.MULTILINE,
)
IMPORT_CALL = re.compile(r"""(?:import_module|__import__)\(\s*["']([\w.]+)["']""")
LIBRARY_NAME = re.compile(r"\.so[.\d]*$")
INSTALLED_FOLDERS = {"site-packages", "dist-packages"}
SYSTEM_FOLDERS = ("/usr/lib", "/lib")
PIECE_SIZE = 1 << 16
# An installed library that is larger is known by its size and its two ends. The first of them
# holds the linker's build id.
LARGEST_READ_WHOLE = 1 << 22


def file_hash(path: Path, whole: bool = True) -> str:
    digest = hashlib.sha256()
    with contextlib.suppress(OSError), open(path, "rb") as file:
        size = os.fstat(file.fileno()).st_size
        if not whole and size > LARGEST_READ_WHOLE:
            digest.update(b"%d" % size + file.read(PIECE_SIZE))
            file.seek(-PIECE_SIZE, os.SEEK_END)
        while piece := file.read(PIECE_SIZE):
            digest.update(piece)
    return digest.hexdigest()


def is_installed(path: Path) -> bool:
    return not INSTALLED_FOLDERS.isdisjoint(path.parts)


def is_standard(path: Path) -> bool:
    return not is_installed(path) and path.is_relative_to(sysconfig.get_path("stdlib"))


def find_module(name: str) -> ModuleSpec | None:
    """Finds a module without running it or its packages."""
    parent, _, last = name.rpartition(".")
    try:
        if not parent or name in sys.modules:
            return importlib.util.find_spec(name)
        package = find_module(parent)
        folders = package and package.submodule_search_locations
        return PathFinder.find_spec(last, list(folders)) if folders else None
    except Exception:  # A library's own finder may raise anything.
        return None


def imported_names(source: str, package: str) -> Iterator[str]:
    """Yields every name that may be of an imported module, also of one that a function imports."""
    names = IMPORT_CALL.findall(source)
    for origin, listed in IMPORT.findall(source):
        words = re.findall(r"[\w.*]+", re.sub(r"#.*|\bas\s+\w+", "", listed))
        joint = "." if origin.strip(".") else ""
        names += [origin + joint + word for word in words]
    for name in names:
        with contextlib.suppress(ImportError):
            parts = importlib.util.resolve_name(name, package).split(".")
            yield from (".".join(parts[: count + 1]) for count in range(len(parts)))


def code_files(folder: Path) -> Iterator[Path]:
    """Yields the sources and libraries of a package. It enters no tree of data."""
    with contextlib.suppress(OSError):
        is_package = (folder / "__init__.py").exists()
        for entry in os.scandir(folder):
            if entry.is_dir(follow_symlinks=False):
                if is_package and entry.name != "__pycache__":
                    yield from code_files(Path(entry))
            elif entry.name.endswith(".py") or LIBRARY_NAME.search(entry.name):
                yield Path(entry)


def mapped_libraries() -> Iterator[Path]:
    """Yields the loaded libraries that are neither the system's nor Python's own."""
    others = (
        *SYSTEM_FOLDERS,
        *(os.path.realpath(p) + "/lib" for p in (sys.prefix, sys.base_prefix)),
    )
    with contextlib.suppress(OSError), open("/proc/self/maps", errors="surrogateescape") as maps:
        for line in maps:
            path = line[line.find("/") :].rstrip("\n")
            if LIBRARY_NAME.search(path) and not path.startswith(others):
                yield Path(path)


class CodeDigest:
    def __init__(self, tested_package: str) -> None:
        self.tested_package = tested_package
        self.facts: set[str] = set()
        self.seen: set[str | Path] = set()
        # The names of the modules that are yet to be added.
        self.pending: list[str] = []

    def is_new(self, key: str | Path) -> bool:
        new = key not in self.seen
        self.seen.add(key)
        return new

    def add_own_file(self, path: Path, package: str) -> None:
        if not self.is_new(path) or not os.path.isfile(path):
            return
        self.facts.add(file_hash(path) + (f" {package}.{path.name}" if package else ""))
        if path.suffix != ".py" or not os.access(path, os.R_OK):
            return
        source = path.read_text("utf-8-sig", errors="replace")
        self.pending += imported_names(source, package)

    def add_installed_package(self, name: str, folder: Path) -> None:
        for record in folder.parent.glob(f"{name}[-_]*.dist-info"):
            self.facts.add(record.name)
        for path in code_files(folder):
            self.facts.add(f"{file_hash(path, whole=False)} {name} {path.name}")

    def add_module(self, name: str) -> None:
        spec = find_module(name) if self.is_new(name) else None
        if spec is None:
            return
        if spec.origin and spec.has_location:
            path = Path(os.path.abspath(spec.origin))
            if is_installed(path) and (name != self.tested_package or path.stem == "__init__"):
                self.facts.add(f"{file_hash(path, whole=False)} {name}")
            elif not is_standard(path):
                self.add_own_file(
                    path, name if path.stem == "__init__" else name.rpartition(".")[0]
                )
        if "." in name:
            return
        for folder in map(Path, spec.submodule_search_locations or []):
            if is_installed(folder):
                self.add_installed_package(name, folder)
            elif name == self.tested_package:
                # It may choose among its own modules by a name that it computes.
                for path in code_files(folder):
                    self.add_own_file(
                        path, ".".join([name, *path.parent.relative_to(folder).parts])
                    )


def code_digest(module: ModuleType, loaded: Iterable[str], arguments: Iterable[str]) -> str:
    """`loaded` names the modules that importing `module` brought in."""
    digest = CodeDigest(module.__name__.partition(".")[0])
    digest.pending += [module.__name__, digest.tested_package, *loaded]
    for argument in arguments:
        if (
            argument.endswith(".py")
            or LIBRARY_NAME.search(argument)
            or os.access(argument, os.X_OK)
        ):
            digest.add_own_file(Path(os.path.abspath(argument)), "")
    while digest.pending:
        digest.add_module(digest.pending.pop())
    for library in set(mapped_libraries()):
        if not is_installed(library) and library.name != "command_preload.so":
            digest.facts.add(file_hash(library))
    text = "\n".join(sorted(digest.facts))
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:16]
