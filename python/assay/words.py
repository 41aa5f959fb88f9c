"""Turns Python's objects into the words of a command line."""

from __future__ import annotations

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from assay.files import write_atomically
from assay.program import AssayError

if TYPE_CHECKING:
    import onnx

Case = Union[str, "os.PathLike[str]", "onnx.ModelProto"]


def component_of(tool: Any) -> str:
    """Names a module, a class or a function so that a worker can import it."""
    module = tool if inspect.ismodule(tool) else sys.modules.get(getattr(tool, "__module__", ""))
    inner = [] if tool is module else getattr(tool, "__qualname__", "<object>").split(".")
    found = module
    for part in inner:
        found = getattr(found, part, None)
    file = getattr(module, "__file__", None)
    if module is None or found != tool or not file or not os.path.isfile(file):
        raise AssayError(
            f"another process must import {tool!r}, so define it at the top level of a file"
        )
    start = (
        module.__spec__.name if module.__spec__ and module.__package__ else os.path.abspath(file)
    )
    name = ".".join([start, *inner])
    return "command:python=" + re.sub(r"[,:\\]", lambda sign: f"\\x{ord(sign[0]):02x}", name)


def text_of(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, os.PathLike):
        return str(os.fspath(value))
    return component_of(value) if inspect.ismodule(value) or callable(value) else str(value)


def flags_of(options: Mapping[str, Any]) -> list[str]:
    words = []
    for name, value in options.items():
        if value is None:
            continue
        items = value if isinstance(value, (list, tuple, range)) else [value]
        texts = [text_of(item) for item in items]
        if name in ("plugins", "expect"):
            texts = [text.replace("\\", "\\\\").replace(",", "\\,") for text in texts]
        separator = ":" if name in ("filter", "axes") else ","
        words.append(f"--{name.replace('_', '-')}={separator.join(texts)}")
    return words


def word_of(case: Case, folder: Path) -> str:
    """A model is saved below `folder`, where the rerun commands of its failures find it."""
    if isinstance(case, (str, os.PathLike)):
        word = os.fspath(case)
        return os.path.join(".", word) if word.startswith("-") else word
    if not hasattr(case, "graph"):
        raise AssayError(
            f"a case is a path, a name or a ModelProto, and not a {type(case).__name__}; "
            "give each case as an argument of its own"
        )
    if any(tensor.data_location == tensor.EXTERNAL for tensor in case.graph.initializer):
        raise AssayError("the model has external data, so give the path of its file")
    data = case.SerializeToString()
    name = re.sub(r"\W", "_", case.graph.name, flags=re.ASCII)[:80] or "model"
    path = folder / "models" / hashlib.sha256(data).hexdigest()[:16] / f"{name}.onnx"
    path.parent.mkdir(parents=True, exist_ok=True)
    # Several of pytest's processes may save the same model at once.
    write_atomically(path, data)
    return str(path)
