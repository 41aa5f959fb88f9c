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


def _find_libraries(toolchain: Toolchain, binaries: list[Path]) -> dict[str, Path]:
    ours = {file.name for file in binaries}
    found = {name: toolchain.deps / "lib" / name for name in SHARED_WITH_PROGRAM}
    pending = [*binaries, *found.values()]
    while pending:
        for name in toolchain.needed(pending.pop()):
            if name not in found and name not in ours and not GLIBC.fullmatch(name):
                found[name] = toolchain.deps / "lib" / name
                pending.append(found[name])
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


def bundle_libraries(
    toolchain: Toolchain, files: list[Path], folder: Path, version: str
) -> list[Path]:
    """Copies the libraries that `files` need into `folder`, and returns the originals.

    The private names hold the version, so that one release can load a plugin built with another.
    """
    binaries = [file for file in files if file.read_bytes().startswith(b"\x7fELF")]
    libraries = _find_libraries(toolchain, binaries)
    private = _private_symbols(toolchain, libraries)
    names = {
        name: f"libassay-{version}-{name.removeprefix('lib')}"
        for name in libraries
        if name not in SHARED_WITH_PROGRAM
    }
    # To a demangler this is the suffix of a cloned function, so backtraces stay readable.
    suffix = ".assay." + version

    def relocate(file: Path, soname: str | None = None) -> None:
        toolchain.binutil("strip", "--strip-debug", file)
        needed = toolchain.needed(file)
        _forget_path(file, toolchain.deps)
        renamed = sorted(toolchain.symbols([file]) & private)
        if renamed and file.name not in SHARED_WITH_PROGRAM:
            with tempfile.NamedTemporaryFile("w") as table:
                table.writelines(f"{symbol} {symbol}{suffix}\n" for symbol in renamed)
                table.flush()
                toolchain.patch(file, "--rename-dynamic-symbols", table.name)
        changes = [w for n in needed if n in names for w in ("--replace-needed", n, names[n])]
        if changes:
            toolchain.patch(file, *changes)
        if soname:
            toolchain.patch(file, "--set-soname", soname)
        # RPATH, unlike RUNPATH, comes before an older libstdc++ on LD_LIBRARY_PATH, and lets a
        # plugin that was built elsewhere find libassay through the program.
        places = {folder} | {other.parent for other in binaries if other.name in needed}
        places |= {folder.parent.parent} if file.name == "assay" else set()
        rpath = ":".join(f"$ORIGIN/{relpath(place, file.parent)}" for place in sorted(places))
        toolchain.patch(file, "--force-rpath", "--set-rpath", rpath)

    folder.mkdir()
    for name, source in libraries.items():
        relocate(shutil.copyfile(source, folder / names.get(name, name)), names.get(name))
    for file in binaries:
        relocate(file)
    return list(libraries.values())
