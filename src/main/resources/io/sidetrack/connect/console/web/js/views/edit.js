// The editor for one record. The server encodes each draft as a replay would, and reports any
// problem.
import { get, post, session } from '../api.js';
import { ask } from '../ask.js';
import { diff } from '../code.js';
import { fill, h } from '../dom.js';
import { card, crumbs, empty, notice } from '../parts.js';
import { caseUrl, casesUrl, connectorUrl } from '../urls.js';
import { errorCard, formatOf } from './record.js';

const TYPING_PAUSE_MS = 250;

function checkResult({ problem, changes }) {
  if (problem) return notice('bad', 'Cannot be replayed like this', h('p.mono', problem));
  if (!changes.length) return h('p.muted', 'Nothing is changed yet.');
  return notice('good', 'The connector can read this', h('p', 'It fits the format and any schema. Validation rules and the sink may still refuse it on replay.'));
}

function textBox(title, part) {
  const input = h(`textarea.code.of-${title.toLowerCase()}`, { 'aria-label': title, spellcheck: 'false', autocapitalize: 'off' });
  input.value = part.text;
  input.setSelectionRange(0, 0);
  const untouched = input.value;
  return {
    input,
    node: card(title, h('span.muted', formatOf(part)), input),
    edited: () => (input.value === untouched ? null : input.value),
  };
}

function editor(name, id, { open, letter }) {
  const value = textBox('Value', letter.value);
  const key = textBox('Key', letter.key);
  const status = h('div.body', { role: 'status' }, checkResult({ changes: [] }));
  const changes = h('div');
  const submit = h('button.primary', { disabled: true }, 'Replay with changes');
  const draft = () => ({ at: open.at, key: key.edited(), value: value.edited() });
  let edits = 0;
  let timer;

  async function check() {
    const checked = edits;
    const result = await post(`${caseUrl(name, id)}/check`, draft()).catch((error) => ({ problem: error.message, changes: [] }));
    if (checked !== edits) return;
    fill(status, checkResult(result));
    fill(changes, result.changes.length > 0 && diff(result.changes));
    submit.disabled = !result.changes.length;
  }

  function oninput() {
    edits++;
    submit.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(check, TYPING_PAUSE_MS);
  }

  function onkeydown(event) {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) check().then(() => submit.click());
  }

  function onsubmit(event) {
    event.preventDefault();
    ask(name, 'replay', { ids: [id], edit: draft() }, `${id}, with your changes`);
  }

  const node = h(
    'form.columns.even',
    { oninput, onkeydown, onsubmit },
    h('div.stack', value.node, key.node),
    h(
      'div.stack',
      card('Changes', null, status, changes),
      h('div.buttons', h('a.button', { href: caseUrl(name, id) }, 'Cancel'), submit),
    ),
  );
  return { node, focus: value.input };
}

function whyNotEditable(found) {
  if (session.readOnly) return 'This console is read-only.';
  if (!found.open) return 'It has no open case.';
  if (!found.letter) return 'Its bytes have been deleted from Kafka.';
  return found.actions.includes('replay') ? null : 'It cannot be replayed in its present state.';
}

export async function edit(query, name, id) {
  const found = await get(caseUrl(name, id));
  const why = whyNotEditable(found);
  const { node, focus } = why ? { node: h('section.card', empty('This record cannot be edited', why)) } : editor(name, id, found);
  const page = h(
    'div.page',
    h('div', crumbs([name, connectorUrl(name)], ['Cases', casesUrl(name)], [id, caseUrl(name, id)]), h('h1', 'Edit and replay')),
    !why && found.letter.failure && errorCard(name, found.letter.failure),
    node,
  );
  return { title: `Edit ${id} · ${name}`, node: page, focus };
}
