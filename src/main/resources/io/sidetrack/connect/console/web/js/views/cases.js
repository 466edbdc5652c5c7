// The list of open cases. It does not refresh by itself, so that rows do not move while the user is
// selecting them.
import { get, session } from '../api.js';
import { actionButton, ask } from '../ask.js';
import { connectorPage } from '../connector-page.js';
import { fill, h } from '../dom.js';
import { casePills, choices, empty, notice, pager, row, table } from '../parts.js';
import { count, elapsed, number } from '../text.js';
import { caseUrl, casesUrl, connectorUrl, go, here } from '../urls.js';

const STATES = [['', 'All'], ['dead', 'Dead'], ['retrying', 'Retrying'], ['waiting', 'Waiting']];
const HINTS = { q: 'Id, key, value, header or error', where: 'value.amount < 0' };

function searchForm(query) {
  const mode = h('select', { 'aria-label': 'Search by' }, h('option', { value: 'q' }, 'Text'), h('option', { value: 'where' }, 'CEL'));
  mode.value = query.where ? 'where' : 'q';
  const input = h('input', {
    type: 'search', 'aria-label': 'Search', 'data-key': '/', spellcheck: 'false', maxlength: 1000,
    value: query[mode.value], placeholder: HINTS[mode.value],
  });
  mode.addEventListener('change', () => (input.placeholder = HINTS[mode.value]));
  const search = (event) => {
    event.preventDefault();
    go(here({ q: null, where: null, page: null, [mode.value]: input.value.trim() }));
  };
  return h('form.search', { role: 'search', onsubmit: search }, mode, input, h('button', 'Search'));
}

function caseRow(name, c) {
  const tick = h('input', { type: 'checkbox', value: c.id, 'data-key': 'x', 'aria-label': `Select ${c.id}` });
  return row(
    !session.readOnly && h('td.tick', tick),
    h('td', h('a.mono', { href: caseUrl(name, c.id) }, c.id)),
    h('td', casePills(c)),
    h('td.mono.line', c.key ?? h('span.faint', 'null')),
    h('td.line', { title: c.error }, c.error ?? h('span.faint', 'Has not failed')),
    h('td.number', elapsed(c.since)),
  );
}

function selectableList(name, filter, page, subject) {
  const all = h('input', { type: 'checkbox', 'aria-label': 'Select this page' });
  const columns = ['Record', 'State', 'Key', 'Error'].map((title) => [title, `of-${title.toLowerCase()}`]);
  const list = table(
    'cases',
    [...(session.readOnly ? [] : [[all, 'tick']]), ...columns, ['Age', 'number']],
    page.rows.map((c) => caseRow(name, c)),
  );
  const ticks = [...list.querySelectorAll('tbody input')];
  const bar = h('div.selection');

  function update(event) {
    if (event?.target === all) ticks.forEach((tick) => (tick.checked = all.checked));
    const ids = ticks.filter((tick) => tick.checked).map((tick) => tick.value);
    all.checked = ids.length === ticks.length;
    all.indeterminate = ids.length > 0 && !all.checked;
    const button = (action, title) =>
      ids.length
        ? actionButton(action, () => ask(name, action, { ids }, ids.join(', ')), `${title} selected`)
        : actionButton(action, () => ask(name, action, { filter }, subject), `${title} all`);
    const total = `${page.complete ? '' : 'At least '}${count(page.total, 'case')}`;
    fill(
      bar,
      h('strong', ids.length ? `${number(ids.length)} selected` : total),
      h('span.spacer'),
      page.rows.some((c) => c.state === 'retrying' && ids.includes(c.id)) && button('skip', 'Skip'),
      button('replay', 'Replay'),
      button('discard', 'Discard'),
    );
  }

  list.addEventListener('change', update);
  update();
  return [bar, list, pager(page)];
}

function describe({ state, q, where }, cause) {
  const parts = [state && `are ${state}`, q && `contain “${q}”`, where && `match ${where}`, cause && `failed with: ${cause}`];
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
  const { state, cause, q, where } = query;
  const filter = { state, cause, q, where };
  const found = await find(name, { ...filter, page: query.page });
  const causeText = found.cause ?? cause;
  let list;
  if (found.mistake) list = h('div.body', notice('bad', 'Cannot search for that', h('p.mono', found.mistake)));
  else if (found.cases.total) list = selectableList(name, filter, found.cases, describe(filter, causeText));
  else if (Object.values(filter).some(Boolean)) {
    list = empty('No open case matches', 'Closed cases are in the audit trail.', h('a.button', { href: casesUrl(name) }, 'Clear the filters'));
  } else list = empty('No open cases', 'Nothing is set aside. Closed cases are in the audit trail.');
  const node = connectorPage(
    found.connector,
    'Cases',
    h(
      'section.card',
      h('header', searchForm(query), choices('state', state, STATES)),
      cause && h('div.filter', h('span.muted', 'Cause'), h('span.clamp', causeText), h('a', { href: here({ cause: null, page: null }) }, 'Clear')),
      found.doubt && h('div.body', notice('warn', 'Some records are left out', h('p', found.doubt))),
      list,
    ),
  );
  return { title: `Cases · ${name}`, node };
}
