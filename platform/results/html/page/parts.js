// Small pieces of the page. Text from a run only ever becomes a text node or an attribute's value.

/** An element from 'tag.class.class'. A property that is a function listens to that event. */
function h(selector, properties, ...children) {
  const [tag, ...classes] = selector.split('.');
  const element = document.createElement(tag || 'div');
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties ?? {})) {
    if (typeof value === 'function') {
      element.addEventListener(key, value);
    } else {
      element.setAttribute(key, value);
    }
  }
  return fill(element, children);
}

/** Leaves out children that are false or empty. */
function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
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

function table(selector, heads, rows) {
  const line = (kind, cells) => h('tr', null, cells.map((cell) => h(kind, null, cell)));
  return h(selector, null, line('th', heads), rows.map((cells) => line('td', cells)));
}

function statusBar(tally) {
  const part = ([status, count]) =>
      h('i', {style: `${tone(status)}flex:${count}`, title: `${number(count)} ${status}`});
  return h('.bar', null, tally.entries().map(part));
}

function backendName(backend) {
  return [backend, run.simulated.includes(backend) && h('span.simulated', null, 'simulated')];
}

function copyable(title, text) {
  // A line breaks between words, and not at a flag's dashes.
  const code = h('pre.sunk', null, text.split(/(?<= )/).map((word) => h('span', null, word)));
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
  return panel(title, button('Copy', copy), code);
}
