"""Plants bugs at random nodes of the models, and counts how many Assay catches."""

import argparse
import json
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from backend import LEVELS, write_bugs
from draw import Drawn, Model, draw_bugs

TYPES = ("float32", "float16", "int8")
BUGS_OF_EACH_TYPE = 100
FUSION_BUGS = 40
THRESHOLD_UNITS = 4
REQUIRED_PERCENT = 98
# A bug inside a fusion shows only at the end of its stretch, where the bound is wider.
REQUIRED_PERCENT_IN_FUSIONS = 66


class Trial(NamedTuple):
    row: str
    drawn: Drawn
    case: Path
    level: int
    # The name that the faulty node's output has in this case, and in no other.
    value: str


class Runner:
    """One backend knows every bug by its value's name, so a level needs only one Python process."""

    def __init__(self, assay, work):
        self.assay, self.work = assay, work
        self.bugs_file = work / "bugs.json"
        self.results = {}

    def cases(self, level):
        return self.work / f"level{level}"

    def command(self, case, level):
        backend = Path(__file__).resolve().with_name("backend.py")
        options = f"python={backend}:interpreter='{sys.executable}'"
        arguments = f"level={level} 'bugs={self.bugs_file}'"
        return [str(self.assay), "run", str(case), f"--backends=command:{options}:args={arguments}"]

    def run(self, level):
        out = self.work / f"out{level}"
        command = [*self.command(self.cases(level), level), f"--out={out}"]
        run = subprocess.run(command, capture_output=True, text=True, check=False)
        if run.returncode not in (0, 1):
            sys.exit(f"{shlex.join(command)} exited with {run.returncode}:\n{run.stderr}")
        for line in (out / "results.jsonl").read_text().splitlines():
            result = json.loads(line)
            self.results[self.cases(level) / result["case"]] = result

    def caught(self, trial):
        return self.results[trial.case]["status"] == "fail"

    def located(self, trial):
        return self.caught(trial) and self.results[trial.case].get("wrong_value") == trial.value

    def print_case(self, case, level, note):
        result = self.results[case]
        headline = result.get("message", "").partition("\n")[0]
        print(f"- {case.name}, {note}: {result['status']} {headline}".rstrip())
        print(f"  {shlex.join(self.command(case, level))}")


def write_trials(models, runner, seed):
    rng = random.Random(seed)
    rows = {}
    for name in TYPES:
        of_type = [model for model in models if model.type == name]
        if not of_type:
            sys.exit(f"no model's name ends with _{name}")
        rows[name] = draw_bugs(of_type, BUGS_OF_EACH_TYPE, rng)
    rows["fusions"] = draw_bugs(models, FUSION_BUGS, rng, fused=True)
    trials = []
    for row, bugs in rows.items():
        for drawn in bugs:
            tag, level = f"bug{len(trials):03}", rng.choice(list(LEVELS))
            case = runner.cases(level) / f"{tag}_{drawn.model.folder.name}_{drawn.bug.kind}"
            value = f"{drawn.node.output[0]}.{tag}"
            drawn.model.write_case(case, {drawn.node.output[0]: value})
            trials.append(Trial(row, drawn, case, level, value))
    write_bugs(runner.bugs_file, {trial.value: trial.drawn.bug for trial in trials})
    return trials


def is_large(trial):
    return trial.drawn.size > THRESHOLD_UNITS


def extreme_size(choose, trials):
    return f"{choose(trial.drawn.size for trial in trials):.3g}" if trials else "none"


def print_table(trials, runner):
    columns = ["type", "planted", "above four units", "caught of those", "caught in all"]
    columns += ["at the right node", "smallest caught", "largest missed"]
    print("|", " | ".join(columns), "|")
    print("|---" * len(columns) + "|")
    for row, members in (
        *((x, [x]) for x in TYPES),
        ("all three", TYPES),
        ("fusions", ["fusions"]),
    ):
        planted = [trial for trial in trials if trial.row in members]
        caught = [trial for trial in planted if runner.caught(trial)]
        missed = [trial for trial in planted if not runner.caught(trial)]
        cells = [row, len(planted), sum(map(is_large, planted)), sum(map(is_large, caught))]
        cells += [len(caught), sum(map(runner.located, caught))]
        cells += [extreme_size(min, caught), extreme_size(max, missed)]
        print("|", " | ".join(map(str, cells)), "|")


def check(models, runner, seed):
    trials = write_trials(models, runner, seed)
    correct = []
    for level in LEVELS:
        for model in models:
            case = runner.cases(level) / model.folder.name
            model.write_case(case, {})
            correct.append((case, level))
        runner.run(level)

    print_table(trials, runner)
    large = [trial for trial in trials if is_large(trial)]
    missed = [trial for trial in large if not runner.caught(trial)]
    alarms = [(case, level) for case, level in correct if runner.results[case]["status"] != "pass"]
    if missed:
        print("\nMissed, above four units:")
    for trial in missed:
        place = "fused " * (trial.row == "fusions") + trial.drawn.node.op_type
        note = f"{trial.drawn.size:.3g} units at the {place} that gives {trial.value}"
        runner.print_case(trial.case, trial.level, note)
    if alarms:
        print("\nFalse alarms:")
    for case, level in alarms:
        runner.print_case(case, level, f"without a bug at level {level}")

    kinds = {trial.drawn.bug.kind for trial in trials}
    print(
        f"\nSeed {seed} planted {len(trials)} bugs of {len(kinds)} kinds in {len(models)} models."
    )
    enough = True
    for fused, required in ((False, REQUIRED_PERCENT), (True, REQUIRED_PERCENT_IN_FUSIONS)):
        own = [trial for trial in large if (trial.row == "fusions") == fused]
        percent = 100 * sum(map(runner.caught, own)) / len(own)
        place = "inside fusions" if fused else "at nodes"
        print(
            f"Assay caught {percent:.1f}% of those above four units {place}; it needs {required}%."
        )
        enough &= percent >= required
    print(f"It passed {len(correct) - len(alarms)} of {len(correct)} runs without a bug.")
    return enough and not alarms


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path, help="a folder that export.py wrote")
    parser.add_argument("assay", type=Path, help="the program")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, help="a new folder for the cases and results")
    arguments = parser.parse_args()
    if arguments.keep and arguments.keep.exists() and any(arguments.keep.iterdir()):
        parser.error(f"{arguments.keep} is not empty")
    models = [Model(path.parent) for path in sorted(arguments.models.glob("*/model.onnx"))]
    with tempfile.TemporaryDirectory() as scratch:
        runner = Runner(arguments.assay.absolute(), (arguments.keep or Path(scratch)).absolute())
        passed = check(models, runner, arguments.seed)
    if not arguments.keep:
        print("The command of a listed case works only after a run with --keep=DIR.")
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
