// Shows a graph: a small one as a picture, and a large one around one node at a time.

function pictureOf(text) {
  const image = new DOMParser().parseFromString(text, 'image/svg+xml').documentElement;
  // Smaller than this, it could not be read, and scrolls instead.
  image.style.minWidth = `${image.getAttribute('width') * 0.75}px`;
  return h('.picture', {tabindex: 0}, image);
}

function readNodes(rows) {
  const nodes = rows.map(([op, name, outputs, type, colour, inputs, attributes], index) => ({
                           index,
                           op,
                           name,
                           outputs,
                           type,
                           colour,
                           inputs,
                           attributes,
                           before: [],
                           after: [],
                         }));
  for (const node of nodes) {
    for (const input of new Set(node.inputs)) {
      if (typeof input !== 'number' || !nodes[input]) continue;
      if (nodes[input].op !== 'Constant') node.before.push(nodes[input]);
      nodes[input].after.push(node);
    }
  }
  return nodes;
}

/** Returns rows of nodes: some steps of producers, the centre, and some steps of consumers. */
function rowsAround(centre) {
  const STEPS = 2;
  const MOST_IN_A_ROW = 4;
  const seen = new Set([centre]);
  const outward = (side) => {
    const rows = [[centre]];
    while (rows.length <= STEPS) {
      const next = [...new Set(rows.at(-1).flatMap((node) => node[side]))];
      const row = next.filter((node) => !seen.has(node)).slice(0, MOST_IN_A_ROW);
      if (row.length === 0) break;
      for (const node of row) seen.add(node);
      rows.push(row);
    }
    return rows.slice(1);
  };
  return [...outward('before').reverse(), [centre], ...outward('after')];
}

function neighbourhood(centre, wrong, show) {
  const PITCH = 78;
  const HEIGHT = 46;
  const rows = rowsAround(centre);
  const places = new Map(rows.flatMap(
      (row, y) => row.map((node, x) => [node, {x: 100 * (x + 0.5) / row.length, y: y * PITCH}])));
  const edges = [...places].flatMap(([node, to]) => node.before.map((source) => {
    const from = places.get(source);
    return from && from.y < to.y &&
        svg('line', {x1: `${from.x}%`, y1: from.y + HEIGHT, x2: `${to.x}%`, y2: to.y});
  }));
  const box = ([node, {x, y}]) =>
      h(node.outputs.includes(wrong) ? 'button.node.wrong' : 'button.node', {
        'click': () => show(node, true),
        'style': `left:${x}%;top:${y}px;height:${HEIGHT}px`,
        'title': node.name || node.outputs[0],
        'aria-current': node === centre,
      },
        h('b.clip', {style: `background:${node.colour}`}, node.op.split('::').at(-1)),
        h('span.clip', null, node.type || node.outputs[0]?.split('/').slice(-2).join('/')));
  return h(
      '.neighbourhood', {style: `height:${(rows.length - 1) * PITCH + HEIGHT}px`},
      svg('svg', {'aria-hidden': true}, edges), [...places].map(box));
}

function nodeFacts(node, nodes, count, show) {
  const MOST_LINKS = 40;
  const link = (other) =>
      h('button.link', {click: () => show(other, true)}, `${other.op} → ${other.outputs[0]}`);
  const lines = (items) => items.length > 0 && [
    items.slice(0, MOST_LINKS).map((item) => h('div', null, item)),
    items.length > MOST_LINKS && `and ${number(items.length - MOST_LINKS)} more`,
  ];
  const input = (item) =>
      nodes[item]?.op && typeof item === 'number' ? link(nodes[item]) : String(item);
  return factTable([
    [
      'Node',
      `${`${node.op} ${node.name}`.trim()}, number ${number(node.index + 1)} of ${number(count)}`
    ],
    ['Gives', `${node.outputs.join(', ')} ${node.type}`],
    ['Reads', lines(node.inputs.map(input))],
    ['Attributes', lines(node.attributes)],
    ['Read by', lines(node.after.map(link))],
  ]);
}

/** Its showValue() centres it on the node that gives a value, and says whether there is one. */
function explorerOf({nodes: rows, count}, wrong) {
  const nodes = readNodes(rows);
  const body = h('.stack');
  const matches = h('span.note', {role: 'status'});
  let centre;
  const show = (node, focus) => {
    centre = node;
    fill(body, neighbourhood(node, wrong, show), nodeFacts(node, nodes, count, show));
    if (focus) body.querySelector('[aria-current=true]').focus({preventScroll: true});
  };
  const keydown = ({key, target}) => {
    const word = target.value.trim().toLowerCase();
    if (key !== 'Enter' || !word) return;
    const operators = nodes.filter(({op}) => plainName(op) === word);
    const found = operators.length > 0 ?
        operators :
        nodes.filter(({name, outputs}) => `${name} ${outputs}`.toLowerCase().includes(word));
    const next = found.find(({index}) => index > centre.index) ?? found[0];
    if (next) show(next);
    fill(
        matches,
        next ? `${found.indexOf(next) + 1} of ${number(found.length)}` : 'No node matches');
  };
  const label = 'Find an operator, a node or a value';
  const explorer = h(
      '.stack.explorer', null,
      h('.spread', null, h('input', {keydown, 'placeholder': label, 'aria-label': label}), matches),
      body, count > nodes.length && note(`It has only the first ${number(nodes.length)} nodes.`));
  explorer.showValue = (value) => {
    const node = nodes.find(({outputs}) => outputs.includes(value));
    if (node) show(node);
    fill(matches, !node && value && 'No node gives that value');
    return Boolean(node);
  };
  if (!wrong || !explorer.showValue(wrong)) show(nodes[0]);
  return explorer;
}

/** `wrong` is the first wrong value, if that is known. */
const graphView = (graph, wrong) =>
    graph.picture ? pictureOf(graph.picture) : explorerOf(graph, wrong);
