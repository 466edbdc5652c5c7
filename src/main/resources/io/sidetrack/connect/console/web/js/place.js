// Draws a view, and keeps the user's place in it: across a redraw, and on the way Back to it.
import { byId } from './dom.js';
import { itemOf, patchChildren } from './patch.js';

const main = byId('view');
/** The place in each entry of the browser's history: {scroll, item, choices}. */
const places = new Map();
let drawn = {};

history.scrollRestoration = 'manual';

function currentPlace() {
  if (!history.state?.entry) history.replaceState({ entry: Math.random() }, '');
  const { entry } = history.state;
  if (!places.has(entry)) places.set(entry, { choices: {} });
  return places.get(entry);
}

/** An object in which a view keeps what the user has chosen on this page, such as ticked rows. */
export const pageChoices = () => currentPlace().choices;

function notePlace() {
  const row = document.activeElement?.closest('[data-row]');
  if (drawn.place) Object.assign(drawn.place, { scroll: scrollY, item: row && itemOf(row) });
}

const linkOfRow = (item) => item && [...main.querySelectorAll('[data-row]')].find((row) => itemOf(row) === item)?.querySelector('a');

/** The field that has taken the place of one whose form was rebuilt, with the same caret. */
function successorOf(field) {
  const label = field?.matches('input[type=search], textarea') && field.getAttribute('aria-label');
  const successor = label && main.querySelector(`${field.tagName}[aria-label="${CSS.escape(label)}"]`);
  if (successor) successor.setSelectionRange(field.selectionStart, field.selectionEnd);
  return successor;
}

/**
 * If the focused element goes, the focus moves only within its own item, or else to the page as a
 * whole. It never moves to a neighbour or a button, where the next key would act on other records.
 */
export function draw(view) {
  const place = currentPlace();
  const page = view.isSignIn ? null : location.pathname;
  const isNewPage = !page || page !== drawn.page;
  const isReturn = place !== drawn.place && place.scroll != null;
  const focused = main.contains(document.activeElement) ? document.activeElement : null;
  notePlace();
  if (isNewPage) main.replaceChildren(view.node);
  else patchChildren(main, [view.node]);
  drawn = { page, place };
  document.title = `${view.title} · Sidetrack`;

  const focus = (element) => (element?.isConnected ? element : main).focus({ preventScroll: true });
  const row = linkOfRow(place.item);
  if (isNewPage || isReturn) scrollTo(0, place.scroll ?? 0);
  if (isReturn && row) {
    focus(row);
    row.scrollIntoView({ block: 'nearest' });
  } else if (isNewPage) focus(view.focus ?? main.querySelector('[autofocus]'));
  else if (focused && !focused.isConnected) focus(row || successorOf(focused) || null);
}
