"""An output folder as objects. docs/formats.md describes their `fields`."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from assay import program

if TYPE_CHECKING:
    import onnx


@dataclass(frozen=True)
class DataSet:
    """The values of one run of a model, by name. A tensor is a NumPy array."""

    inputs: dict[str, Any]
    expected: dict[str, Any]
    actual: dict[str, Any]


def read_value(path: Path, port: onnx.ValueInfoProto) -> Any:
    import onnx

    data = path.read_bytes()
    is_map = port.type.HasField("map_type")
    if is_map or port.type.HasField("sequence_type"):
        arrays = onnx.numpy_helper.to_list(onnx.SequenceProto.FromString(data))
        if not is_map and not port.type.sequence_type.elem_type.HasField("map_type"):
            return arrays
        # A saved case has a tensor of keys and a tensor of values for each map.
        lists = [array.tolist() for array in arrays]
        maps = [dict(zip(keys, values)) for keys, values in zip(lists[::2], lists[1::2])]
        return maps[0] if is_map else maps
    if port.type.HasField("optional_type"):
        return onnx.numpy_helper.to_optional(onnx.OptionalProto.FromString(data))
    return onnx.numpy_helper.to_array(onnx.TensorProto.FromString(data))


def read_data_sets(folder: Path) -> list[DataSet]:
    import onnx

    graph = onnx.load(folder / "model.onnx", load_external_data=False).graph
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [port for port in graph.input if port.name not in weights]

    def read(data: Path, role: str, ports: Any) -> dict[str, Any]:
        paths = [(data / f"{role}_{k}.pb", port) for k, port in enumerate(ports)]
        return {port.name: read_value(path, port) for path, port in paths if path.exists()}

    return [
        DataSet(
            read(data, "input", inputs),
            read(data, "output", graph.output) or read(data, "oracle", graph.output),
            read(data, "actual", graph.output),
        )
        for data in sorted(
            folder.glob("test_data_set_*"), key=lambda path: int(path.name.rpartition("_")[2])
        )
    ]


@dataclass(frozen=True)
class Cell:
    """A line of results.jsonl."""

    name: str
    status: str
    message: str
    # The failure is saved here.
    folder: Path | None = field(repr=False)
    fields: dict[str, Any] = field(repr=False)

    @staticmethod
    def from_line(line: bytes, out: Path) -> Cell:
        fields = json.loads(line)
        folder = out / fields["folder"] if "folder" in fields else None
        return Cell(fields["cell"], fields["status"], fields["message"], folder, fields)

    def data_sets(self) -> list[DataSet]:
        """Only a saved failure has any."""
        if self.folder is None or not (self.folder / "model.onnx").exists():
            return []
        return read_data_sets(self.folder)


@dataclass(frozen=True)
class Finding:
    """A triage folder."""

    id: str
    blame: list[str]
    needs: str
    message: str
    folder: Path = field(repr=False)
    fields: dict[str, Any] = field(repr=False)

    @staticmethod
    def from_folder(folder: Path) -> Finding:
        fields = json.loads((folder / "triage.json").read_bytes())
        facts = fields.get("id", folder.name), fields["blame"], fields.get("needs", "")
        return Finding(*facts, fields["message"], folder, fields)

    def model(self) -> onnx.ModelProto:
        """Returns the reduced model."""
        import onnx

        return onnx.load(self.folder / "reduced/model.onnx")

    def data_sets(self) -> list[DataSet]:
        return read_data_sets(self.folder / "reduced")


@dataclass(frozen=True)
class Run:
    """What `assay run` or `assay fuzz` left."""

    # It is true if the program exited with 0.
    ok: bool
    folder: Path
    printed: str = field(repr=False)
    cells: list[Cell] = field(repr=False)
    findings: list[Finding] = field(repr=False)

    @staticmethod
    def from_folder(folder: Path, status: int, printed: str, subfolder: str) -> Run:
        with open(folder / "results.jsonl", "rb") as lines:
            cells = [Cell.from_line(line, folder) for line in lines]
        files = sorted(folder.glob(f"{subfolder}/*/triage.json"))
        findings = [Finding.from_folder(file.parent) for file in files]
        return Run(status == 0, folder, printed, sorted(cells, key=lambda c: c.name), findings)

    def __bool__(self) -> bool:
        """Otherwise `assert assay.run(...)` would always pass."""
        return self.ok

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def _repr_markdown_(self) -> str:
        """A notebook shows this."""
        return program.call(["summary", str(self.folder)])[1]
