// Plots the error of each layer against its bound.

/** Returns the height of a number between 0 and 1 on a scale of decades, and those to label. */
function decadeScale(numbers) {
  const powers = numbers.filter((x) => x > 0).map(Math.log10);
  const high = Math.min(Math.ceil(Math.max(-6, ...powers)), 4);
  const low = Math.max(Math.floor(Math.min(high - 3, ...powers)), high - 18);
  const step = Math.ceil((high - low) / 6);
  const ticks = [];
  for (let power = high; power >= low; power -= step) ticks.push(power);
  // Zero has a line of its own, below the scale. An infinite error is stored as null.
  const share = (x) => Math.min(Math.max((Math.log10(x ?? Infinity) - low) / (high - low), 0), 1);
  return {heightOf: (x) => x === 0 ? 0 : 0.1 + 0.9 * share(x), ticks};
}

/** `choose` hears the value of the layer that the reader picks. */
function layersPanel({rows, wrong, left_out: leftOut}, choose) {
  const HEIGHT = 200;
  const {heightOf, ticks} = decadeScale(rows.flatMap(([, , error, bound]) => [error, bound]));
  const xOf = (i) => `${100 * (i + 0.5) / rows.length}%`;
  const yOf = (x) => (HEIGHT * (1 - heightOf(x))).toFixed(1);
  const gridLine = (x, label) =>
      [svg('line', {class: 'grid', x1: 0, x2: '100%', y1: yOf(x), y2: yOf(x)}),
       svg('text', {x: -6, y: yOf(x), dy: 4}, label),
  ];
  const boundMark = ([, , , bound], i) => (bound ?? 0) >= 0 && svg('line', {
                                            class: 'bound',
                                            x1: `${100 * i / rows.length}%`,
                                            x2: `${100 * (i + 1) / rows.length}%`,
                                            y1: yOf(bound),
                                            y2: yOf(bound),
                                          });
  const errorMark = ([value, , error], i) => svg('circle', {
    class: value === wrong ? 'error wrong' : 'error',
    cx: xOf(i),
    cy: yOf(error),
    r: value === wrong    ? 5 :
        rows.length > 200 ? 1.6 :
                            2.6,
  });
  const cursor = svg('line', {class: 'cursor', y1: 0, y2: HEIGHT});
  const caption = h('p.mono.chosen', {role: 'status'});
  let chosen;
  const point = (index) => {
    chosen = Math.min(Math.max(index, 0), rows.length - 1);
    const [value, op, error, bound] = rows[chosen];
    for (const end of ['x1', 'x2']) cursor.setAttribute(end, xOf(chosen));
    plot.setAttribute('aria-valuenow', chosen + 1);
    fill(
        caption, `${chosen + 1} of ${rows.length}: ${op} → '${value}', error ${scientific(error)}`,
        (bound ?? 0) >= 0 && `, bound ${scientific(bound)}`,
        value === wrong && h('b.bad', null, ', the first wrong value'));
    choose(value);
  };
  const click = ({clientX}) => {
    const {left, width} = plot.getBoundingClientRect();
    point(Math.floor(rows.length * (clientX - left) / width));
  };
  const keydown = (event) => {
    const by = {ArrowLeft: -1, ArrowRight: 1}[event.key];
    if (!by || event.altKey) return;
    event.stopPropagation();
    point(chosen + by);
  };
  const plot = svg(
      'svg',
      {click, keydown, 'height': HEIGHT, 'tabindex': 0, 'role': 'slider', 'aria-label': 'Layer'},
      ticks.map((power) => gridLine(10 ** power, `1e${power}`)), gridLine(0, '0'), cursor,
      rows.map(boundMark), rows.map(errorMark));
  const nearness = ([value, , error, bound]) => value === wrong ? Infinity :
      bound > 0                                                 ? error / bound :
                                                                  0;
  point(rows.reduce((best, row, i) => nearness(row) > nearness(rows[best]) ? i : best, 0));
  return panel(
      'Error by layer',
      h('.legend', null, h('i.dot', {style: tone('accent')}), 'worst error', h('i.dash'), 'bound'),
      h('.plot', null, plot), caption,
      note(
          'Choose a layer to see it in the graph. The bound is that of a typical element. Each ' +
          'element is held to its own, so a right layer can lie above it.'),
      leftOut && note(`It leaves out ${leftOut}, which are further from their bounds.`));
}
