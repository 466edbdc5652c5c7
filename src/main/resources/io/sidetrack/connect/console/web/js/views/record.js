import { get, session } from '../api.js';
import { actionButton, ask } from '../ask.js';
import { code } from '../code.js';
import { h } from '../dom.js';
import { editedNotice, editsCard, requestNotice, restoreButton } from '../edits.js';
import { eventPill, historyList } from '../events.js';
import { holdNotice } from '../holds.js';
import { card, casePills, crumbs, facts, notice, pill, table } from '../parts.js';
import { capital, count, moment, number } from '../text.js';
import { caseUrl, casesUrl, connectorUrl, eventsUrl } from '../urls.js';

export function errorCard(name, failure) {
  const cause = h('a.mono', { href: casesUrl(name, { cause: failure.fingerprint }) }, failure.fingerprint);
  return card(
    'Error',
    h('span.muted.tags', failure.code && h('code', failure.code), h('span', failure.stage), cause),
    h('p.root-cause', failure.rootCause || failure.message),
    h(
      'details',
      h('summary', 'Exception and stack trace'),
      facts(['Thrown by', failure.component], ['Exception', failure.exceptionClass], ['Message', failure.message]),
      failure.stackTrace && code(failure.stackTrace),
    ),
  );
}

export const formatOf = (part) => (part.format === 'bytes' ? 'base64' : part.format);

function partCard(title, part, ifNull) {
  if (part.bytes == null) return card(title, null, h('p.body.muted', ifNull));
  return card(
    title,
    h('span.muted', `${formatOf(part)} · ${count(part.bytes, 'byte')}`),
    part.problem && h('div.body', notice('warn', 'Not shown as the connector would read it', h('p', part.problem))),
    code(part.text, part.json),
  );
}

function headersCard(title, headers) {
  const rows = headers.map(({ name, value }) => h('tr', h('td.mono', name), h('td.mono', value ?? h('span.faint', 'null'))));
  return card(title, null, rows.length ? table('headers', ['Name', 'Value'], rows) : h('p.body.muted', 'The record has no headers.'));
}

const PART_CARDS = {
  value: (title, value) => partCard(title, value, 'The value is null: this record is a tombstone.'),
  key: (title, key) => partCard(title, key, 'The key is null.'),
  headers: headersCard,
};

const contentCards = (adjective, letter) => Object.entries(PART_CARDS).map(([part, cardOf]) => cardOf(capital(adjective + part), letter[part]));

/** The cards of an edited record, in which each part that differs is followed by its original. */
function comparedCards(letter, original) {
  return Object.entries(PART_CARDS).map(([part, cardOf]) =>
    JSON.stringify(letter[part]) === JSON.stringify(original[part])
      ? cardOf(capital(part), letter[part])
      : [cardOf(`Edited ${part}`, letter[part]), cardOf(`Original ${part}`, original[part])],
  );
}

function caseCard(open, letter) {
  return card(
    'Case',
    null,
    facts(
      ['Produced', letter?.timestamp >= 0 && moment(letter.timestamp)],
      ['Set aside', moment(open.since)],
      ['Parked', open.parked && 'Set aside without being tried, because the records around it all failed. It is due for its first try.'],
      ['Next try', open.state === 'retrying' && open.due > 0 && moment(open.due)],
      ['Retry', open.retryWaitingFor && `Waits for ${open.retryWaitingFor}.`],
      ['Attempts', letter && number(letter.attempts)],
      ['Replays', letter && number(letter.replays)],
      ['Stored at', h('span.mono', open.at)],
    ),
  );
}

function relatedCard(name, title, { total, rows }) {
  const item = (c) => h('li', { 'data-row': true }, h('a.mono', { href: caseUrl(name, c.id) }, c.id), casePills(c));
  const more = total > rows.length && h('li.muted', `and ${number(total - rows.length)} more`);
  return total > 0 && card(title, h('span.muted', count(total, 'record')), h('ul.related', rows.map(item), more));
}

function historyCard(name, id, { total, rows }) {
  return card(
    'History',
    total > rows.length && h('a', { href: eventsUrl(name, { id }) }, `All ${number(total)}`),
    rows.length ? historyList(rows) : h('p.body.muted', 'No events yet.'),
  );
}

function buttons(name, id, { actions, letter, behind, hold }) {
  const button = (action) => actions.includes(action) && actionButton(action, () => ask(name, action, { ids: [id] }, id));
  const editable = !session.readOnly && letter && actions.includes('replay');
  return h(
    'div.buttons',
    button('withdraw'),
    !hold && button('skip'),
    button('discard'),
    behind.total > 0 && button('release'),
    button('replay'),
    editable && h('a.button.primary', { href: `${caseUrl(name, id)}/edit`, 'data-key': 'e' }, 'Edit and replay'),
  );
}

function openCase(name, id, found) {
  const { open, letter } = found;
  const contents = letter
    ? [
        letter.failure && errorCard(name, letter.failure),
        editsCard(found.versions),
        open.edited && found.versions.original ? comparedCards(letter, found.versions.original) : contentCards('', letter),
      ]
    : notice('bad', 'The record’s bytes are gone', h('p', `${open.at} has been deleted from Kafka. The case will close as expired.`));
  return h(
    'div.columns',
    h('div.stack', contents),
    h(
      'div.stack',
      caseCard(open, letter),
      relatedCard(name, 'Waits behind', found.ahead),
      relatedCard(name, 'Waiting behind it', found.behind),
      historyCard(name, id, found.history),
    ),
  );
}

function closedCase(name, id, { versions, history, hold }) {
  const sentence = hold
    ? 'Delivery is held at this record. It has no case, and is still in its source topic.'
    : 'This record has no open case. Its history remains.';
  const contents = !hold && [editsCard(versions), versions.original && contentCards('Original ', versions.original)].filter(Boolean);
  const events = historyCard(name, id, history);
  return [h('p.muted', sentence), contents.length ? h('div.columns', h('div.stack', contents), h('div.stack', events)) : events];
}

export async function record(query, name, id) {
  const found = await get(caseUrl(name, id));
  const closing = found.history.rows.find((event) => event.outcome);
  const statePill = found.hold ? pill('warn', 'Held') : closing && eventPill(closing);
  const node = h(
    'div.page',
    h(
      'div',
      crumbs([name, connectorUrl(name)], ['Cases', casesUrl(name)]),
      h(
        'div.heading',
        h('h1.mono', id),
        found.open ? casePills(found.open) : statePill,
        h('span.spacer'),
        found.open ? buttons(name, id, found) : !found.hold && restoreButton(name, id, found.versions),
      ),
    ),
    found.hold && holdNotice(name, found.hold, true),
    found.open?.request && requestNotice(found.open.request),
    found.open?.edited && editedNotice(name, id, found),
    (found.open ? openCase : closedCase)(name, id, found),
  );
  return { title: `${id} · ${name}`, node };
}
