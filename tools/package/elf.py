"""Bundles the libraries that our binaries need, out of the way of a program's own.

A program's symbols come before those of any library that it loads, RTLD_LOCAL or not, and an
unversioned one satisfies a versioned reference. So a bundled library gets a name of its own, and
each of its symbols does too.
"""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import relpath
from pathlib import Path

GLIBC = re.compile(r"(ld-linux-x86-64|lib(c|dl|m|pthread|rt))\.so\.\d+")
# A process must have just one of each, and each serves programs built against its older releases.
SHARED_WITH_PROGRAM = ["libgcc_s.so.1", "libstdc++.so.6", "libtbb.so.12", "libtbbmalloc.so.2"]
LINKER_SYMBOLS = {"__bss_start", "_edata", "_end", "_fini", "_init"}


def output_of(*command: Path | str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass(frozen=True)
class Toolchain:
    deps: Path
    patchelf: Path

    def binutil(self, name: str, *arguments: Path | str) -> str:
        return output_of(self.deps / f"bin/x86_64-conda-linux-gnu-{name}", *arguments)

    def patch(self, file: Path, *arguments: str) -> None:
        output_of(self.patchelf, *arguments, file)

    def needed(self, file: Path) -> list[str]:
        return re.findall(r"\(NEEDED\).*\[(.*)\]", self.binutil("readelf", "--dynamic", file))

    def symbols(self, files: Iterable[Path], *options: str) -> set[str]:
        """The dynamic symbols, less the names of versions."""
        listing = self.binutil("nm", "--dynamic", "--portability", *options, *files)
        return set(re.findall(r"^([^\s@]+)\S* [B-Za-z] ", listing, re.MULTILINE))


def _find_libraries(toolchain: Toolchain, needed: list[str]) -> dict[str, Path]:
    found: dict[str, Path] = {}
    pending = [*needed, *SHARED_WITH_PROGRAM]
    while pending:
        name = pending.pop()
        if name not in found and not GLIBC.fullmatch(name):
            found[name] = toolchain.deps / "lib" / name
            pending += toolchain.needed(found[name])
    return found


def _private_symbols(toolchain: Toolchain, libraries: dict[str, Path]) -> set[str]:
    sysroot = toolchain.deps / "x86_64-conda-linux-gnu/sysroot/lib64"
    common = [path for path in sysroot.iterdir() if GLIBC.fullmatch(path.name)]
    common += [libraries[name] for name in SHARED_WITH_PROGRAM]
    defined = toolchain.symbols(libraries.values(), "--defined-only")
    return defined - toolchain.symbols(common, "--defined-only") - LINKER_SYMBOLS


def _forget_path(file: Path, path: Path) -> None:
    """Overwrites the defaults that point into the build's environment, keeping their length."""
    old = bytes(path)
    data = file.read_bytes()
    if old in data:
        file.write_bytes(data.replace(old, b"/dev/null".ljust(len(old), b"/")))


@dataclass(frozen=True)
class PrivateNames:
    # This maps the usual name of each library that is needed to its private one.
    libraries: dict[str, str]
    symbols: set[str]
    suffix: str

    def apply(self, toolchain: Toolchain, file: Path, places: Iterable[str]) -> None:
        """Has the binary use the private names, and look for its libraries in those places."""
        renamed = sorted(toolchain.symbols([file]) & self.symbols)
        if renamed and file.name not in SHARED_WITH_PROGRAM:
            with tempfile.NamedTemporaryFile("w") as table:
                table.writelines(f"{symbol} {symbol}{self.suffix}\n" for symbol in renamed)
                table.flush()
                toolchain.patch(file, "--rename-dynamic-symbols", table.name)
        changes = [
            word
            for name in toolchain.needed(file)
            if self.libraries.get(name, name) != name
            for word in ("--replace-needed", name, self.libraries[name])
        ]
        if changes:
            toolchain.patch(file, *changes)
        # RPATH, unlike RUNPATH, comes before an older libstdc++ on LD_LIBRARY_PATH, and lets a
        # plugin that was built elsewhere find libassay through the program.
        toolchain.patch(file, "--force-rpath", "--set-rpath", ":".join(places))


def is_binary(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(4) == b"\x7fELF"


def _remove_traces_of_build(toolchain: Toolchain, file: Path) -> None:
    toolchain.binutil("strip", "--strip-debug", file)
    _forget_path(file, toolchain.deps)


def copy_libraries(
    toolchain: Toolchain, needed: list[str], folder: Path, version: str
) -> PrivateNames:
    """Copies those libraries of the environment into `folder`, with all that they need.

    The private names hold the version, so that one release can load a plugin built with another.
    """
    libraries = _find_libraries(toolchain, needed)
    names = PrivateNames(
        {
            name: f"libassay-{version}-{name.removeprefix('lib')}"
            if name not in SHARED_WITH_PROGRAM
            else name
            for name in libraries
        },
        _private_symbols(toolchain, libraries),
        # To a demangler this is the suffix of a cloned function, so backtraces stay readable.
        ".assay." + version,
    )
    folder.mkdir()
    for name, source in libraries.items():
        file = shutil.copyfile(source, folder / names.libraries[name])
        _remove_traces_of_build(toolchain, file)
        names.apply(toolchain, file, ["$ORIGIN"])
        if file.name != name:
            toolchain.patch(file, "--set-soname", file.name)
    return names


def bundle_libraries(
    toolchain: Toolchain, files: list[Path], folder: Path, version: str
) -> list[Path]:
    """Copies the libraries that `files` need into `folder`, and returns the originals."""
    binaries = {file: toolchain.needed(file) for file in files if is_binary(file)}
    others = {name for needed in binaries.values() for name in needed}
    others -= {file.name for file in binaries}
    names = copy_libraries(toolchain, sorted(others), folder, version)
    for file, needed in binaries.items():
        _remove_traces_of_build(toolchain, file)
        places = {folder} | {other.parent for other in binaries if other.name in needed}
        places |= {folder.parent.parent} if file.name == "assay" else set()
        names.apply(toolchain, file, [f"$ORIGIN/{relpath(p, file.parent)}" for p in sorted(places)])
    return [toolchain.deps / "lib" / name for name in names.libraries]
