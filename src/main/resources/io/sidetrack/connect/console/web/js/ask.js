// The dialog for replay, discard, release and skip. The server first lists the records that are
// meant, and the user confirms exactly those, so a dead letter that arrives meanwhile is not
// included.
import { post, session } from './api.js';
import { fill, h, modal } from './dom.js';
import { notice } from './parts.js';
import { capital, count, number } from './text.js';
import { connectorUrl, go, jobUrl } from './urls.js';

const NAME = 'sidetrack.name';
const ACTIONS = {
  replay: { key: 'r', effect: 'Only this connector’s sink receives a replay. The source topic is not written to.' },
  discard: { key: 'd', effect: 'A discarded record is never delivered, and the records that wait behind it go ahead.' },
  release: { effect: 'The records that wait behind a released dead letter go ahead. The dead letter stays, and is then overtaken.' },
  skip: {
    effect:
      'A skipped record becomes a dead letter, which you can replay, and the records behind it go on. ' +
      'Skip it only if the record itself is at fault: in an outage, the next one is held in its place.',
  },
};

function field(label, attributes) {
  return h('label.field', label, h('input', { type: 'text', maxlength: 200, autocomplete: 'off', ...attributes }));
}

function staleChoice(overtaken, onchange) {
  return notice(
    'warn',
    `${count(overtaken, 'record')} overtaken`,
    h('p', 'A later record of the same key has reached the sink. A replay would put old data in its place.'),
    h('label.check', h('input', { type: 'checkbox', name: 'allowStale', onchange }), 'Replay overtaken records too'),
  );
}

function confirmation(plan, subject, cancel) {
  const { action } = plan;
  const failure = h('p.error', { role: 'alert' });
  const confirm = h(action === 'discard' ? 'button.danger' : 'button.primary');
  const recount = (allowStale) => {
    const total = plan.total - (allowStale ? 0 : plan.overtaken);
    fill(confirm, `${capital(action)} ${count(total, 'record')}`).disabled = total === 0;
  };
  recount(false);

  async function start(event) {
    event.preventDefault();
    const { by, reason, allowStale } = Object.fromEntries(new FormData(event.target));
    localStorage.setItem(NAME, by);
    confirm.disabled = true;
    try {
      await post(`${jobUrl(plan.id)}/start`, { by, reason, allowStale: Boolean(allowStale) });
      go(jobUrl(plan.id));
    } catch (error) {
      fill(failure, error.message);
      confirm.disabled = false;
    }
  }

  return h(
    'form',
    { onsubmit: start },
    h('p.subject.clamp', subject),
    h('p.muted', ACTIONS[action].effect),
    Object.entries(plan.leftOut).map(([reason, n]) => h('p', h('strong', `${number(n)} left out. `), `${reason}.`)),
    plan.overtaken > 0 && staleChoice(plan.overtaken, (event) => recount(event.target.checked)),
    field('Reason, for the audit trail', { name: 'reason' }),
    field('Your name', { name: 'by', required: true, value: localStorage.getItem(NAME) ?? session.user }),
    failure,
    h('footer', cancel, confirm),
  );
}

/**
 * Opens the dialog. `selection` holds `ids` or a `filter`, and may hold an `edit` of one record.
 */
export async function ask(connector, action, selection, subject) {
  const cancel = h('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel');
  const body = h('div', h('p.muted', 'Finding the records…'), h('footer', cancel));
  const dialog = modal(`${capital(action)} in ${connector}`, body);
  try {
    const plan = await post(`${connectorUrl(connector)}/jobs`, { action, ...selection });
    fill(body, confirmation(plan, subject, cancel)).querySelector('[name=reason]').focus();
  } catch (error) {
    fill(body, h('p.error', { role: 'alert' }, error.message), h('footer', cancel));
    cancel.focus();
  }
}

/** A button for an action, or in a read-only console, nothing. */
export function actionButton(action, onclick, label = capital(action)) {
  return !session.readOnly && h('button', { type: 'button', 'data-key': ACTIONS[action].key, onclick }, label);
}
