// Something that cases have, against the backends: operators as a heat map, the rest as bars.

/** Red if a cell accuses the operator, blue if only known failures do, and else green or grey. */
function tileLook({passed = 0, wrong = 0, known = 0, missing = 0}) {
  if (wrong > 0) return ['.tile.failing', `✕ ${number(wrong)}`];
  if (known > 0) return ['.tile.known', `${number(known)} known`];
  if (passed === 0) return ['.tile.missing', missing > 0 ? 'missing' : 'unjudged'];
  if (missing === 0) return ['.tile.passing', number(passed)];
  return ['.tile.partial', `${number(passed)}/${number(passed + missing)}`];
}

function legend() {
  const sample = (counts, meaning) => {
    const [selector, text] = tileLook(counts);
    return h('span.key', null, h(selector, null, text), meaning);
  };
  return h(
      '.legend', null, sample({passed: 8}, 'pass'),
      sample({passed: 5, missing: 3}, 'partly supported'), sample({missing: 8}, 'not supported'),
      sample({known: 2}, 'known failures'), sample({wrong: 2}, 'failures'));
}

/** The facet's values and the backends, both sorted, and a button for each pair that has cells. */
function crossTable(kept, facet) {
  const MOST_VALUES = 1000;
  const rows = new Map();
  const backends = new Set();
  const valuesOf = FACETS.get(facet);
  for (const cell of kept) {
    const backend = cell.mode.axes.backend;
    backends.add(backend);
    for (const value of valuesOf(cell)) {
      entry(entry(rows, value, () => new Map()), backend, () => new Tally()).add(cell);
    }
  }
  const names = [...backends].sort(naturally);
  const entryFor = (value, backend, draw) => {
    const tally = rows.get(value).get(backend);
    if (!tally) return null;
    const counts = tally.entries().map(([status, count]) => `${number(count)} ${status}`);
    const click = () => navigate({'view': 'cells', [facet]: value, 'axis.backend': backend});
    return draw(tally, {click, title: `${value} on ${backend}: ${counts.join(', ')}`});
  };
  return {
    backends: names,
    // Operators of other domains come last.
    values: [...rows.keys()]
                .sort((a, b) => a.includes('::') - b.includes('::') || naturally(a, b))
                .slice(0, MOST_VALUES),
    limit: rows.size > MOST_VALUES &&
        note(`These are the first ${MOST_VALUES} of ${number(rows.size)}.`),
    table(values, draw, shown = names) {
      const heads = shown.map((name) => h('th', {title: name}, backendName(name)));
      const line = (value) =>
          h('tr', null, h('th', {title: value}, value.split('::').reverse().join(' · ')),
            shown.map((name) => h('td', null, entryFor(value, name, draw))));
      return h(
          'table', null, h('thead', null, h('tr', null, h('th'), heads)),
          h('tbody', null, values.map(line)));
    },
  };
}

function tile(tally, properties) {
  const sum = (...statuses) => statuses.reduce((total, status) => total + tally.of(status), 0);
  const [selector, text] = tileLook({
    passed: sum('pass', 'xpass'),
    wrong: sum('fail', 'error', 'crash', 'timeout', 'flaky'),
    known: sum('xfail'),
    missing: sum('unsupported'),
  });
  return h(`button${selector}`, properties, text);
}

function inPieces(items, length) {
  return Array.from(
      {length: Math.ceil(items.length / length)},
      (_, i) => items.slice(i * length, (i + 1) * length));
}

/** Split into as many tables as there is room for. Nothing scrolls sideways, so headings stick. */
function operatorsView(kept) {
  const NAME_WIDTH = 200;
  const TILE_WIDTH = 78;
  const {backends, values, limit, table} = crossTable(kept, 'operator');
  const room = byId('view').clientWidth - 42;
  const heatMap = (shown) => {
    const width = NAME_WIDTH + TILE_WIDTH * shown.length;
    const length = Math.max(Math.ceil(values.length / Math.max(1, Math.floor(room / width))), 6);
    return h(
        '.heat', {style: `--width:${width}px`},
        inPieces(values, length).map((some) => table(some, tile, shown)));
  };
  const unplaced =
      kept.filter((cell) => cell.outcome.fails && operatorsJudgedBy(cell).length === 0);
  const view = panel(
      'Operators', legend(),
      unplaced.length > 0 &&
          h('p.unplaced', null,
            `No operator is accused by ${counted(unplaced.length, 'failing cell')}. `,
            h('button.link', {click: () => navigate({view: 'causes'})}, 'See the failures')),
      inPieces(backends, Math.max(1, Math.floor((room - NAME_WIDTH) / TILE_WIDTH))).map(heatMap),
      limit,
      note(
          'A cell that passes counts for each of its operators. Any other counts only for its one ' +
          'operator, its first wrong node, what its finding needs, or what its error names.'));
  view.classList.add('unclipped');
  return view;
}

function share(tally, properties) {
  const percent = Math.floor(100 * tally.of('pass') / tally.total);
  return h(
      'button.share', properties, statusBar(tally.entries()),
      h('span.number', null, `${percent}%`));
}

function supportView(kept) {
  const support = (title, facet) => {
    const {values, limit, table} = crossTable(kept, facet);
    return panel(
        title, note('Share of cells that pass'), h('.support', null, table(values, share)), limit);
  };
  return h('.pair', null, support('By element type', 'type'), support('By opset', 'opset'));
}
