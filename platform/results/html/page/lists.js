// The views that list cells: by cause, and all of them.

/** The arrows of a cell's panel step through this list, which the view sets. */
let listed = [];

const compareText = (a, b) => a < b ? -1 : Number(a > b);
const byName = (a, b) =>
    compareText(a.subject.prefix, b.subject.prefix) || compareText(a.mode.suffix, b.mode.suffix);

function cellRow(cell) {
  return h(
      'button.row', {'click': () => goToCell(cell), 'data-cell': cell.index},
      badge(cell.outcome.status),
      h('span.mono.name', {title: nameOf(cell)}, h('span.clip', null, cell.subject.prefix),
        h('span.soft.clip', null, cell.mode.suffix)),
      h('span.soft.clip', null, headline(cell.outcome.message)),
      h('span.soft.number', null, duration(cell.micros / 1e6)));
}

function causeGroup({cause, members}, open) {
  const SHOWN = 5;
  const {status} = members[0].outcome;
  const told = ({outcome}) => headline(outcome.reason ?? outcome.message);
  const alike = status !== 'fail' && members.every((cell) => told(cell) === told(members[0]));
  const title = (alike ? told(members[0]) : cause) || 'no message';
  const rest =
      h('button.row.more', {click: () => navigate({view: 'cells', status, cause})},
        `Show all ${number(members.length)}`);
  return foldable(
      'details.group',
      h('summary', null, badge(status), h('span.clip', {title}, title),
        h('.tags', null, someTags([...new Set(members.map(modeOf))].sort(naturally), 3)),
        h('span.soft.number', null, counted(members.length, 'cell'))),
      () => h('div', null, members.slice(0, SHOWN).map(cellRow), members.length > SHOWN && rest),
      open);
}

/** Failures; or, when a status is chosen, the cells that have it. */
function causesView(kept) {
  const MOST_GROUPS = 200;
  const byCause = new Map();
  for (const cell of kept) {
    if (!cell.outcome.fails && !state.has('status')) continue;
    const cause = causeOf(cell);
    entry(byCause, `${cell.outcome.status} ${cause}`, () => ({cause, members: []}))
        .members.push(cell);
  }
  if (byCause.size === 0) return h('.card.empty', null, 'No failures here.');
  const groups = [...byCause.values()].sort(
      (a, b) => b.members.length - a.members.length || naturally(a.cause, b.cause));
  const shown = groups.slice(0, MOST_GROUPS);
  listed = shown.flatMap((group) => group.members.sort(byName));
  const cards = shown.map((group, i) => causeGroup(group, i === 0 || groups.length <= 5));
  return h(
      '.stack', null, h('.card.groups', null, cards),
      groups.length > MOST_GROUPS &&
          note(
              `These are the ${MOST_GROUPS} largest of ${number(groups.length)} groups. ` +
              'Search or filter to see the others.'),
      run.limits.map(note));
}

const ORDERS = new Map([
  [
    'status',
    (a, b) => b.outcome.fails - a.outcome.fails ||
        (a.outcome.status === 'pass') - (b.outcome.status === 'pass') || byName(a, b),
  ],
  ['name', byName],
  ['time', (a, b) => b.micros - a.micros],
]);

function inOrder(kept) {
  return [...kept].sort(ORDERS.get(state.get('sort')) ?? ORDERS.get('status'));
}

function pager(page, pages, text) {
  const step = (label, to) => {
    const element = button(label, () => navigate({page: to > 1 && String(to)}));
    element.disabled = to === page || to < 1 || to > pages;
    return element;
  };
  return h(
      'nav.spread.pager', {'aria-label': 'Pages'}, note(text),
      h('.buttons', null, step('First', 1), step('Previous', page - 1), step('Next', page + 1),
        step('Last', pages)));
}

/** It has pages of real rows, so that Tab and the browser's own search get through them. */
function cellsView(kept) {
  const ROWS = 200;
  listed = inOrder(kept);
  const pages = Math.ceil(listed.length / ROWS);
  const page = Math.min(Math.max(Math.floor(state.get('page')) || 1, 1), pages);
  const first = (page - 1) * ROWS;
  const rows = listed.slice(first, first + ROWS);
  const range =
      `${number(first + 1)} to ${number(first + rows.length)} of ${number(listed.length)}`;
  const head = (selector, sort, text) =>
      h(selector,
        {'click': () => navigate({sort}), 'aria-pressed': sort === (state.get('sort') ?? 'status')},
        text);
  return h(
      '.stack', null, pages > 1 && pager(page, pages, range),
      h('.card.cells', null,
        h('.row.heading', null, head('button', 'status', 'Status'), head('button', 'name', 'Cell'),
          h('span', null, 'Message'), head('button.number', 'time', 'Time')),
        rows.map(cellRow)),
      pages > 1 && pager(page, pages, range));
}
