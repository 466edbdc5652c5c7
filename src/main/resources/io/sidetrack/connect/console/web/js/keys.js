// Keyboard shortcuts. Pressing a key clicks the element whose data-key attribute is that key. The
// data-row attribute marks the rows that j and k move between.
import { byId, h, modal } from './dom.js';
import { go } from './urls.js';

const HELP = [
  ['j k', 'Next and previous row'],
  ['Enter', 'Open the row'],
  ['x', 'Select the row'],
  ['/', 'Search'],
  ['n p', 'Next and previous page'],
  ['1 2 3', 'Causes, cases, audit trail'],
  ['0', 'All connectors'],
  ['e', 'Edit the record'],
  ['r d', 'Replay or discard the cause, the record or the selected rows'],
  ['Ctrl+Enter', 'Replay the edited record'],
  ['Esc', 'Close a dialog, or leave a field'],
];

function showHelp() {
  const dialog = modal(
    'Keys',
    h('dl.keys', HELP.map(([keys, job]) => [h('dt', keys.split(' ').map((key) => h('kbd', key))), h('dd', job)])),
    h('footer', h('button', { type: 'button', onclick: () => dialog.close() }, 'Close')),
  );
}

const currentRow = () => document.activeElement.closest('[data-row]');

function move(step) {
  const rows = [...document.querySelectorAll('[data-row]')];
  const next = rows[Math.max(0, Math.min(rows.length - 1, rows.indexOf(currentRow()) + step))];
  next?.querySelector('a')?.focus();
}

/** Activates the control for a key. A control in the focused row is preferred to one elsewhere. */
function press(key) {
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const target =
    currentRow()?.querySelector(selector) ??
    [...document.querySelectorAll(selector)].find((element) => !element.closest('[data-row]'));
  if (target?.matches('input[type=search]')) target.select();
  else target?.click();
  return Boolean(target);
}

const ACTIONS = new Map([['j', () => move(1)], ['k', () => move(-1)], ['0', () => go('/')], ['?', showHelp]]);

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || document.querySelector('dialog')) return;
  if (event.target.matches('input:not([type=checkbox]), textarea, select')) {
    if (event.key === 'Escape') byId('view').focus({ preventScroll: true });
    return;
  }
  const action = ACTIONS.get(event.key);
  action?.();
  if (action || press(event.key)) event.preventDefault();
}

export function listenForKeys() {
  document.addEventListener('keydown', onKey);
  byId('keys').addEventListener('click', showHelp);
}
