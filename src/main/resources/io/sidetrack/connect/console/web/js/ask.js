// The dialog for every request. The server first lists the records that are meant, and the user
// confirms exactly those, so a dead letter that arrives meanwhile is not included.
import { post, session } from './api.js';
import { consequences } from './consequences.js';
import { fill, h, modal } from './dom.js';
import { capital, count } from './text.js';
import { connectorUrl, go, jobUrl } from './urls.js';

const NAME = 'sidetrack.name';
const START_TIMEOUT_MS = 30_000;
const ACTIONS = {
  replay: { key: 'r', effect: 'Only this connector’s sink receives a replay. The source topic is not written to.' },
  discard: { key: 'd', effect: 'A discarded record is never delivered, and a discard that has been carried out cannot be undone.' },
  release: { effect: 'The records that wait behind a released dead letter go ahead. The dead letter stays, and is then overtaken.' },
  withdraw: { effect: 'A withdrawn request is not carried out, and its case stays as it was. If the task gets to the request first, the job says so.' },
  skip: {
    effect:
      'A skipped record becomes a dead letter, which you can replay, and the records behind it go on. ' +
      'Skip it only if the record itself is at fault: in an outage, the next one is held in its place.',
  },
};

function field(label, attributes) {
  return h('label.field', label, h('input', { type: 'text', maxlength: 200, autocomplete: 'off', ...attributes }));
}

function nameField() {
  if (session.verified) return h('p.muted', 'The audit trail will name you as ', h('strong', session.user), '.');
  return field('Your name', { name: 'by', required: true, value: localStorage.getItem(NAME) ?? session.user });
}

/** The form's text fields, and `true` for each box that is ticked. */
function answersOf(form) {
  const given = [...form.querySelectorAll('input[name]')].filter((input) => input.type !== 'checkbox' || input.checked);
  return Object.fromEntries(given.map((input) => [input.name, input.type === 'checkbox' || input.value]));
}

function confirmation(plan, subject, cancel, onStarted) {
  const { action } = plan;
  const failure = h('p.error', { role: 'alert' });
  const confirm = h(action === 'discard' ? 'button.danger' : 'button.primary');
  const fields = h(
    'fieldset',
    h('p.subject.clamp', subject),
    h('p.muted', ACTIONS[action].effect),
    consequences(plan),
    field('Reason, for the audit trail', { name: 'reason' }),
    nameField(),
    failure,
  );
  const form = h('form', { onsubmit: start, onchange: recount }, fields, h('footer', cancel, confirm));

  function recount() {
    const total = plan.total - (answersOf(form).allowStale ? 0 : plan.overtaken);
    const label = `${capital(action)} ${count(total, action === 'withdraw' ? 'request' : 'record')}`;
    // A text field reports its change as the button is pressed, and new text would swallow that click.
    if (confirm.textContent !== label) fill(confirm, label);
    confirm.disabled = total === 0;
  }

  /** Nothing can call back a confirmation that is on its way, so the dialog offers no Cancel meanwhile. */
  function setSending(sending) {
    fields.disabled = confirm.disabled = cancel.hidden = sending;
    form.closest('dialog').setAttribute('closedby', sending ? 'none' : 'closerequest');
    if (sending) fill(confirm, 'Sending…');
    else recount();
  }

  async function start(event) {
    event.preventDefault();
    const answers = answersOf(form);
    if (answers.by) localStorage.setItem(NAME, answers.by);
    setSending(true);
    try {
      await post(`${jobUrl(plan.id)}/start`, { ...answers, unblocked: plan.unblocked.total }, { signal: AbortSignal.timeout(START_TIMEOUT_MS) });
      onStarted?.(plan.id);
      go(jobUrl(plan.id));
    } catch (error) {
      const unanswered = error.status === 0;
      fill(failure, unanswered ? 'No answer came, so the requests may have been sent. Confirm again to find out: nothing is sent twice.' : error.message);
      if (unanswered) fill(cancel, 'Close');
      setSending(false);
      cancel.focus();
    }
  }

  recount();
  return form;
}

/** A shortcut that is pressed twice or held down must not go on to answer the dialog that it opened. */
function ignoreStrayEnter(event) {
  if (event.key === 'Enter' && (event.ctrlKey || event.metaKey || event.repeat)) event.preventDefault();
}

/**
 * Opens the dialog, unless one is open. `selection` holds `ids` or a `filter`, and may hold an `edit`
 * of one record. `onStarted` gets the job's id once the job has started.
 */
export async function ask(connector, action, selection, subject, onStarted) {
  if (document.querySelector('dialog[open]')) return;
  const cancel = h('button', { type: 'button', onclick: () => dialog.close() }, 'Cancel');
  const body = h('div.request', { onkeydown: ignoreStrayEnter }, h('p.muted', 'Finding the records…'), h('footer', cancel));
  const dialog = modal(`${capital(action)} in ${connector}`, body);
  // This keeps Esc from closing the dialog in browsers that lack the closedby attribute.
  dialog.addEventListener('cancel', (event) => cancel.hidden && event.preventDefault());
  const onlyExplain = (...explanation) => {
    fill(body, explanation, h('footer', fill(cancel, 'Close')));
    cancel.focus();
  };
  try {
    const plan = await post(`${connectorUrl(connector)}/jobs`, { action, offerReplace: true, ...selection });
    if (plan.total > 0) fill(body, confirmation(plan, subject, cancel, onStarted)).querySelector('[name=reason]').focus();
    else onlyExplain(h('p.subject', { role: 'alert' }, `There is nothing to ${action}.`), consequences(plan));
  } catch (error) {
    onlyExplain(h('p.error', { role: 'alert' }, error.message));
  }
}

/** A button for an action, or for a user who may only read, nothing. */
export function actionButton(action, onclick, label = capital(action)) {
  return !session.readOnly && h('button', { type: 'button', 'data-key': ACTIONS[action].key, onclick }, label);
}
