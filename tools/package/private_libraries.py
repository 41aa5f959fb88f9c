"""Gives Assay's libraries private names for a Bazel workspace that depends on it.

private_libraries.py create FOLDER DEPS PATCHELF NAME...   NAME is as the linker's -l takes it
FOLDER/rename BINARY COPY                                  the copy uses FOLDER's libraries
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

from elf import PrivateNames, Toolchain, copy_libraries, is_binary, output_of

HERE = Path(__file__).parent
# A user's code links these under their usual names.
USERS_LIBRARIES = ["libgmock.so*", "libgtest.so*"]


def create(folder: Path, toolchain: Toolchain, linked: list[str]) -> None:
    paths = [toolchain.deps / f"lib/lib{name}.so" for name in linked]
    sonames = [output_of(toolchain.patchelf, "--print-soname", path).strip() for path in paths]
    names = copy_libraries(toolchain, sonames, folder, "bazel")
    (folder / "libstdc++.so").symlink_to("libstdc++.so.6")
    for pattern in USERS_LIBRARIES:
        for path in (toolchain.deps / "lib").glob(pattern):
            (folder / path.name).symlink_to(path)

    (folder / "names.json").write_text(
        json.dumps([names.libraries, sorted(names.symbols), names.suffix])
    )
    # The cache outlives the checkout, and a sandbox may not show the checkout.
    for name in ["elf.py", "private_libraries.py"]:
        shutil.copyfile(HERE / name, folder / name)
    python = [toolchain.deps / "bin/python", "-B", "-E", "-s", folder / "private_libraries.py"]
    command = [*python, "rename", folder, toolchain.deps, toolchain.patchelf]
    (folder / "rename").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, command))} "$@"\n')
    (folder / "rename").chmod(0o755)


def rename(folder: Path, toolchain: Toolchain, source: Path, copy: Path) -> None:
    shutil.copyfile(source, copy)
    if is_binary(copy):
        libraries, symbols, suffix = json.loads((folder / "names.json").read_text())
        names = PrivateNames(libraries, set(symbols), suffix)
        names.apply(toolchain, copy, ["$ORIGIN", str(folder)])


if __name__ == "__main__":
    verb, place, deps, patchelf, *words = sys.argv[1:]
    if verb == "create":
        create(Path(place), Toolchain(Path(deps), Path(patchelf)), words)
    else:
        rename(Path(place), Toolchain(Path(deps), Path(patchelf)), *map(Path, words))
