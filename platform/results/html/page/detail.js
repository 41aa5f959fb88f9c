// The panel of one cell.

/**
 * `errors` counts elements: those that are equal, those in each decade, and those that are not
 * finite. Heights are logarithmic, so that one stray element shows beside a million.
 */
function histogram(title, {equal, decades, infinite}) {
  const MOST_BINS = 10;
  const powers = decades.map(([power]) => power);
  const bins = [{label: '0', count: equal, colour: 'unsupported', range: 'equal'}];
  if (powers.length > 0) {
    const highest = Math.max(...powers);
    const lowest = Math.min(...powers, highest - 4);
    const step = Math.ceil((highest - lowest + 1) / MOST_BINS);
    for (let low = lowest; low <= highest; low += step) {
      const inside = decades.filter(([power]) => power >= low && power < low + step);
      const labelled = (highest - lowest) / step < 6 || bins.length % 2 === 0;
      bins.push({
        label: labelled ? `1e${low}` : '',
        count: inside.reduce((sum, [, count]) => sum + count, 0),
        colour: 'accent',
        range: `from 1e${low} up to 1e${low + step}`,
      });
    }
  }
  if (infinite > 0) bins.push({label: '∞', count: infinite, colour: 'accent', range: 'NaN or ∞'});
  const tallest = Math.log1p(Math.max(...bins.map((bin) => bin.count)));
  const brief = new Intl.NumberFormat('en', {notation: 'compact'});
  const column = ({label, count, colour, range}) =>
      h('div', {title: `${counted(count, 'element')}: ${range}`},
        h('.column', null, count > 0 && h('span', null, brief.format(count)),
          h('i', {style: `${tone(colour)}height:${66 * Math.log1p(count) / tallest}px`})),
        h('span', null, label));
  return h('div', null, note(title), h('.histogram', null, bins.map(column)));
}

function outputPanel({output, type, absolute, relative}) {
  return panel(
      ['Output ', h('code', null, output)], tag(type),
      h('.histograms', null, histogram('Elements by absolute error', absolute),
        histogram('Elements by relative error', relative)),
      note('These count every difference, also one within its bound.'));
}

function accuracyPanel(figures) {
  const bound = figures.at(-1)[4];
  const of = figures.at(-1)[0] === 'layers' ? 'any layer' : 'an output';
  const meaning = bound === '-' ?
      'How tight the check was is not known.' :
      bound === '0' ?
      'The check was exact.' :
      bound === 'inf' ?
      'The check put no bound on a typical element.' :
      `The check would have caught a relative error above ${bound} in a typical element of ${of}.`;
  return panel(
      'Accuracy', null,
      table(
          'table.plain.accuracy', ['Of', 'Worst error', 'Cosine', 'Signal to noise', 'Bound'],
          figures),
      note(meaning));
}

function cellHeader(cell, step) {
  const {subject, mode, outcome} = cell;
  const arrow = (by, text, label) => {
    const element = h('button.button', {'click': () => step(by), 'aria-label': label}, text);
    element.disabled = !listed[listed.indexOf(cell) + by];
    return element;
  };
  const axes = Object.entries(mode.axes).filter(([axis]) => axis !== 'backend');
  return h(
      'header.stack', null,
      h('.spread', null, badge(outcome.status), h('h2', null, nameOf(cell)),
        h('.buttons', null, arrow(-1, '←', 'Previous cell'), arrow(1, '→', 'Next cell'),
          button('Close', leaveCell))),
      h('.tags', null,
        mode.axes.backend !== 'none' &&
            [
              tag(backendName(mode.axes.backend)),
              axes.map(([axis, value]) => tag(`${axis} ${value}`))
            ],
        subject.opset > 0 && tag(`opset ${subject.opset}`), someTags(subject.dtypes, 4),
        someTags(subject.operators, 6), tag(duration(cell.micros / 1e6))));
}

function cellPanels(cell) {
  const {message, reason, command, folder, fails, status} = cell.outcome;
  const layers = readJson(byId(`layers-${cell.index}`));
  const detail = readJson(byId(`detail-${cell.index}`) ?? (layers && byId(layers.model)));
  const {graph, outputs = [], logs = [], problems = []} = detail ?? {};
  const drawn = graph && graphView(graph, layers?.wrong);
  const verdict = command ? message.replace(`\nrerun: ${command}`, '') : message;
  return h(
      '.panels', null,
      h('.stack', null, panel('Verdict', null, verdictText(verdict || status)),
        cell.subject.source && panel('Source', null, h('code.source', null, cell.subject.source)),
        reason && panel('Known failure', null, h('p', null, reason)),
        layers && layersPanel(layers, (value) => drawn?.showValue?.(value)),
        cell.figures && accuracyPanel(cell.figures), outputs.map(outputPanel),
        logs.map(({name, text}) => panel(name, null, h('pre.sunk', {tabindex: 0}, text))),
        problems.map(note), fails && !detail && run.limits.map(note),
        folder && note(['Saved in ', h('code', null, folder)])),
      h('.stack', null, command && copyable('Run it again', command),
        drawn && panel('Graph', null, drawn)));
}

function findingPanel(finding) {
  return h(
      '.card.group.cause', null, h('.spread', null, findingHead(finding).slice(0, 2)),
      findingBody(finding));
}

function openCell(cell) {
  // A link may lead to a cell that its view does not list.
  if (!listed.includes(cell)) listed = inOrder(select(filters()));
  if (!listed.includes(cell)) listed = inOrder(cells);
  const step = (by) => {
    const next = listed[listed.indexOf(cell) + by];
    if (next) goToCell(next);
  };
  const dialog = byId('detail');
  fill(dialog, cellHeader(cell, step), cellPanels(cell), (cell.findings ?? []).map(findingPanel));
  dialog.onkeydown = ({key, target, altKey, metaKey}) => {
    const by = {ArrowLeft: -1, ArrowRight: 1}[key];
    if (by && !altKey && !metaKey && !target.matches('input, .picture')) step(by);
  };
  if (!dialog.open) dialog.showModal();
  dialog.focus({preventScroll: true});
  dialog.scrollTop = 0;
}

function goToCell(cell) {
  // Stepping on from a cell that a link opened must not leave that cell behind in the history.
  if (state.has('cell') && history.state?.step !== 'cell') history.replaceState({step: 'link'}, '');
  remember({cell: nameOf(cell)}, history.state?.step === 'link' ? 'link' : 'cell');
  openCell(cell);
}

function leaveCell() {
  if (history.state?.step === 'cell') return history.back();
  remember({cell: ''});
  byId('detail').close();
}
