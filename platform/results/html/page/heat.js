// Something that cases have, against the backends: operators as a heat map, the rest as bars.

/** Red if any cell failed, and otherwise the greener the more passed. */
function tileLook(passed, failed, total) {
  if (failed > 0) return ['.tile.failing', `--depth:${100 * failed / total}%`, `✕ ${failed}`];
  if (passed === 0) return ['.tile.soft', `${tone('unsupported')}--depth:18%`, `0/${total}`];
  if (passed === total) return ['.tile', `${tone('pass')}--depth:42%`, number(total)];
  return ['.tile', `${tone('pass')}--depth:${8 + 16 * passed / total}%`, `${passed}/${total}`];
}

function legend() {
  const sample = (passed, failed, meaning) => {
    const [selector, style, text] = tileLook(passed, failed, 8);
    return [h(selector, {style}, text), meaning];
  };
  return h(
      '.legend', null, sample(8, 0, 'all pass'), sample(5, 0, 'some pass'),
      sample(0, 0, 'none passes'), sample(6, 2, 'failures'));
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
    table(values, draw) {
      const heads = names.map((name) => h('th', {title: name}, backendName(name)));
      const line = (value) =>
          h('tr', null, h('th', {title: value}, value.split('::').reverse().join(' · ')),
            names.map((name) => h('td', null, entryFor(value, name, draw))));
      return h(
          'table', null, h('thead', null, h('tr', null, h('th'), heads)),
          h('tbody', null, values.map(line)));
    },
  };
}

function tile(tally, properties) {
  const [selector, style, text] = tileLook(tally.of('pass'), tally.failed, tally.total);
  return h(`button${selector}`, {style, ...properties}, text);
}

/** Split into as many tables, side by side, as there is room for. */
function operatorsView(kept) {
  const {backends, values, limit, table} = crossTable(kept, 'operator');
  const width = 140 + 78 * backends.length;
  const columns = Math.max(1, Math.floor((byId('view').clientWidth - 42) / width));
  const length = Math.max(Math.ceil(values.length / columns), 6);
  const tables = [];
  for (let start = 0; start < values.length; start += length) {
    tables.push(table(values.slice(start, start + length), tile));
  }
  return panel(
      'Operators', legend(), h('.heat', {style: `--width:${width}px`}, tables), limit,
      note('A cell counts for each operator of its case. Choose a tile to see its cells.'));
}

function share(tally, properties) {
  const percent = Math.floor(100 * tally.of('pass') / tally.total);
  return h('button.share', properties, statusBar(tally), h('span.number', null, `${percent}%`));
}

function supportView(kept) {
  const support = (title, facet) => {
    const {values, limit, table} = crossTable(kept, facet);
    return panel(
        title, note('Share of cells that pass'), h('.support', null, table(values, share)), limit);
  };
  return h('.pair', null, support('By element type', 'type'), support('By opset', 'opset'));
}
