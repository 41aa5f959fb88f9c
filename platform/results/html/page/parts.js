// Small pieces of the page. Text from a run only ever becomes a text node or an attribute's value.

/** An SVG element, whose attributes are as for h(). */
function svg(name, properties, ...children) {
  return populate(
      document.createElementNS('http://www.w3.org/2000/svg', name), properties, children);
}

/** An element from 'tag.class.class'. A property that is a function listens to that event. */
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  return populate(element, properties, children);
}

function populate(element, properties, children) {
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (typeof value === 'function') {
      element.addEventListener(key, value);
    } else {
      element.setAttribute(key, value);
    }
  }
  return fill(element, children);
}

/** Leaves out children that are false, empty or the number 0. */
function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return element;
}

const byId = (id) => document.getElementById(id);
const tone = (status) => `--tone:var(--${status});`;
const number = (count) => String(count).replace(/\B(?=(\d{3})+$)/g, ',');
const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;
const headline = (message) => message.split('\n', 1)[0];
const naturally = new Intl.Collator('en', {numeric: true}).compare;

function duration(seconds) {
  if (seconds < 1) return `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms`;
  if (seconds < 120) return `${seconds.toFixed(1)} s`;
  return seconds < 7200 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

const scientific = (error) => error === 0 ? '0' : (error ?? Infinity).toExponential(1);
const readJson = (element) => element && JSON.parse(element.textContent);

/** The map's entry, made first if it has none. */
function entry(map, key, make) {
  if (!map.has(key)) map.set(key, make());
  return map.get(key);
}

const badge = (status) => h('span.badge', {style: tone(status)}, status);
const tag = (text) => h('span.tag.clip', null, text);
const note = (text) => h('p.note', null, text);
const button = (text, click) => h('button.button', {click}, text);

/** The first few, and how many more there are. */
function someTags(texts, most) {
  return [texts.slice(0, most).map(tag), texts.length > most && tag(`+${texts.length - most}`)];
}

function panel(title, aside, ...children) {
  return h(
      'section.card.padded.stack', null, h('.spread', null, h('h2', null, title), aside), children);
}

/** The same inside a panel. */
function subpanel(title, aside, ...children) {
  return h('section.stack.tight', null, h('.spread', null, h('h3', null, title), aside), children);
}

function table(selector, heads, rows) {
  const line = (kind, cells) => h('tr', null, cells.map((cell) => h(kind, null, cell)));
  return h(selector, null, line('th', heads), rows.map((cells) => line('td', cells)));
}

/** `counts` has pairs of a status and a number. */
function statusBar(counts) {
  const part = ([status, count]) =>
      h('i', {style: `${tone(status)}flex:${count}`, title: `${number(count)} ${status}`});
  return h('.bar', null, counts.map(part));
}

function factTable(facts) {
  const line = ([name, text]) => h('tr', null, h('th', null, name), h('td', null, text));
  return h('table.plain.facts', null, facts.filter(([, text]) => text).map(line));
}

function noticeOf([kind, title, text, subject]) {
  return h(
      `.notice.${kind}`, {role: kind === 'scope' ? 'note' : 'alert'},
      h('.wide', null, h('strong', null, title), ` ${text} ${subject}`.trimEnd()));
}

const commandOf = ({command}) => command.replace(/^[\w./-]*\//, '');
const startOf = ({started}) => started.replace('T', ' ').replace(/:\d\dZ/, ' UTC');

/** Draws the page's title and first line. */
function topLine({tone: colour, stress, rest}) {
  document.title = `${stress}${rest} · Assay`;
  document.querySelector('.brand').style = tone(colour);
  return h('h1', {style: tone(colour)}, h('em', null, stress), rest);
}

function copyable(title, text, frame = panel) {
  // A line breaks between words, and not at a flag's dashes.
  const words = text.includes('\n') ? text : text.split(/(?<= )/).map((w) => h('span', null, w));
  const code = h('pre.sunk', {tabindex: 0}, words);
  const copy = async ({target}) => {
    getSelection().selectAllChildren(code);
    try {
      await navigator.clipboard.writeText(text);
      target.textContent = 'Copied';
    } catch {
      // A page served without TLS has no clipboard.
      target.textContent = document.execCommand('copy') ? 'Copied' : 'Selected';
    }
  };
  return frame(title, button('Copy', copy), code);
}

/** Renders the table of a verdict's worst elements as a table, and the rest as it is. */
function verdictText(message) {
  const parts = message.split(/\n(  index +expected +actual.*(?:\n  \[.*)+)\n?/);
  return parts.map((part, i) => {
    if (i % 2 === 0) return part && h('pre', null, part);
    const [heads, ...rows] = part.split('\n').map((line) => line.trim().split(/ {2,}/));
    return rows.every((row) => row.length === heads.length) ?
        table('table.plain.elements', heads, rows) :
        h('pre', null, part);
  });
}
