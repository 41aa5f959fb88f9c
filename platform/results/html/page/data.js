// The run, read from the blocks of JSON that report.cc writes, and the filter over it.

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

function backendName(backend) {
  return [backend, run.simulated.includes(backend) && h('span.simulated', null, 'simulated')];
}

const findings = readJson(byId('findings'));
/** A field of a finding's triage.json, with commas between the items of a list. */
const fieldOf = (finding, key) => (finding.fields[key] ?? []).join(', ');

/** A fuzzed cell names its findings. After a run, a finding names its cells. */
function linkFindings() {
  const byFindingId = new Map();
  const byCell = new Map();
  findings.forEach((finding, index) => {
    const facts = ['status', 'blame', 'needs', 'first_wrong_node', 'message', 'reason'];
    const operators = (fieldOf(finding, 'needs') || fieldOf(finding, 'operators')).split(/[ ,&]+/);
    const words =
        [finding.id, finding.title, finding.state, ...facts.map((key) => fieldOf(finding, key))];
    Object.assign(finding, {index, operators, cells: [], text: words.join(' ').toLowerCase()});
    byFindingId.set(finding.id, finding);
    for (const name of finding.fields.cells ?? []) entry(byCell, name, () => []).push(finding);
  });
  if (findings.length === 0) return;
  for (const cell of cells) {
    const named = cell.outcome.findings?.map((id) => byFindingId.get(id)).filter(Boolean);
    cell.findings =
        named ?? (cell.outcome.status === 'pass' ? undefined : byCell.get(nameOf(cell)));
    for (const finding of cell.findings ?? []) finding.cells.push(cell);
  }
}
linkFindings();

/** A cell that passes speaks for all its operators, and any other only against the accused. */
function operatorsJudgedBy({subject, mode, outcome, findings: causes}) {
  if (outcome.status === 'pass' || outcome.status === 'xpass') return subject.operators;
  const own = (causes ?? []).filter(({state}) => (state === 'new') === outcome.fails);
  const isOfOthers = (finding) => fieldOf(finding, 'oracle_accepts') === 'true' ||
      (fieldOf(finding, 'blame').includes('passes:') && mode.axes.backend !== 'reference');
  if (own.length > 0 && own.every(isOfOthers)) return [];
  // A finding of several nodes, such as a wrong fusion, accuses them all.
  const proven =
      own.filter((finding) => fieldOf(finding, 'needs_known') !== 'false' && !isOfOthers(finding));
  const needed = subject.operators.filter(
      (op) => proven.some(({operators}) => operators.includes(op.replace('::', '.'))));
  return needed.length > 0 ? needed : outcome.accused ?? [];
}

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

/** A wrong value says nothing of its cause, so the operators tell such failures apart. */
function causeOf(cell) {
  const {subject, outcome} = cell;
  if (outcome.status !== 'fail' || subject.operators.length === 0) return outcome.cause;
  const accused = operatorsJudgedBy(cell);
  const operators = accused.length > 0 ? accused : subject.operators;
  return `${operators.length <= 3 ? operators.join(', ') : 'Larger graphs'}: ${outcome.cause}`;
}

/** What each kind of filter looks at. Any other key is the name of an axis, after 'axis.'. */
const FACETS = new Map([
  ['status', (cell) => [cell.outcome.status]],
  ['operator', operatorsJudgedBy],
  ['finding', (cell) => (cell.findings ?? []).map(({id}) => id)],
  ['type', (cell) => cell.subject.dtypes],
  ['opset', (cell) => cell.subject.opset ? [String(cell.subject.opset)] : []],
  ['cause', (cell) => [causeOf(cell)]],
]);

const plainName = (operator) => operator.split(/::|\./).at(-1).toLowerCase();
let operatorNames;

/** Returns a test of cells and one of findings. An operator's name matches only that operator. */
function testsOf(word) {
  operatorNames ??= new Set(
      [...new Set(cells.map((cell) => cell.subject))].flatMap((s) => s.operators.map(plainName)));
  if (operatorNames.has(word)) {
    const has = ({operators}) => operators.some((op) => plainName(op) === word);
    return {ofCell: (cell) => has(cell.subject), ofFinding: has};
  }
  const ofFinding = (finding) => finding.text.includes(word);
  const ofCell = ({subject, mode, outcome, findings: causes}) => {
    subject.text ??= [
      subject.name, ...subject.operators, ...subject.dtypes, subject.source, subject.prefix
    ].join(' ').toLowerCase();
    mode.text ??= mode.suffix.toLowerCase();
    outcome.text ??= `${outcome.status} ${outcome.message} ${outcome.reason ?? ''}`.toLowerCase();
    return outcome.text.includes(word) || (subject.text + mode.text).includes(word) ||
        causes?.some(ofFinding);
  };
  return {ofCell, ofFinding};
}

const searchTests = (text) => text.toLowerCase().split(/\s+/).filter(Boolean).map(testsOf);

function select(filters) {
  let kept = cells;
  for (const [key, value] of filters) {
    if (key === 'search') {
      const tests = searchTests(value);
      kept = kept.filter((cell) => tests.every(({ofCell}) => ofCell(cell)));
    } else if (FACETS.has(key)) {
      kept = kept.filter((cell) => FACETS.get(key)(cell).includes(value));
    } else {
      const axis = key.replace('axis.', '');
      kept = kept.filter((cell) => String(cell.mode.axes[axis]) === value);
    }
  }
  return kept;
}
