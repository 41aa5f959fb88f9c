"""What a pytest file declares. It is apart from the plugin, so that `assay` needs no pytest."""

from __future__ import annotations

import copy
import os
import sys
import unittest
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from assay.program import AssayError, is_in_worker
from assay.words import Case

PLUGIN = "assay.pytest_plugin"
IN_TEST = ContextVar("IN_TEST", default=False)


@dataclass(frozen=True, eq=False)
class Matrix:
    cases: tuple[Case, ...]
    flags: dict[str, Any]

    def __set_name__(self, owner: type, name: str) -> None:
        if issubclass(owner, unittest.TestCase):
            raise AssayError("assay.matrix() runs nothing in a unittest.TestCase; move it out")


def matrix(*cases: Case, **flags: Any) -> Matrix:
    """`test_x = assay.matrix(...)` gives pytest a test for each cell of `assay run`."""
    if IN_TEST.get():
        raise AssayError("assay.matrix() runs nothing in a test or fixture; use assay.check()")
    # A worker imports the test's file if that defines the backend.
    is_in_pytest = "PYTEST_VERSION" in os.environ and "pytest" in sys.modules and not is_in_worker()
    if is_in_pytest and PLUGIN not in sys.modules:
        raise AssayError(f"assay.matrix() runs nothing without its plugin; give pytest -p {PLUGIN}")
    # The file may go on to change a model or a list for its next matrix.
    own_flags = {name: list(v) if isinstance(v, list) else v for name, v in flags.items()}
    return Matrix(copy.deepcopy(cases), own_flags)
