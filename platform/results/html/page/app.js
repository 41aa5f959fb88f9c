// The frame of the page. The view, the filters and the open cell are in the address, for sharing.

let state = new URLSearchParams();
const overall = new Tally(cells);

function aboutView() {
  const facts =
      run.facts.map(([name, text]) => h('tr', null, h('th', null, name), h('td', null, text)));
  return h(
      '.stack', null, copyable('Command', run.command),
      h('.pair', null,
        h('.stack', null, panel('Run', null, h('table.plain', null, facts)),
          panel(
              'Devices', null,
              table(
                  'table.plain', ['Backend', 'Device', 'Details'],
                  run.devices.map(([backend, ...rest]) => [backendName(backend), ...rest])))),
        panel('Plugins', null, table('table.plain', ['Kind', 'Name', 'Version'], run.plugins))),
      run.rules.length > 0 &&
          panel(
              'Known failures', null,
              table('table.plain', ['Rule', 'Reason', 'Matched', 'Fired'], run.rules)));
}

const VIEWS = new Map([
  ['causes', {title: 'Failures', draw: causesView}],
  ['operators', {title: 'Operators', draw: operatorsView}],
  ['support', {title: 'Types and opsets', draw: supportView}],
  ['cells', {title: 'Cells', draw: cellsView}],
  ['about', {title: 'About', draw: aboutView}],
]);

function currentView() {
  if (VIEWS.has(state.get('view'))) return state.get('view');
  return overall.failed > 0 ? 'causes' : 'operators';
}

const filters = () => [...state].filter(
    ([key]) => key === 'search' || FACETS.has(key) || key.startsWith('axis.'));

/** An empty value removes its key. */
function remember(changes, method = 'replaceState') {
  for (const [key, value] of Object.entries(changes)) {
    if (value) {
      state.set(key, value);
    } else {
      state.delete(key);
    }
  }
  history[method](null, '', `#${state}`);
}

function navigate(changes) {
  remember(changes, 'pushState');
  draw();
}

function drawNotices() {
  const notice = (kind, title, text) =>
      h(`.notice.${kind}`, {role: 'alert'}, h('.wide', null, h('strong', null, title), text));
  fill(
      byId('notices'),
      run.unfinished > 0 &&
          notice(
              'stopped', 'This run was interrupted.',
              `${number(run.unfinished)} of its ${
                  counted(cells.length + run.unfinished, 'cell')} ` +
                  'never ran, and may hide failures.'),
      run.untested !== '' && notice('stopped', 'Something was not tested:', run.untested),
      run.simulated.length > 0 &&
          notice(
              'simulator', `${run.simulated.join(', ')} ran on a simulator.`,
              'Those results and times say nothing about real hardware.'));
}

function verdict() {
  const {total, failed} = overall;
  const unjudged = ({outcome}) => ['inconclusive', 'unsupported'].includes(outcome.status);
  if (failed > 0 && cells.every((cell) => !cell.outcome.fails || unjudged(cell))) {
    return ['fail', number(failed), ` of ${counted(total, 'cell')} could not be judged`];
  }
  if (failed > 0) return ['fail', number(failed), ` of ${counted(total, 'cell')} failed`];
  if (run.unfinished > 0) return ['timeout', 'Interrupted', ` after ${counted(total, 'cell')}`];
  const judged = overall.of('pass') + overall.of('xfail') + overall.of('flaky');
  if (judged === 0) return ['timeout', 'No verdict', ` in ${counted(total, 'cell')}`];
  if (run.untested) return ['timeout', 'Partly untested', `, with ${counted(total, 'cell')}`];
  return ['pass', 'No failures', ` in ${counted(total, 'cell')}`];
}

function drawSummary() {
  const [colour, stress, rest] = verdict();
  const byMode = new Map();
  for (const cell of cells) {
    entry(byMode, modeOf(cell), () => [cell.mode.axes, new Tally()])[1].add(cell);
  }
  const modeRow = (label) => {
    const [{backend, opt}, tally] = byMode.get(label);
    return h(
        'tr', null,
        h('td', null, backendName(backend), h('span.soft', null, levelOf({backend, opt}))),
        h('td', null, statusBar(tally)), h('td.number', null, number(tally.of('pass'))),
        h(tally.failed > 0 ? 'td.number.bad' : 'td.number.soft', null, number(tally.failed)));
  };
  const total = ([status, count]) => {
    const click = () => navigate({status: state.get('status') === status ? '' : status});
    return h(
        'button.total', {click, 'style': tone(status), 'data-status': status},
        h('b', null, number(count)), h('span', null, h('i.dot'), ` ${status}`));
  };
  fill(
      byId('summary'),
      h('.card.padded.stack.verdict', null,
        h('h1', {style: tone(colour)}, h('em', null, stress), rest), statusBar(overall),
        h('.totals', null, overall.entries().map(total))),
      h('.card.padded.modes', null,
        h('table', null,
          h('tr', null, h('th', {colspan: 2}, 'Backend'), h('th.number', null, 'Passed'),
            h('th.number', null, 'Failed')),
          [...byMode.keys()].sort(naturally).map(modeRow))));
  document.title = `${stress}${rest} · Assay`;
  document.querySelector('.brand').style = tone(colour);
  fill(byId('command'), run.command.replace(/^[\w./-]*\//, '')).title = run.command;
  fill(
      byId('when'),
      `${run.started.replace('T', ' ').replace(/:\d\dZ/, ' UTC')} · ${duration(run.seconds)}`);
}

/** One for the status, and one for each axis that has a choice. */
function drawSelects() {
  const MOST_CHOICES = 300;
  const choices = new Map([['status', new Set(overall.entries().map(([status]) => status))]]);
  for (const mode of new Set(cells.map((cell) => cell.mode))) {
    for (const [axis, value] of Object.entries(mode.axes)) {
      entry(choices, `axis.${axis}`, () => new Set()).add(String(value));
    }
  }
  const selectFor = ([name, values]) => {
    const label = name.replace('axis.', '');
    const change = ({target}) => navigate({[name]: target.value});
    return values.size > 1 && values.size <= MOST_CHOICES &&
        h('select', {name, change, 'aria-label': label}, h('option', {value: ''}, `Any ${label}`),
          [...values].sort(naturally).map((value) => h('option', {value}, value)));
  };
  fill(byId('selects'), [...choices].map(selectFor));
}

function drawControls(kept) {
  const counts = {causes: new Tally(kept).failed, cells: kept.length};
  const byStatus = state.has('status') && counts.causes === 0;
  const tab = ([view, {title}]) => {
    const plain = view === 'causes' && byStatus;
    return h(
        'button', {
          'click': () => navigate({view}),
          'role': 'tab',
          'data-view': view,
          'aria-selected': view === currentView(),
        },
        plain ? 'Causes' : title,
        view in counts && !plain && h('small', null, number(counts[view])));
  };
  fill(byId('tabs'), [...VIEWS].map(tab));
  const chip = ([key, value]) =>
      h('button.button.clip', {click: () => navigate({[key]: ''}), title: 'Remove this filter'},
        `✕ ${key.replace('axis.', '')}: ${value}`);
  fill(byId('chips'), filters().filter(([key]) => key !== 'search').map(chip));
  for (const element of byId('selects').children) element.value = state.get(element.name) ?? '';
  for (const element of document.querySelectorAll('.total')) {
    element.setAttribute('aria-pressed', element.dataset.status === state.get('status'));
  }
}

function draw() {
  const kept = select(filters());
  drawControls(kept);
  const empty = kept.length === 0 && currentView() !== 'about';
  fill(
      byId('view'),
      empty ? h('.card.empty', null, 'No cell matches.') : VIEWS.get(currentView()).draw(kept));
}

function followAddress() {
  state = new URLSearchParams(location.hash.slice(1));
  byId('search').value = state.get('search') ?? '';
  draw();
  const name = state.get('cell');
  const cell = name && cells.find((candidate) => nameOf(candidate) === name);
  if (cell) {
    openCell([cell], 0);
  } else {
    byId('detail').close();
  }
}

function listen() {
  let typing;
  byId('search').addEventListener('input', ({target}) => {
    clearTimeout(typing);
    typing = setTimeout(() => {
      remember({search: target.value});
      draw();
    }, 120);
  });
  const dialog = byId('detail');
  dialog.addEventListener('close', () => dialog.open || remember({cell: ''}));
  // Only the backdrop is the dialog itself and left of it.
  dialog.addEventListener('click', ({target, offsetX}) => {
    if (target === dialog && offsetX < 0) dialog.close();
  });
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target === byId('search')) return;
    event.preventDefault();
    byId('search').focus();
  });
  addEventListener('popstate', followAddress);
}

drawNotices();
drawSummary();
drawSelects();
listen();
followAddress();
