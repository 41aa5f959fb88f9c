"""What a pytest file declares. It is apart from the plugin, so that `assay` needs no pytest."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from assay.words import Case


@dataclass(frozen=True, eq=False)
class Matrix:
    cases: tuple[Case, ...]
    flags: dict[str, Any]


def matrix(*cases: Case, **flags: Any) -> Matrix:
    """`test_x = assay.matrix(...)` gives pytest a test for each cell of `assay run`."""
    return Matrix(cases, flags)
