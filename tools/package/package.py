"""Writes the archive and the wheel: package.py MANIFEST FOLDER, from the root of the checkout."""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from elf import Toolchain, bundle_libraries, output_of
from wheel_file import write_wheel

HERE = Path(__file__).parent
INCLUDE = re.compile(r'^#include "(assay/[^"]+)"', re.MULTILINE)
PUBLIC = re.compile(r"(//|/\*) Public:")
ONNX_DATA = "lib/python3.11/site-packages/onnx/backend/test/data"
ONNX_SUITES = ["light", "node", "pytorch-converted", "pytorch-operator", "simple"]
MANUAL = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs", "examples", "tests/cases"]
# These give the archive data or compiled code, but no library.
EMBEDDED_PACKAGES = {"dlpack", "nlohmann_json", "onnx", "tomlplusplus"}


def provision(*arguments: str) -> Path:
    return Path(output_of(HERE / "../env/provision.sh", *arguments).strip())


def copy(source: Path | str, target: Path) -> Path:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)
    with target.open("rb") as file:
        runs = file.read(4).startswith((b"\x7fELF", b"#!"))
    target.chmod(0o755 if runs else 0o644)
    return target


def included_by(files: Iterable[Path], headers: dict[str, Path]) -> set[str]:
    """The names of our headers that the files include, directly or not."""
    found: set[str] = set()
    pending = list(files)
    while pending:
        names = set(INCLUDE.findall(pending.pop().read_text())) - found
        found |= names
        pending += [headers[name] for name in names]
    return found


def add_headers_and_sources(
    prefix: Path, paths: dict[str, str], sources: dict[str, list[str]]
) -> None:
    # The names are those that cc_module gives.
    headers = {
        "assay/" + re.sub("^(platform(/graph|/extension|/kit)?|plugins)/", "", name): Path(path)
        for name, path in paths.items()
    }
    public = {name for name, path in headers.items() if PUBLIC.match(path.read_text())}
    public |= included_by([headers[name] for name in public], headers)
    for name in public:
        copy(headers[name], prefix / "include" / name)
    for name, path in headers.items():
        if cann_name := name.partition("/cann/include/")[2]:
            copy(path, prefix / "include/assay/cann" / cann_name)

    folder = prefix / "share/assay/src"
    copies = [
        copy(path, folder / part / re.sub("^bazel-out/[^/]*/bin/", "", path).replace("/", "_"))
        for part, files in sources.items()
        for path in files
    ]
    for name in included_by(copies, headers) - public:
        copy(headers[name], folder / "include" / name)


def add_licenses(folder: Path, deps: Path, libraries: Iterable[Path]) -> None:
    files = {str(library.resolve().relative_to(deps)) for library in libraries}
    records = [json.loads(path.read_text()) for path in sorted(deps.glob("conda-meta/*.json"))]
    records = [r for r in records if r["name"] in EMBEDDED_PACKAGES or files & set(r["files"])]
    builds = [(record["name"], record["version"], record["build"]) for record in records]
    texts = provision("licenses", *["=".join(build) for build in builds])
    lines = [(HERE / "licenses.txt").read_text()]
    for record, build in zip(records, builds, strict=True):
        # A few packages install their licence, and keep none in their metadata.
        found = [path for path in (texts / "-".join(build)).rglob("*") if path.is_file()]
        installed = [deps / name for name in record["files"] if name.startswith("share/licenses/")]
        if not found + installed:
            sys.exit(f"package: found no licence text for {record['name']}")
        for path in found:
            copy(path, folder / record["name"] / path.relative_to(texts / "-".join(build)))
        for path in installed:
            copy(path, folder / record["name"] / path.name)
        lines.append(f"{' '.join(build)}: {record['license']}")
    (folder / "README").write_text("\n".join(lines) + "\n")


def add_manual(folder: Path) -> None:
    """With the files that its commands use."""
    for part in map(Path, MANUAL):
        for path in [part, *part.rglob("*")]:
            if path.is_file() and "__pycache__" not in path.parts:
                copy(path, folder / path)


def add_cmake_package(prefix: Path, version: str, libstdcxx: Path) -> None:
    for template in HERE.glob("cmake/*"):
        text = template.read_text().replace("@VERSION@", version)
        text = text.replace("@LIBSTDCXX@", libstdcxx.resolve().name)
        copy(template, prefix / "lib/cmake/Assay" / template.name).write_text(text)
    copy("platform/extension/plugin/exports.lds", prefix / "lib/cmake/Assay/exports.lds")


def lay_out(prefix: Path, manifest_path: Path, version: str) -> None:
    manifest = json.loads(manifest_path.read_text())
    deps = provision("deps").resolve()
    ours = [copy(path, prefix / "lib/assay" / name) for name, path in manifest["program"].items()]
    (prefix / "bin").mkdir()
    (prefix / "bin/assay").symlink_to("../lib/assay/assay")
    library = copy(manifest["library"], prefix / f"lib/libassay.so.{version}")
    toolchain = Toolchain(deps, provision("package") / "bin/patchelf")
    toolchain.patch(library, "--set-soname", library.name)
    bundled = bundle_libraries(toolchain, [*ours, library], prefix / "lib/assay/libs", version)

    add_headers_and_sources(prefix, manifest["headers"], manifest["sources"])
    copy(deps / "include/dlpack/dlpack.h", prefix / "include/dlpack/dlpack.h")
    for suite in ONNX_SUITES:
        shutil.copytree(deps / ONNX_DATA / suite, prefix / "share/assay/onnx" / suite)
    add_manual(prefix / "share/doc/assay")
    add_licenses(prefix / "share/assay/licenses", deps, bundled)
    add_cmake_package(prefix, version, deps / "lib/libstdc++.so.6")


def main(manifest: Path, out: Path) -> None:
    program = json.loads(manifest.read_text())["program"]["assay"]
    version = output_of(program, "--version").split()[1]
    name = f"assay-{version}-linux-x86_64"
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out) as work:
        lay_out(Path(work, name), manifest, version)
        packed = Path(work, name + ".tar.gz")
        # Neither the packer's account nor their umask shows in the archive.
        neutral = ["--sort=name", "--owner=0", "--group=0", "--numeric-owner", "--mode=u+w,go=rX"]
        output_of("tar", "--create", "--gzip", "--file", packed, "-C", work, *neutral, name)
        wheel = write_wheel(Path("python/assay"), Path(work, name), version, Path(work))
        print(f"package: also wrote {wheel.replace(out / wheel.name)}", file=sys.stderr)
        print(packed.replace(out / packed.name))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
