// The causes that triage and fuzzing have found.

function blameOf(finding) {
  if (fieldOf(finding, 'blame_known') === 'false') return 'not known';
  return (finding.fields.blame ?? []).join(' and ') || 'no pass is at fault';
}

function findingFacts(finding) {
  const field = (key) => fieldOf(finding, key);
  const levels = (finding.fields.fails_at ?? []).map((level) => `O${level}`).join(', ');
  return factTable([
    ['Blame', blameOf(finding)],
    ['First wrong node', field('first_wrong_node')],
    ['Needs', field('needs')],
    ['Fails at', levels && `${levels}${field('simulated') === 'true' ? ', on a simulator' : ''}`],
    [
      'Reduced',
      field('nodes_after') &&
          `from ${field('nodes_before')} to ${counted(Number(field('nodes_after')), 'node')}`
    ],
    ['Found in', field('cell')],
    ['Reason', field('reason')],
    ['Folder', finding.state === 'new' && finding.source],
    ...(finding.fields.notes ?? []).map((text) => ['Note', text]),
  ]);
}

function findingBody(finding) {
  if (finding.state === 'fixed') return h('.finding', null, note('Its case now passes.'));
  const {graph, after, script, problems = []} = readJson(byId(`finding-${finding.index}`)) ?? {};
  const field = (key) => fieldOf(finding, key);
  const afterPasses = field('after_passes');
  const showCells = () => {
    byId('detail').close();
    // The button counts all the finding's cells, so no other filter may hide one.
    const cleared = Object.fromEntries(filters().map(([key]) => [key, '']));
    byId('search').value = '';
    navigate({...cleared, view: 'cells', finding: finding.id});
  };
  return h(
      '.finding', null,
      h('.stack', null, findingFacts(finding),
        field('message') && subpanel('The reduced case gives', null, verdictText(field('message'))),
        field('rerun') && copyable('Run it again', field('rerun'), subpanel),
        script &&
            h('details.script', null, h('summary', null, 'repro.py, which needs no Assay'),
              copyable('Put it beside the folder reduced/', script, subpanel)),
        problems.map(note),
        finding.cells.length > 0 &&
            h('div', null, button(`Show ${counted(finding.cells.length, 'cell')}`, showCells))),
      h('.graphs', null,
        graph &&
            subpanel(afterPasses ? 'Before the pass' : 'Reduced graph', null, graphView(graph)),
        afterPasses &&
            subpanel(
                'After the pass', null,
                after ? graphView(after) : h('pre.sunk', null, afterPasses))));
}

function findingHead(finding) {
  const count = Number(fieldOf(finding, 'occurrences')) || finding.cells.length;
  const status = fieldOf(finding, 'status');
  const colour = {new: 'fail', known: 'xfail', fixed: 'pass'}[finding.state];
  return [
    h('span.badge', {style: tone(colour)}, finding.state),
    h('span.clip', {title: finding.title}, finding.title),
    h('.tags', null, status && tag(status)),
    h('span.soft.number', null, count > 0 && counted(count, 'cell')),
  ];
}

/** A search alone keeps the findings that it matches, if any. Otherwise their cells decide. */
function selectFindings(kept) {
  if (filters().length === 0) return findings;
  const ofKept = new Set(kept.flatMap((cell) => cell.findings ?? []));
  const tests = filters().length === 1 && state.has('search') && searchTests(state.get('search'));
  const matches = (finding) => tests && tests.every(({ofFinding}) => ofFinding(finding));
  const direct = findings.filter(matches);
  return direct.length > 0 ? direct : findings.filter((finding) => ofKept.has(finding));
}

function findingsView(kept) {
  const shown = selectFindings(kept);
  if (shown.length === 0) return h('.card.empty', null, 'No finding matches.');
  const group = (finding, i) => foldable(
      'details.group', h('summary', null, findingHead(finding)), () => findingBody(finding),
      (i === 0 && finding.state === 'new') || shown.length === 1);
  const isListedWhole = (finding) =>
      finding.cells.length >= Number(fieldOf(finding, 'occurrences'));
  const rest = kept.filter((cell) => cell.outcome.fails && !cell.findings?.length).length;
  return h(
      '.stack', null, h('.card.groups', null, shown.map(group)),
      rest > 0 && findings.every(isListedWhole) &&
          h('p', null, `No finding explains ${counted(rest, 'failing cell')}. `,
            h('button.link', {click: () => navigate({view: 'causes'})}, 'See the failures')));
}
