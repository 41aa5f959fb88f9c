// The frame of the report, which draws what the address asks for.

const overall = new Tally(cells);

function aboutView() {
  return h(
      '.stack', null, copyable('Command', run.command),
      h('.pair', null,
        h('.stack', null, panel('Run', null, factTable(run.facts)),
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
  ['findings', {title: 'Findings', draw: findingsView}],
  ['causes', {title: 'Failures', draw: causesView}],
  ['operators', {title: 'Operators', draw: operatorsView}],
  ['support', {title: 'Types and opsets', draw: supportView}],
  ['cells', {title: 'Cells', draw: cellsView}],
  ['about', {title: 'About', draw: aboutView}],
]);
if (findings.length === 0) VIEWS.delete('findings');

function currentView() {
  if (VIEWS.has(state.get('view'))) return state.get('view');
  if (findings.length > 0) return 'findings';
  return overall.failed > 0 ? 'causes' : 'operators';
}

function drawFrame() {
  fill(byId('notices'), run.notices.map(noticeOf));
  fill(
      document.querySelector('main'), h('section', {id: 'summary'}),
      h('.controls', null, h('nav', {id: 'tabs', role: 'tablist'}), h('div', {id: 'selects'}),
        h('input', {
          'id': 'search',
          'type': 'search',
          'placeholder': 'Search cells, operators, messages',
          'aria-label': 'Search',
          'spellcheck': false,
        }),
        h('div', {id: 'chips'})),
      h('p.card.padded', {id: 'unknown', role: 'alert'}), h('section', {id: 'view'}),
      h('dialog', {'id': 'detail', 'aria-label': 'Cell', 'tabindex': -1}));
}

function drawSummary() {
  const byMode = new Map();
  for (const cell of cells) {
    entry(byMode, modeOf(cell), () => [cell.mode.axes, new Tally()])[1].add(cell);
  }
  const modeRow = (label) => {
    const [{backend, opt}, tally] = byMode.get(label);
    return h(
        'tr', null,
        h('td', null, backendName(backend), h('span.soft', null, levelOf({backend, opt}))),
        h('td', null, statusBar(tally.entries())), h('td.number', null, number(tally.of('pass'))),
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
      h('.card.padded.stack.verdict', null, topLine(run), statusBar(overall.entries()),
        h('.totals', null, overall.entries().map(total))),
      h('.card.padded.modes', null,
        h('table', null,
          h('tr', null, h('th', {colspan: 2}, 'Backend'), h('th.number', null, 'Passed'),
            h('th.number', null, 'Failed')),
          [...byMode.keys()].sort(naturally).map(modeRow))));
  fill(byId('command'), commandOf(run)).title = run.command;
  fill(byId('when'), `${startOf(run)} · ${duration(run.seconds)}`);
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
  const counts = {
    findings: selectFindings(kept).length,
    causes: new Tally(kept).failed,
    cells: kept.length
  };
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

/** The view that is on the page has this address, but for the cell. */
let drawnAddress;

function addressOfView() {
  const others = new URLSearchParams(state);
  others.delete('cell');
  return String(others);
}

function drawView(kept) {
  const empty = kept.length === 0 && !['about', 'findings'].includes(currentView());
  fill(
      byId('view'),
      empty ? h('.card.empty', null, 'No cell matches.') : VIEWS.get(currentView()).draw(kept));
}

function draw() {
  const focused = document.activeElement;
  const kept = select(filters());
  drawnAddress = addressOfView();
  listed = [];
  drawControls(kept);
  fill(byId('unknown'));
  drawView(kept);
  // The keyboard goes on from the same place, if the control that it was on has been drawn anew.
  if (!focused.isConnected) {
    const same = [...document.querySelectorAll('main button:enabled')].find(
        (element) => element.textContent === focused.textContent);
    (same ?? document.querySelector('#tabs [aria-selected=true]')).focus({preventScroll: true});
  }
}

function followAddress() {
  state = new URLSearchParams(location.hash.slice(1));
  byId('search').value = state.get('search') ?? '';
  const name = state.get('cell');
  const cell = name && cells.find((candidate) => nameOf(candidate) === name);
  if (!cell) byId('detail').close();
  if (drawnAddress !== addressOfView()) draw();
  fill(byId('unknown'), name && !cell && ['This run has no cell ', h('code', null, name)]);
  restorePlace();
  if (cell) openCell(cell);
}

function listen() {
  let typing;
  byId('search').addEventListener('input', ({target}) => {
    clearTimeout(typing);
    typing = setTimeout(() => navigate({search: target.value}, 'search'), 120);
  });
  byId('search').addEventListener('focus', endStep);
  const dialog = byId('detail');
  dialog.addEventListener('cancel', (event) => {
    event.preventDefault();
    leaveCell();
  });
  // Only the backdrop is the dialog itself and left of it.
  dialog.addEventListener('click', ({target, offsetX}) => {
    if (target === dialog && offsetX < 0) leaveCell();
  });
  addEventListener('keydown', (event) => {
    if (event.key !== '/' || event.target.matches('input')) return;
    event.preventDefault();
    byId('search').focus();
  });
  addEventListener('popstate', followAddress);
  addEventListener('scrollend', savePlace);
  let width = innerWidth;
  addEventListener('resize', () => {
    if (width !== innerWidth && currentView() === 'operators') drawView(select(filters()));
    width = innerWidth;
  });
  const controls = document.querySelector('.controls');
  new ResizeObserver(() => {
    document.documentElement.style.setProperty('--controls', `${controls.offsetHeight}px`);
  }).observe(controls);
}

drawFrame();
drawSummary();
drawSelects();
listen();
followAddress();
