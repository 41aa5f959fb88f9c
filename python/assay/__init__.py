"""Runs Assay from Python. Each keyword of these functions is a flag of the `assay` program."""

from assay.commands import CheckFailed, check, fuzz, run, triage
from assay.program import AssayError
from assay.pytest_matrix import Matrix, matrix
from assay.results import Cell, DataSet, Finding, Run

__all__ = [
    "AssayError",
    "Cell",
    "CheckFailed",
    "DataSet",
    "Finding",
    "Matrix",
    "Run",
    "check",
    "fuzz",
    "matrix",
    "run",
    "triage",
]
