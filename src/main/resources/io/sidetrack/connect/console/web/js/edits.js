// The parts of a record's page that say what people have asked for and changed.
import { session } from './api.js';
import { ask } from './ask.js';
import { diff } from './code.js';
import { h } from './dom.js';
import { askerName, eventAsker, eventPill } from './events.js';
import { card, notice, pill } from './parts.js';
import { capital, count, moment } from './text.js';
import { caseUrl } from './urls.js';

export function requestNotice({ action, asker, waitingFor }) {
  return notice(
    'info',
    `${action === 'withdraw' ? 'Withdrawal' : capital(action)} pending`,
    asker && h('p', 'Asked by ', askerName(asker), asker.reason && ` “${asker.reason}”`),
    h('p', `It waits for ${waitingFor}.`),
  );
}

export function editedNotice(name, id, { versions, actions }) {
  const restorable = versions.original && !session.readOnly && actions.includes('replay');
  return notice(
    'warn',
    'This record was edited',
    h('p', 'Its bytes are a correction, and not what the source topic holds.', !versions.original && ' Kafka no longer holds the original.'),
    restorable && h('p', h('a.button', { href: `${caseUrl(name, id)}/edit?from=original` }, 'Restore the original')),
  );
}

/** A button that replays the original of a closed case, if an edit took its place. */
export function restoreButton(name, id, { original, edits }) {
  const restore = () => ask(name, 'replay', { ids: [id], restoreClosed: true }, `The original of ${id}, whose case has closed`);
  return original && edits.length > 0 && !session.readOnly && h('button', { type: 'button', onclick: restore }, 'Restore the original');
}

function changesOf({ changes }) {
  if (!changes) return h('p.muted', 'Kafka no longer holds both this edit and the original.');
  return changes.length ? diff(changes) : h('p.muted', 'It restores the original.');
}

/** Each edit beside the original, newest first. */
export function editsCard({ edits }) {
  const item = (edit) =>
    h(
      'li',
      { 'data-item': edit.asker.id },
      h('div.when', edit.outcome ? eventPill(edit.outcome) : pill('info', 'Pending'), h('span.muted', moment(edit.time))),
      eventAsker(edit),
      changesOf(edit),
    );
  const legend = h('span.muted', `${count(edits.length, 'edit')}: − the original, + the edit`);
  return edits.length > 0 && card('Edits', legend, h('ol.history.edits', edits.toReversed().map(item)));
}
