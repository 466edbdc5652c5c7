// Corrects one record. The server encodes each draft as a replay would, and says what is wrong.
import { get, post, session } from '../api.js';
import { ask } from '../ask.js';
import { diff } from '../code.js';
import { fill, h } from '../dom.js';
import { card, crumbs, empty, notice } from '../parts.js';
import { caseUrl, casesUrl, connectorUrl } from '../urls.js';
import { errorCard } from './record.js';

const TYPING_PAUSE_MS = 250;

function verdict(result) {
  if (result.problem) return notice('bad', 'Cannot be replayed like this', h('p.mono', result.problem));
  if (!result.diff.length) return h('p.muted', 'Nothing is changed yet.');
  return notice('good', result.passed);
}

function editor(name, id, { open, letter }) {
  const input = h('textarea.code', { 'aria-label': 'Value', spellcheck: 'false', autocapitalize: 'off' });
  input.value = letter.value.text ?? '';
  const untouched = input.value;
  const status = h('div.body', { role: 'status' }, verdict({ diff: [] }));
  const changes = h('div');
  const submit = h('button.primary', { disabled: true }, 'Replay with changes');
  // `at` ties the draft to these bytes: it is refused if someone else has replayed them since.
  const draft = () => ({ at: open.at, value: input.value });
  let timer;

  async function check() {
    const sent = draft();
    const result =
      sent.value === untouched
        ? { diff: [] }
        : await post(`${caseUrl(name, id)}/check`, sent).catch((error) => ({ problem: error.message, diff: [] }));
    if (sent.value !== input.value) return;
    fill(status, verdict(result));
    fill(changes, result.diff.length > 0 && diff(result.diff));
    submit.disabled = Boolean(result.problem) || !result.diff.length;
  }

  input.addEventListener('input', () => {
    submit.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(check, TYPING_PAUSE_MS);
  });
  input.addEventListener('keydown', async (event) => {
    if (event.key !== 'Enter' || !(event.ctrlKey || event.metaKey)) return;
    await check();
    submit.click();
  });
  const replay = (event) => {
    event.preventDefault();
    ask(name, 'replay', { ids: [id], edit: draft() }, `${id}, with your changes`);
  };
  const node = h(
    'form.stack',
    { onsubmit: replay },
    h('div.columns.even', card('Value', h('span.muted', letter.value.format), input), card('Changes', null, status, changes)),
    h('div.buttons', h('a.button', { href: caseUrl(name, id) }, 'Cancel'), submit),
  );
  input.setSelectionRange(0, 0);
  return { node, focus: input };
}

function obstacle(found) {
  if (session.readOnly) return 'This console is read-only.';
  if (!found.open) return 'It has no open case.';
  if (!found.letter) return 'Its bytes have been deleted from Kafka.';
  return found.actions.includes('replay') ? null : 'It cannot be replayed in its present state.';
}

export async function edit(query, name, id) {
  const found = await get(caseUrl(name, id));
  const why = obstacle(found);
  const { node, focus } = why ? { node: h('section.card', empty('This record cannot be edited', why)) } : editor(name, id, found);
  const page = h(
    'div.page',
    h('div', crumbs([name, connectorUrl(name)], ['Cases', casesUrl(name)], [id, caseUrl(name, id)]), h('h1', 'Edit and replay')),
    !why && found.letter.failure && errorCard(name, found.letter.failure),
    node,
  );
  return { title: `Edit ${id} · ${name}`, node: page, focus };
}
