// The views that list cells: by cause, and all of them.

const ROW_HEIGHT = 34;

const compareText = (a, b) => a < b ? -1 : Number(a > b);
const byName = (a, b) =>
    compareText(a.subject.prefix, b.subject.prefix) || compareText(a.mode.suffix, b.mode.suffix);

/** `list` is what the arrows of the cell's panel step through. */
function cellRow(list, position) {
  const cell = list[position];
  return h(
      'button.row', {click: () => openCell(list, position)}, badge(cell.outcome.status),
      h('span.mono.name', {title: nameOf(cell)}, h('span.clip', null, cell.subject.prefix),
        h('span.soft.clip', null, cell.mode.suffix)),
      h('span.soft.clip', null, headline(cell.outcome.message)),
      h('span.soft.number', null, duration(cell.micros / 1e6)));
}

function causeGroup({cause, members}, ordered, start, open) {
  const SHOWN = 5;
  const {status} = members[0].outcome;
  const told = ({outcome}) => headline(outcome.reason ?? outcome.message);
  const alike = status !== 'fail' && members.every((cell) => told(cell) === told(members[0]));
  const title = (alike ? told(members[0]) : cause) || 'no message';
  const rest =
      h('button.row.more', {click: () => navigate({view: 'cells', status, cause})},
        `Show all ${number(members.length)}`);
  return h(
      'details.group', open ? {open: ''} : null,
      h('summary', null, badge(status), h('span.clip', {title}, title),
        h('.tags', null, someTags([...new Set(members.map(modeOf))].sort(naturally), 3)),
        h('span.soft.number', null, counted(members.length, 'cell'))),
      members.slice(0, SHOWN).map((_, i) => cellRow(ordered, start + i)),
      members.length > SHOWN && rest);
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
  const ordered = shown.flatMap((group) => group.members.sort(byName));
  let start = 0;
  const cards = shown.map((group, i) => {
    start += group.members.length;
    return causeGroup(group, ordered, start - group.members.length, i === 0 || groups.length <= 5);
  });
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

/** Only the rows in sight exist. */
function cellsView(kept) {
  // Browsers limit an element's height, so beyond this a pixel scrolls more than a pixel's worth.
  const TALLEST = 8e6;
  const order = ORDERS.has(state.get('sort')) ? state.get('sort') : 'status';
  const list = [...kept].sort(ORDERS.get(order));
  const height = Math.min(list.length * ROW_HEIGHT, TALLEST);
  const rows = h('div');
  const scroller = h('.scroller', {scroll: draw}, h('div', {style: `height:${height}px`}, rows));
  function draw() {
    const {scrollTop, clientHeight} = scroller;
    const share = scrollTop / Math.max(height - clientHeight, 1);
    const offset = scrollTop + share * (list.length * ROW_HEIGHT - height);
    const first = Math.floor(offset / ROW_HEIGHT);
    const count = Math.min(Math.ceil(screen.height / ROW_HEIGHT) + 20, list.length - first);
    rows.style.top = `${scrollTop - offset % ROW_HEIGHT}px`;
    fill(rows, Array.from({length: count}, (_, i) => cellRow(list, first + i)));
  }
  draw();
  const head = (selector, sort, text) =>
      h(selector, {'click': () => navigate({sort}), 'aria-pressed': sort === order}, text);
  return h(
      '.card.cells', null,
      h('.row.heading', null, head('button', 'status', 'Status'), head('button', 'name', 'Cell'),
        h('span', null, 'Message'), head('button.number', 'time', 'Time')),
      scroller);
}
