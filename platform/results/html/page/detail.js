// The panel of one cell.

/**
 * `errors` counts elements: those that are equal, those in each decade, and those that are not
 * finite. Heights are logarithmic, so that one stray element shows beside a million.
 */
function histogram(title, {equal, decades, infinite}) {
  const MOST_BINS = 10;
  const powers = decades.map(([power]) => power);
  const bins = [{label: '0', count: equal, colour: 'pass', range: 'equal'}];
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
  if (infinite > 0) bins.push({label: '∞', count: infinite, colour: 'fail', range: 'NaN or ∞'});
  const tallest = Math.log1p(Math.max(...bins.map((bin) => bin.count)));
  const brief = new Intl.NumberFormat('en', {notation: 'compact'});
  const column = ({label, count, colour, range}) =>
      h('div', {title: `${counted(count, 'element')}: ${range}`},
        h('.column', null, count > 0 && h('span', null, brief.format(count)),
          h('i', {style: `${tone(colour)}height:${66 * Math.log1p(count) / tallest}px`})),
        h('span', null, label));
  return h('div', null, note(title), h('.histogram', null, bins.map(column)));
}

function differencePanel({output, type, summary, worst, absolute, relative}) {
  const heads = ['Index', 'Expected', 'Actual', 'Absolute error', 'Relative error'];
  return panel(
      ['Output ', h('code', null, output)], tag(type), note(summary),
      absolute &&
          h('.histograms', null, histogram('Elements by absolute error', absolute),
            histogram('Elements by relative error', relative)),
      note('The worst elements'),
      table('table.plain.elements', heads.slice(0, worst[0].length), worst));
}

function accuracyPanel(figures) {
  return panel(
      'Accuracy', null,
      table(
          'table.plain.accuracy', ['Of', 'Worst error', 'Cosine', 'Signal to noise', 'Bound'],
          figures),
      note('The bound is the size of bug that would have passed.'));
}

function picturePanel(svg) {
  const image = new DOMParser().parseFromString(svg, 'image/svg+xml').documentElement;
  const frame = h('.picture', null, image);
  // Smaller than this, it could not be read, and scrolls instead.
  image.style.minWidth = `${image.getAttribute('width') / 2}px`;
  const zoom = ({target}) => {
    target.textContent =
        frame.closest('.panels').classList.toggle('enlarged') ? 'Shrink' : 'Enlarge';
  };
  return panel('Graph', button('Enlarge', zoom), frame);
}

function cellHeader(list, position) {
  const cell = list[position];
  const {subject, mode, outcome} = cell;
  const step = (by, text, label) => {
    const arrow = h(
        'button.button', {'click': () => openCell(list, position + by), 'aria-label': label}, text);
    arrow.disabled = !list[position + by];
    return arrow;
  };
  const axes = Object.entries(mode.axes).filter(([axis]) => axis !== 'backend');
  return h(
      'header.stack', null,
      h('.spread', null, badge(outcome.status), h('h2', null, nameOf(cell)),
        h('.buttons', null, step(-1, '←', 'Previous cell'), step(1, '→', 'Next cell'),
          button('Close', () => byId('detail').close()))),
      h('.tags', null, tag(backendName(mode.axes.backend)),
        axes.map(([axis, value]) => tag(`${axis} ${value}`)),
        subject.opset > 0 && tag(`opset ${subject.opset}`), someTags(subject.dtypes, 4),
        someTags(subject.operators, 6), tag(duration(cell.micros / 1e6))));
}

function openCell(list, position) {
  const cell = list[position];
  const {message, reason, command, folder, fails} = cell.outcome;
  const detail = readJson(byId(`detail-${cell.index}`));
  const {picture, differences = [], logs = [], problems = []} = detail ?? {};
  const dialog = byId('detail');
  fill(
      dialog, cellHeader(list, position),
      h('.panels', null,
        h('.stack', null, panel('Verdict', null, h('pre', null, message || cell.outcome.status)),
          reason && panel('Known failure', null, h('p', null, reason)),
          cell.figures && accuracyPanel(cell.figures), differences.map(differencePanel),
          logs.map(({name, text}) => panel(name, null, h('pre.sunk', null, text))),
          problems.map(note), fails && !detail && run.limits.map(note),
          folder && note(['Saved in ', h('code', null, folder)])),
        h('.stack', null, command && copyable('Run it again', command),
          picture && picturePanel(picture))));
  dialog.onkeydown = ({key}) => {
    const next = position + ({ArrowLeft: -1, ArrowRight: 1}[key] ?? NaN);
    if (list[next]) openCell(list, next);
  };
  if (!dialog.open) dialog.showModal();
  dialog.focus();
  dialog.scrollTop = 0;
  remember({cell: nameOf(cell)});
}
