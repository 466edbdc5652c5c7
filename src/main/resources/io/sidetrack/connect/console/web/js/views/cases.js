// The list of open cases, with its search and its selection.
import { get, session } from '../api.js';
import { actionButton, ask } from '../ask.js';
import { connectorPage } from '../connector-page.js';
import { h } from '../dom.js';
import { askerName, historyList } from '../events.js';
import { casePills, choices, empty, exampleMessage, notice, pager, row, table } from '../parts.js';
import { patch } from '../patch.js';
import { pageChoices } from '../place.js';
import { capital, count, elapsed, number } from '../text.js';
import { caseUrl, casesUrl, connectorUrl, go, here } from '../urls.js';

const STATES = [['', 'All'], ['dead', 'Dead'], ['retrying', 'Retrying'], ['waiting', 'Waiting']];
const HINTS = { q: 'Id, key, value, header or error', where: 'value.amount < 0' };

function searchForm(query) {
  const keyOf = ({ q, where }) => JSON.stringify([q, where]);
  const mode = h('select', { 'aria-label': 'Search by' }, h('option', { value: 'q' }, 'Text'), h('option', { value: 'where' }, 'CEL'));
  mode.value = query.where ? 'where' : 'q';
  const input = h('input', {
    type: 'search', 'aria-label': 'Search', 'data-key': '/', spellcheck: 'false', maxlength: 1000,
    value: query[mode.value], placeholder: HINTS[mode.value],
  });
  mode.addEventListener('change', () => (input.placeholder = HINTS[mode.value]));
  const search = (event) => {
    event.preventDefault();
    const wanted = { q: null, where: null, [mode.value]: input.value.trim() || null };
    // The form now stands for the new search, so it stays, with whatever is typed before the answer.
    event.currentTarget.dataset.item = keyOf(wanted);
    go(here({ ...wanted, page: null }));
  };
  return h('form.search', { role: 'search', 'data-item': keyOf(query), onsubmit: search }, mode, input, h('button', 'Search'));
}

function requestLine({ action, asker, waitingFor }) {
  return h(
    'div.muted.pending-request',
    h('div.line', capital(action), asker ? [' asked by ', askerName(asker)] : ' pending'),
    h('div.line', { title: waitingFor }, `It waits for ${waitingFor}`),
  );
}

function caseRow(name, c, ticked) {
  const tick = h('input', { type: 'checkbox', value: c.id, '.checked': ticked.has(c.id), 'data-key': 'x', 'aria-label': `Select ${c.id}` });
  return row(
    !session.readOnly && h('td.tick', tick),
    h('td', h('a.mono', { href: caseUrl(name, c.id) }, c.id)),
    h('td', casePills(c)),
    h('td.mono.line', c.key ?? h('span.faint', 'null')),
    h('td.line', { title: c.error }, c.error ?? h('span.faint', 'Has not failed'), c.request && requestLine(c.request)),
    h('td.number', elapsed(c.since)),
  );
}

/** A button for every case that matches. It has no key, so that a key meant for a row never hits it. */
function buttonForAll(action, onclick) {
  const button = actionButton(action, onclick, `${capital(action)} all`);
  if (button) delete button.dataset.key;
  return button;
}

/**
 * The count and the actions. If the ticked cases leave the list, the actions go with them, and do
 * not turn into the actions for all cases under the user's hand.
 */
function selectionBar(name, filter, page, subject, ticked) {
  const listed = page.rows.filter((c) => ticked.has(c.id));
  const ids = [...new Set(listed.map((c) => c.id))];
  const gone = ticked.size - ids.length;
  const forSelected = (action) => actionButton(action, () => ask(name, action, { ids }, ids.join(', ')), `${capital(action)} selected`);
  const forAll = (action) => buttonForAll(action, () => ask(name, action, { filter }, subject));
  return h(
    'div.selection',
    h('strong', ticked.size ? `${number(ids.length)} selected` : `${page.complete ? '' : 'At least '}${count(page.total, 'case')}`),
    gone > 0 && h('span.muted', `${count(gone, 'selected case')} left this page.`),
    ticked.size > 0 && h('button.quiet', { type: 'button', 'data-clears': true }, 'Clear the selection'),
    h('span.spacer'),
    listed.some((c) => c.state === 'retrying') && forSelected('skip'),
    ids.length > 0 && ['replay', 'discard'].map(forSelected),
    !ticked.size && ['replay', 'discard'].map(forAll),
  );
}

/** `ticked` holds the ids of the selected cases, and outlives each redraw. */
function selectableList(name, filter, page, subject, ticked) {
  const ids = page.rows.map((c) => c.id);
  const allTicked = ids.every((id) => ticked.has(id));
  const all = h('input', {
    type: 'checkbox', 'aria-label': 'Select this page',
    '.checked': allTicked, '.indeterminate': !allTicked && ids.some((id) => ticked.has(id)),
  });
  const columns = ['Record', 'State', 'Key', 'Error'].map((title) => [title, `of-${title.toLowerCase()}`]);

  function onclick({ target, currentTarget }) {
    if (target.matches('[data-clears], thead input')) ticked.clear();
    else if (target.matches('tbody input')) ticked.delete(target.value);
    else return;
    if (target.checked) (target.matches('thead input') ? ids : [target.value]).forEach((id) => ticked.add(id));
    patch(currentTarget, selectableList(name, filter, page, subject, ticked));
  }

  return h(
    'div.selectable',
    { onclick },
    selectionBar(name, filter, page, subject, ticked),
    table(
      'cases',
      [...(session.readOnly ? [] : [[all, 'tick']]), ...columns, ['Age', 'number']],
      page.rows.map((c) => caseRow(name, c, ticked)),
    ),
    pager(page),
  );
}

/** What a search for the id of a record without an open case finds. */
function closedCase(name, id, { rows }) {
  if (!rows.length) return empty(`${id} has no open case`, 'The audit trail has no event about it either.');
  return [
    h('p.filter', { 'data-row': true }, h('span', h('a.mono', { href: caseUrl(name, id) }, id), ' has no open case. This is its history.')),
    historyList(rows),
  ];
}

function describe({ state, q, where }, cause) {
  const parts = [state && `are ${state}`, q && `contain “${q}”`, where && `match ${where}`, cause && `${state === 'waiting' ? 'wait behind' : 'failed with'}: ${cause}`];
  const conditions = parts.filter(Boolean).join(' and ');
  return conditions ? `All open cases that ${conditions}` : 'All open cases';
}

/**
 * Runs the search. An invalid search is returned and not thrown, so that its error is shown beside
 * the search field.
 */
async function find(name, query) {
  try {
    return await get(casesUrl(name, query));
  } catch (error) {
    if (error.status !== 400) throw error;
    return { connector: (await get(connectorUrl(name))).connector, mistake: error.message };
  }
}

export async function cases(query, name) {
  const ticked = (pageChoices().ticked ??= new Set());
  const { state, cause, q, where } = query;
  const filter = { state, cause, q, where };
  const found = await find(name, { ...filter, page: query.page });
  const causeText = found.cause ?? cause;
  let list;
  if (found.mistake) list = h('div.body', notice('bad', 'Cannot search for that', h('p.mono', found.mistake)));
  else if (found.history) list = closedCase(name, q.trim(), found.history);
  else if (found.cases.total) list = selectableList(name, filter, found.cases, describe(filter, causeText), ticked);
  else if (Object.values(filter).some(Boolean)) {
    list = empty('No open case matches', 'Closed cases are in the audit trail.', h('a.button', { href: casesUrl(name) }, 'Clear the filters'));
  } else list = empty('No open cases', 'Nothing is set aside. Closed cases are in the audit trail.');
  const node = connectorPage(
    found.connector,
    'Cases',
    h(
      'section.card',
      h('header', searchForm(query), choices('state', state, STATES)),
      cause && h('div.filter', h('span.muted', 'Cause'), h('div', h('span.clamp', causeText), exampleMessage(found.causeExample)), h('a', { href: here({ cause: null, page: null }) }, 'Clear')),
      found.hints?.length > 0 && h('div.body', notice('warn', 'The condition compares different types', found.hints.map((hint) => h('p.mono', hint)))),
      found.doubt && h('div.body', notice('warn', 'Some records are left out', h('p', found.doubt))),
      list,
    ),
  );
  return { title: `Cases · ${name}`, node };
}
