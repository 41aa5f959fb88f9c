// The run, read from the blocks of JSON that report.cc writes, and the filter over it.

const readJson = (element) => element && JSON.parse(element.textContent);
const run = readJson(byId('run'));

/** Cells share their subject (the case), their mode (the axes) and their outcome. */
function readCells() {
  const all = [];
  for (const block of document.querySelectorAll('script.cells')) {
    const {subjects, modes, outcomes, rows, figures} = readJson(block);
    block.remove();
    for (let i = 0; i < rows.length; i += 4) {
      all.push({
        index: all.length,
        subject: subjects[rows[i]],
        mode: modes[rows[i + 1]],
        outcome: outcomes[rows[i + 2]],
        micros: rows[i + 3],
        figures: figures[all.length],
      });
    }
  }
  return all;
}

const cells = readCells();
const nameOf = (cell) => cell.subject.prefix + cell.mode.suffix;
/** A C++ test without modes has the backend 'none', and no level. */
const levelOf = ({backend, opt}) => backend === 'none' ? '' : ` O${opt}`;
const modeOf = (cell) => cell.mode.label ??= cell.mode.axes.backend + levelOf(cell.mode.axes);

/** Counts cells by status. */
class Tally {
  constructor(some = []) {
    this.counts = {};
    this.total = 0;
    this.failed = 0;
    for (const cell of some) this.add(cell);
  }

  add({outcome}) {
    this.counts[outcome.status] = this.of(outcome.status) + 1;
    this.total += 1;
    if (outcome.fails) this.failed += 1;
  }

  of(status) {
    return this.counts[status] ?? 0;
  }

  entries() {
    return run.statuses.filter((status) => this.of(status))
        .map((status) => [status, this.of(status)]);
  }
}

/** A wrong value says nothing of its cause, so the operators of a small case tell such apart. */
function causeOf({subject, outcome}) {
  if (outcome.status !== 'fail' || subject.operators.length === 0) return outcome.cause;
  const what = subject.operators.length <= 3 ? subject.operators.join(', ') : 'Larger graphs';
  return `${what}: ${outcome.cause}`;
}

/** What each kind of filter looks at. Any other key is the name of an axis, after 'axis.'. */
const FACETS = new Map([
  ['status', (cell) => [cell.outcome.status]],
  ['operator', (cell) => cell.subject.operators],
  ['type', (cell) => cell.subject.dtypes],
  ['opset', (cell) => cell.subject.opset ? [String(cell.subject.opset)] : []],
  ['cause', (cell) => [causeOf(cell)]],
]);

function matchesWord(cell, word) {
  const {subject, mode, outcome} = cell;
  subject.text ??= [
    subject.name, ...subject.operators, ...subject.dtypes, subject.prefix
  ].join(' ').toLowerCase();
  mode.text ??= mode.suffix.toLowerCase();
  outcome.text ??= `${outcome.status} ${outcome.message} ${outcome.reason ?? ''}`.toLowerCase();
  return outcome.text.includes(word) || (subject.text + mode.text).includes(word);
}

function select(filters) {
  let kept = cells;
  for (const [key, value] of filters) {
    if (key === 'search') {
      const words = value.toLowerCase().split(/\s+/).filter(Boolean);
      kept = kept.filter((cell) => words.every((word) => matchesWord(cell, word)));
    } else if (FACETS.has(key)) {
      kept = kept.filter((cell) => FACETS.get(key)(cell).includes(value));
    } else {
      const axis = key.replace('axis.', '');
      kept = kept.filter((cell) => String(cell.mode.axes[axis]) === value);
    }
  }
  return kept;
}
