"""Packs the Python module, and the parts of the archive that the program needs, as a wheel."""

import base64
import csv
import hashlib
import io
import zipfile
from pathlib import Path

TAG = "py3-none-manylinux_2_34_x86_64"
ARCHIVE_PARTS = ["lib/assay", "share/assay/onnx", "share/assay/licenses"]
ENTRY_POINTS = """[console_scripts]
assay = assay.__main__:main

[pytest11]
assay = assay.pytest_plugin
"""


def metadata_of(version: str) -> dict[str, str]:
    """It requires nothing, so that it never replaces a user's onnx or NumPy."""
    return {
        "METADATA": "Metadata-Version: 2.1\nName: assay\n"
        f"Version: {version}\n"
        "Summary: A test platform for ML graph compilers, passes, kernels and device backends\n"
        "Requires-Python: >=3.9\n",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: assay\nRoot-Is-Purelib: false\nTag: {TAG}\n",
        "entry_points.txt": ENTRY_POINTS,
    }


def write_wheel(module: Path, archive: Path, version: str, folder: Path) -> Path:
    files = {f"assay/{path.name}": path for path in [*module.glob("*.py"), module / "py.typed"]}
    for part in ARCHIVE_PARTS:
        for path in (archive / part).rglob("*"):
            if path.is_file():
                files[f"assay/archive/{path.relative_to(archive)}"] = path
    info = f"assay-{version}.dist-info"
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    wheel = folder / f"assay-{version}-{TAG}.whl"
    with zipfile.ZipFile(wheel, "w") as packed:

        def add(name: str, data: bytes, runs: bool = False) -> None:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if runs else 0o100644) << 16
            packed.writestr(entry, data, zipfile.ZIP_DEFLATED)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=")
            rows.writerow([name, f"sha256={digest.decode()}", len(data)])

        for name, path in sorted(files.items()):
            add(name, path.read_bytes(), runs=path.stat().st_mode & 0o100 != 0)
        for name, text in metadata_of(version).items():
            add(f"{info}/{name}", text.encode())
        rows.writerow([f"{info}/RECORD", "", ""])
        add(f"{info}/RECORD", record.getvalue().encode())
    return wheel
