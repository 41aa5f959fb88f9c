"""Makes a pytest test of each cell of `assay.matrix(...)`."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from assay import program
from assay.background_runs import Reader, Runner, request_run
from assay.commands import DEFAULT_OUT
from assay.pytest_matrix import IN_TEST, Matrix
from assay.words import flags_of, word_of

SHARED = pytest.StashKey[Path]()
FIRST_VARIABLES = pytest.StashKey[dict[str, str]]()
RUNNER = pytest.StashKey[Runner]()
# `assay list` takes only these flags.
CHOOSING_FLAGS = (
    "backends",
    "opt",
    "axes",
    "also",
    "seed",
    "filter",
    "shard",
    "timings",
    "passes",
    "plugins",
    "program_args",
)
# These would leave a test without a result of its own from this run.
REFUSED_FLAGS = ("resume", "rerun_failed", "fail_fast")
# Linux allows 128 KiB in one argument.
LONGEST_FILTER = 100_000


class MatrixCollector(pytest.Collector):
    def __init__(self, *, matrix: Matrix, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.matrix = matrix
        own = Path(DEFAULT_OUT, re.sub(r"[^\w.]+", "-", self.nodeid))
        self.out = self.config.invocation_params.dir / matrix.flags.get("out", own)
        self.words: list[str] = []
        self.names: list[str] = []
        self.reader: Reader | None = None

    def collect(self) -> Iterator[pytest.Item]:
        flags = self.matrix.flags
        if refused := [name for name in REFUSED_FLAGS if name in flags]:
            raise self.CollectError(f"assay.matrix() takes no {refused[0]}; use pytest's own flags")
        try:
            self.words = [word_of(case, self.out) for case in self.matrix.cases]
            choosing = flags_of({name: flags.get(name) for name in CHOOSING_FLAGS})
            # In any other order, the first test might wait for the end of the whole run.
            listed = program.call(["list", "--longest-first", *self.words, *choosing])[1]
            self.names = listed.split("\n")[:-1]
        except program.AssayError as error:
            raise self.CollectError(str(error)) from None
        for name in self.names:
            yield CellItem.from_parent(self, name=name)

    def request(self, number: int, names: list[str]) -> None:
        flags = {**self.matrix.flags, "out": self.out}
        chosen = ":".join(names)
        if len(names) < len(self.names) and len(chosen.encode()) < LONGEST_FILTER:
            flags.update(filter=chosen, shard=None, timings=None)
        shared = self.config.stash[SHARED]
        words = ["run", *self.words, *flags_of(flags)]
        request_run(shared, number, words, self.out, self.config.stash[FIRST_VARIABLES])
        self.reader = Reader(shared, number, self.out)


class CellItem(pytest.Item):
    def runtest(self) -> None:
        assert isinstance(self.parent, MatrixCollector) and self.parent.reader
        reader = self.parent.reader
        try:
            cell = reader.wait_for(self.name)
        except program.AssayError as error:
            raise pytest.fail.Exception(str(error), pytrace=False) from None
        is_exempt = "reason" in cell.fields or "open_by_nature" in cell.fields
        is_skipped = {
            "skipped": True,
            "unsupported": is_exempt or not reader.record["deny_unsupported"],
            "inconclusive": is_exempt or reader.record["allow_inconclusive"],
        }.get(cell.status, False)
        if cell.status == "pass" or (cell.status == "flaky" and reader.record["allow_flaky"]):
            return
        if cell.status == "xfail":
            pytest.xfail(cell.fields.get("reason", ""))
        if is_skipped:
            reason = f"{cell.status}: {cell.message}".partition("\n")[0]
            raise pytest.skip.Exception(reason, _use_item_location=True)
        pytest.fail(f"{cell.status}: {cell.message}", pytrace=False)

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, pytest.fail.Exception):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name


def pytest_configure(config: pytest.Config) -> None:
    variables = config.stash[FIRST_VARIABLES] = program.environment()
    worker_input = getattr(config, "workerinput", None)
    if worker_input is not None:
        config.stash[SHARED] = Path(worker_input["assay_shared"])
        return
    shared = config.stash[SHARED] = Path(tempfile.mkdtemp(prefix="assay-pytest-"))
    config.stash[RUNNER] = Runner(shared, config.invocation_params.dir, variables)
    config.add_cleanup(lambda: shutil.rmtree(shared, ignore_errors=True))


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node: Any) -> None:
    node.workerinput["assay_shared"] = str(node.config.stash[SHARED])


def holds_matrix(obj: object, depth: int = 4) -> bool:
    """The depth is limited, since a list may hold itself."""
    items = obj.args if isinstance(obj, pytest.MarkDecorator) else obj
    items = list(items.values()) if isinstance(items, dict) else items
    if depth > 0 and isinstance(items, (list, tuple, set)):
        return any(holds_matrix(item, depth - 1) for item in items)
    return isinstance(obj, Matrix)


@pytest.hookimpl(tryfirst=True)
def pytest_pycollect_makeitem(collector: Any, name: str, obj: object) -> MatrixCollector | None:
    if not collector.funcnamefilter(name):
        return None
    # A mark takes anything but a function or a class as one more argument.
    marks = []
    while isinstance(obj, pytest.MarkDecorator) and obj.args:
        marks.append(getattr(pytest.mark, obj.name).with_args(*obj.args[:-1], **obj.kwargs))
        obj = obj.args[-1]
    if isinstance(obj, Matrix):
        node = MatrixCollector.from_parent(collector, name=name, matrix=obj)
        for mark in marks:
            node.add_marker(mark)
        return node
    if holds_matrix(obj):
        raise collector.CollectError(f"{name}: give each assay.matrix() a name of its own")
    return None


def is_marked_to_skip(item: pytest.Item) -> bool:
    """A condition that is given as text is left to pytest."""
    conditions = [mark.args for mark in item.iter_markers("skipif")]
    return item.get_closest_marker("skip") is not None or any(
        condition and not isinstance(condition, str) for args in conditions for condition in args
    )


# It comes before xdist's worker says that it has collected.
@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    chosen: dict[MatrixCollector, list[str]] = {}
    for item in session.items:
        if isinstance(item.parent, MatrixCollector) and not is_marked_to_skip(item):
            chosen.setdefault(item.parent, []).append(item.name)
    if len({collector.out for collector in chosen}) < len(chosen):
        raise pytest.UsageError("two of assay.matrix() have the same `out`")
    for number, (collector, names) in enumerate(chosen.items()):
        collector.request(number, names)


def start_runner(config: pytest.Config) -> None:
    runner = config.stash.get(RUNNER, None)
    if runner is not None and runner.ident is None:
        runner.start()


def pytest_runtest_setup(item: pytest.Item) -> None:
    if isinstance(item, CellItem) and not item.config.getoption("setuponly"):
        start_runner(item.config)


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_protocol() -> Iterator[None]:
    token = IN_TEST.set(True)
    yield
    IN_TEST.reset(token)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_node_collection_finished(node: Any) -> None:
    start_runner(node.config)


def pytest_sessionfinish(session: pytest.Session) -> None:
    runner = session.config.stash.get(RUNNER, None)
    if runner is None or runner.ident is None:
        return
    if (
        session.shouldfail
        or session.shouldstop
        or session.exitstatus == pytest.ExitCode.INTERRUPTED
    ):
        runner.stopping.set()
    runner.join()
    # A backend that reached no verdict has only skipped tests, and must not look green.
    if session.exitstatus == pytest.ExitCode.OK and any(problem for _, problem in runner.ends):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def pytest_terminal_summary(terminalreporter: Any, config: pytest.Config) -> None:
    runner = config.stash.get(RUNNER, None)
    for out, problem in runner.ends if runner else []:
        if problem:
            terminalreporter.line(problem, red=True)
        if (out / "report.html").exists():
            terminalreporter.line(f"Assay's report: {out / 'report.html'}")
