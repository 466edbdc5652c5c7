// The editor's form. The server encodes each draft as a replay would, and decodes the result as the
// connector would.
import { post } from './api.js';
import { ask } from './ask.js';
import { diff } from './code.js';
import { fill, h } from './dom.js';
import { card, notice } from './parts.js';
import { caseUrl } from './urls.js';

const TYPING_PAUSE_MS = 250;
const RETRY_MS = 5000;

function checkResult({ problem, changes, delete: isDelete, unchecked }) {
  if (problem) return notice('bad', 'Cannot be replayed like this', h('p.mono', problem));
  if (!changes.length) return h('p.muted', 'Nothing is changed yet.');
  if (!isDelete && !unchecked) {
    return notice('good', 'The connector can read this', h('p', 'Its converters take the key and the value. Validation rules and the sink may still refuse it on replay.'));
  }
  return [
    isDelete && notice('bad', 'This is a delete', h('p', 'The sink gets a null value, and may delete the row of this key. You will be asked to confirm that.')),
    unchecked && notice('warn', 'Unchecked', h('p', unchecked), h('p', 'You can replay it. If the connector cannot read it, it fails again.')),
  ];
}

/**
 * What a saved draft puts into the box of the key or the value. If a colleague's replay has changed a
 * part that the draft left alone, its old text comes back as typed text, so that the changes show it.
 */
function savedText(saved, name, part) {
  if (saved?.[name] != null) return { typed: saved[name], isText: saved[`${name}IsText`] };
  const start = saved?.start[name];
  return start && start.text !== part.text ? { typed: start.text, isText: start.format !== 'bytes' } : {};
}

/** The box for the key or the value. */
function textBox(title, part, { typed, isText }) {
  const input = h(`textarea.code.of-${title.toLowerCase()}`, {
    'aria-label': title,
    spellcheck: 'false',
    autocapitalize: 'off',
    autofocus: title === 'Value',
    oninput: () => updateOffers(),
  });
  // A text area changes line endings, so the untouched text is read back from it.
  input.value = part.text;
  const untouched = input.value;
  const isBytes = part.format === 'bytes';
  const textChoice = h('input', { type: 'checkbox' });
  const offers = [offer('Read it as Latin-1 text', part.latin1), offer('Edit it in its envelope', part.envelope)].filter(Boolean);
  // An offer replaces the text, so it would lose what has been typed.
  const updateOffers = () => offers.forEach((button) => (button.disabled = input.value !== untouched));

  function show(text, asText) {
    input.value = text ?? untouched;
    input.setSelectionRange(0, 0);
    textChoice.checked = isBytes && Boolean(asText);
    updateOffers();
  }

  function offer(label, text) {
    const onclick = () => {
      input.focus();
      show(text, true);
      input.dispatchEvent(new Event('input', { bubbles: true }));
    };
    return text && h('button', { type: 'button', onclick }, label);
  }

  show(typed, isText);
  const tools = isBytes ? [h('label.check', textChoice, 'Text, even if it looks like base64'), ...offers] : offers;
  const node = card(
    title,
    h('span.muted', isBytes ? 'base64, or type text' : part.format),
    part.problem && h('div.body', notice('warn', 'Not shown as the connector would read it', h('p', part.problem))),
    input,
    tools.length > 0 && h('div.editor-tools', tools),
  );
  return { node, show, edited: () => (input.value === untouched ? null : input.value), isText: () => textChoice.checked };
}

function draftNotice(saved, at) {
  if (!saved) return null;
  if (saved.begunAt === at) return h('p.muted', 'This is the draft that you left here.');
  return notice('warn', 'The record has been tried again since you began this draft', h('p', 'The changes below compare your draft with the record as it is now.'));
}

/** `found` is the server's view of the record, and `slot` keeps the draft. */
export function editForm(name, id, found, restore, slot) {
  const saved = slot.load();
  const value = textBox('Value', found.value, savedText(saved, 'value', found.value));
  const key = textBox('Key', found.key, savedText(saved, 'key', found.key));
  const isTyped = () => key.edited() !== null || value.edited() !== null;
  const draft = () => ({ at: found.at, restore, key: key.edited(), value: value.edited(), keyIsText: key.isText(), valueIsText: value.isText() });
  const aboutDraft = h('div.about-draft', isTyped() && draftNotice(saved, found.at));
  const status = h('div.body.stack', { role: 'status' }, checkResult({ changes: [] }));
  const changes = h('div');
  const submit = h('button.primary', { disabled: true }, 'Replay with changes');
  const throwAway = h('button', { type: 'button', hidden: !isTyped(), onclick: reset }, 'Throw the draft away');
  const startOf = ({ text, format }) => ({ text, format });
  const start = { key: startOf(found.key), value: startOf(found.value) };
  let begunAt = isTyped() ? saved.begunAt : found.at;
  let edits = 0;
  let timer;

  async function check() {
    clearTimeout(timer);
    const checked = edits;
    const failed = (error) => ({ problem: error.message, changes: [], mayPass: true });
    const result = await post(`${caseUrl(name, id)}/check`, draft()).catch(failed);
    if (checked !== edits) return;
    fill(status, checkResult(result));
    fill(changes, result.changes.length > 0 && diff(result.changes));
    fill(submit, result.delete ? 'Replay as a delete' : restore && !isTyped() ? 'Replay the original' : 'Replay with changes');
    submit.className = result.delete ? 'danger' : 'primary';
    submit.disabled = !result.changes.length;
    // An outage says nothing about the draft, so it is checked again without more typing.
    if (result.mayPass) timer = setTimeout(() => form.isConnected && check(), RETRY_MS);
  }

  function oninput() {
    edits++;
    if (isTyped()) slot.save({ ...draft(), start, begunAt });
    else slot.drop();
    if (!slot.survivesReload()) fill(aboutDraft, h('p.muted', 'This draft is too large for the browser to keep through a reload.'));
    throwAway.hidden = !isTyped();
    submit.disabled = true;
    clearTimeout(timer);
    timer = setTimeout(check, TYPING_PAUSE_MS);
  }

  function reset() {
    [key, value].forEach((box) => box.show(null));
    begunAt = found.at;
    fill(aboutDraft);
    oninput();
    form.querySelector('textarea').focus();
  }

  function onkeydown(event) {
    if (event.key === 'Enter' && (event.ctrlKey || event.metaKey)) check().then(() => form.isConnected && submit.click());
  }

  function onsubmit(event) {
    event.preventDefault();
    const subject = restore && !isTyped() ? `${id}, as it first came` : `${id}, with your changes`;
    ask(name, 'replay', { ids: [id], edit: draft() }, subject, (job) => isTyped() && slot.sentAs(job));
  }

  const form = h(
    'form.columns.even',
    { oninput, onkeydown, onsubmit },
    h('div.stack', value.node, key.node),
    h(
      'div.stack',
      aboutDraft,
      card('Changes', null, status, changes),
      h('div.buttons', throwAway, h('a.button', { href: caseUrl(name, id) }, 'Back to the record'), submit),
    ),
  );
  // A draft that has become the record, as an edit that failed does, is no longer a draft.
  if (saved && !isTyped()) slot.drop();
  if (restore || isTyped()) check();
  return form;
}
