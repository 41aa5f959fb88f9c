"""What a pytest file declares. It is apart from the plugin, so that `assay` needs no pytest."""

from __future__ import annotations

import copy
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from assay.program import AssayError
from assay.words import Case

IN_TEST = ContextVar("IN_TEST", default=False)


@dataclass(frozen=True, eq=False)
class Matrix:
    cases: tuple[Case, ...]
    flags: dict[str, Any]


def matrix(*cases: Case, **flags: Any) -> Matrix:
    """`test_x = assay.matrix(...)` gives pytest a test for each cell of `assay run`."""
    if IN_TEST.get():
        raise AssayError("assay.matrix() runs nothing inside a test; call assay.check() there")
    # The file may go on to change a model or a list for its next matrix.
    own_flags = {name: list(v) if isinstance(v, list) else v for name, v in flags.items()}
    return Matrix(copy.deepcopy(cases), own_flags)
