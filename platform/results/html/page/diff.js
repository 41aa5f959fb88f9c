// The page of `assay diff`.

const diff = readJson(byId('diff'));
const reportOf = (run) => run.report.split('/').map(encodeURIComponent).join('/');

function runCard(run, side) {
  return panel(
      [side === 0 ? 'Old: ' : 'New: ', h('a', {href: reportOf(run)}, run.folder)],
      h('span.note', null, startOf(run)),
      h('p.outcome', {style: tone(run.tone)}, h('em', null, run.stress), run.rest),
      statusBar(run.counts), h('code.soft.clip', {title: run.command}, commandOf(run)),
      run.notices.map(
          ([, title, text, subject]) => note([h('b', null, title), ` ${text} ${subject}`])));
}

function sideOf(cell, side) {
  if (!cell) return h('td.soft', null, 'absent');
  const href = `${reportOf(diff.runs[side])}#${new URLSearchParams({cell: cell.name})}`;
  const figures = [`compile ${duration(cell.compile)}`, `run ${duration(cell.run)}`];
  if ((cell.error ?? 0) >= 0) figures.push(`error ${scientific(cell.error)}`);
  return h(
      'td', null, h('a', {href, 'aria-label': `${cell.status}, in its report`}, badge(cell.status)),
      h('span.note', null, ` ${figures.join(' · ')}`),
      cell.headline && h('p', null, cell.headline));
}

function changeRow([before, now, change]) {
  // A change of status is plain from the two sides.
  const isPlain = before?.status !== now?.status;
  return h(
      'tr', null, h('td', null, h('code', null, (now ?? before).name), !isPlain && note(change)),
      sideOf(before, 0), sideOf(now, 1));
}

function kindPanel({title, regression, count, rows}) {
  const STEP = 100;
  const body = h('tbody');
  const more = button('Show more', showMore);
  function showMore() {
    body.append(...rows.slice(body.children.length, body.children.length + STEP).map(changeRow));
    more.hidden = body.children.length === rows.length;
  }
  showMore();
  const heads = ['Cell', 'Old', 'New'].map((text) => h('th', null, text));
  return panel(
      `${title[0].toUpperCase()}${title.slice(1)}: ${number(count)}`,
      regression && h('span.badge', {style: tone('fail')}, 'regression'),
      h('table.plain.sides', null, h('thead', null, h('tr', null, heads)), body),
      h('div', null, more),
      count > rows.length &&
          note(`The page has the first ${number(rows.length)}. assay diff --limit=0 prints all.`));
}

function verdict() {
  const regressions = diff.kinds.reduce((sum, kind) => sum + (kind.regression ? kind.count : 0), 0);
  const rest = `, with ${counted(diff.common, 'cell')} in common`;
  if (regressions > 0) return {tone: 'fail', stress: counted(regressions, 'regression'), rest};
  if (!diff.runs[1].complete) return {tone: 'open', stress: 'The new run is unfinished', rest};
  if (diff.common === 0) return {tone: 'open', stress: 'Nothing to compare', rest};
  return {tone: 'pass', stress: 'No regressions', rest};
}

fill(byId('command'), `${diff.runs[0].folder} → ${diff.runs[1].folder}`);
fill(
    document.querySelector('main'),
    h('.stack.diff', null, topLine(verdict()), h('.pair', null, diff.runs.map(runCard)),
      diff.kinds.length > 0 ? diff.kinds.map(kindPanel) :
                              h('.card.empty', null, 'Nothing changed.')));
