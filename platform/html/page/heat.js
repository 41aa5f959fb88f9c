// Heat maps: something that cases have, against the backends.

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

function tile(facet, value, backend, tally) {
  if (!tally) return null;
  const [selector, style, text] = tileLook(tally.of('pass'), tally.failed, tally.total);
  const counts = tally.entries().map(([status, count]) => `${number(count)} ${status}`);
  const title = `${value} on ${backend}: ${counts.join(', ')}`;
  const click = () => navigate({'view': 'cells', [facet]: value, 'axis.backend': backend});
  return h(`button${selector}`, {style, title, click}, text);
}

/** Split into as many tables, side by side, as `width` has room for. */
function heatMap(kept, facet, width) {
  const MOST_ROWS = 1000;
  const rows = new Map();
  const seen = new Set();
  const valuesOf = FACETS.get(facet);
  for (const cell of kept) {
    const backend = cell.mode.axes.backend;
    seen.add(backend);
    for (const value of valuesOf(cell)) {
      entry(entry(rows, value, () => new Map()), backend, () => new Tally()).add(cell);
    }
  }
  if (rows.size === 0) return note('These cases could not be read.');
  const backends = [...seen].sort(naturally);
  const values = [...rows.keys()].sort(naturally).slice(0, MOST_ROWS);
  const least = 130 + 78 * backends.length;
  const columns = Math.max(1, Math.floor((width + 28) / (least + 28)));
  const length = Math.max(Math.ceil(values.length / columns), 8);
  const line = (value) =>
      h('tr', null, h('th', {title: value}, value),
        backends.map((name) => h('td', null, tile(facet, value, name, rows.get(value).get(name)))));
  const tables = [];
  for (let start = 0; start < values.length; start += length) {
    const heads = backends.map((name) => h('th', {title: name}, backendName(name)));
    tables.push(
        h('table', {style: `min-width:${least}px;max-width:${least + 90}px`},
          h('thead', null, h('tr', null, h('th'), heads)),
          h('tbody', null, values.slice(start, start + length).map(line))));
  }
  return [
    h('.heat', null, tables),
    rows.size > MOST_ROWS && note(`These are the first ${MOST_ROWS} of ${number(rows.size)}.`),
  ];
}

const viewWidth = () => byId('view').clientWidth - 42;

function operatorsView(kept) {
  return panel(
      'Operators', legend(), heatMap(kept, 'operator', viewWidth()),
      note('A cell counts for each operator of its case. Choose a tile to see its cells.'));
}

function supportView(kept) {
  return h(
      '.stack', null, panel('By element type', legend(), heatMap(kept, 'type', viewWidth())),
      panel('By opset', null, heatMap(kept, 'opset', viewWidth())));
}
