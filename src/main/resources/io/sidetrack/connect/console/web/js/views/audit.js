import { get } from '../api.js';
import { connectorPage } from '../connector-page.js';
import { h } from '../dom.js';
import { eventAsker, eventDetail, eventPill } from '../events.js';
import { choices, empty, pager, row, table } from '../parts.js';
import { moment } from '../text.js';
import { caseUrl, eventsUrl, here } from '../urls.js';

const KINDS = [['', 'All'], ['requests', 'By people'], ['failures', 'Failures'], ['closed', 'Closed'], ['holds', 'Holds']];

function eventRow(name, event) {
  const cells = [
    h('td.muted', moment(event.time)),
    h('td', eventPill(event)),
    h('td.mono', event.id ? h('a', { href: caseUrl(name, event.id) }, event.id) : event.topic),
    h('td', eventDetail(event)),
    h('td', eventAsker(event)),
  ];
  return event.id ? row(cells) : h('tr', cells);
}

export async function audit({ kind, id, page }, name) {
  const { connector, events } = await get(eventsUrl(name, { kind, id, page }));
  const columns = [['Time', 'of-time'], ['Event', 'of-event'], ['Record', 'of-record'], 'Detail', ['Asked by', 'of-asker']];
  const list = events.total
    ? [table('events', columns, events.rows.map((event) => eventRow(name, event))), pager(events)]
    : empty(kind || id ? 'No such events' : 'No events yet', 'Dead letters, holds and each decision are recorded here.');
  const node = connectorPage(
    connector,
    'Audit trail',
    h(
      'section.card',
      h('header', h('h2', 'Events, newest first'), choices('kind', kind, KINDS)),
      id && h('div.filter', h('span.muted', 'Record'), h('span.mono', id), h('a', { href: here({ id: null, page: null }) }, 'Clear')),
      list,
    ),
  );
  return { title: `Audit trail · ${name}`, node, refreshMs: Number(page) > 1 ? 0 : 5000 };
}
