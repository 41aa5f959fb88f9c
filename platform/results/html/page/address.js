// The address holds the view, the filters and the open cell, so links, Back and reloading work.

let state = new URLSearchParams();
history.scrollRestoration = 'manual';

const filters = () => [...state].filter(
    ([key]) => key === 'search' || FACETS.has(key) || key.startsWith('axis.'));

const foldables = () => [...document.querySelectorAll('#view details.group')];

/** Notes in the history's entry where the reader is. */
function savePlace() {
  const place = {scroll: scrollY, open: foldables().map((element) => element.open)};
  history.replaceState({...history.state, place}, '');
}

function restorePlace() {
  const {scroll = 0, open} = history.state?.place ?? {};
  foldables().forEach((element, i) => element.unfold(open?.[i] ?? element.open));
  scrollTo(0, scroll);
}

/**
 * An empty value removes its key. Changes of one `step` share an entry of the history, as the
 * letters of a search do, so that Back undoes them together.
 */
function remember(changes, step) {
  savePlace();
  for (const [key, value] of Object.entries(changes)) {
    if (value) {
      state.set(key, value);
    } else {
      state.delete(key);
    }
  }
  const method = step && history.state.step === step ? 'replaceState' : 'pushState';
  history[method]({step, place: {scroll: scrollY}}, '', `#${state}`);
}

/** Makes the next change an entry of its own. */
const endStep = () => history.replaceState({...history.state, step: undefined}, '');

function navigate(changes, step) {
  remember({page: '', cell: '', ...changes}, step);
  draw();
  // The new list starts below the controls, wherever the old one was left.
  scrollTo(0, Math.min(scrollY, byId('summary').offsetTop + byId('summary').offsetHeight));
  savePlace();
}

/** A <details> whose body is made when it is first opened. */
function foldable(selector, summary, makeBody, open) {
  const element = h(selector, {toggle: () => element.unfold(element.open)}, summary);
  element.unfold = (wanted) => {
    element.open = wanted;
    if (wanted && element.children.length === 1) element.append(makeBody());
  };
  element.unfold(open);
  return element;
}
