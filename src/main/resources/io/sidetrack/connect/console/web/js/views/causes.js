import { get } from '../api.js';
import { actionButton, ask } from '../ask.js';
import { failureChart } from '../chart.js';
import { connectorPage } from '../connector-page.js';
import { h } from '../dom.js';
import { card, caseTiles, empty, exampleMessage, figure, pager, row, table } from '../parts.js';
import { count, elapsed } from '../text.js';
import { casesUrl, connectorUrl, withQuery } from '../urls.js';

function causeRow(name, cause) {
  const filter = { cause: cause.fingerprint };
  const act = (action) => actionButton(action, () => ask(name, action, { filter: { ...filter, state: 'dead' } }, cause.summary));
  return row(
    h(
      'td',
      h('a.strong.clamp', { href: casesUrl(name, filter) }, cause.summary),
      exampleMessage(cause.exampleMessage),
      h('div.muted.tags', cause.code && h('code', cause.code), h('span', cause.stage), h('span.mono', cause.fingerprint)),
    ),
    ['dead', 'retrying', 'waiting'].map((state) => figure(cause[state], casesUrl(name, { ...filter, state }))),
    h('td.number', elapsed(cause.oldest)),
    h('td.actions', cause.dead > 0 && [act('replay'), act('discard')]),
  );
}

export async function causes(query, name) {
  const [{ connector, causes: page }, chart] = await Promise.all([
    get(withQuery(connectorUrl(name), { page: query.page })),
    failureChart(query.range, name),
  ]);
  const columns = [
    'Cause',
    ...['Dead', 'Retrying', 'Waiting', 'Oldest'].map((title) => [title, 'number']),
    h('span.unseen', 'Actions'),
  ];
  const list = page.total
    ? [table('causes', columns, page.rows.map((cause) => causeRow(name, cause))), page.total > page.size && pager(page)]
    : empty('No open cases', 'Records that the sink refuses are grouped here by cause.');
  const node = connectorPage(
    connector,
    'Causes',
    caseTiles(connector, (state) => casesUrl(name, { state })),
    card('Causes', page.total > 0 && h('span.muted', `${count(page.total, 'cause')}, largest first`), list),
    chart,
  );
  return { title: name, node, refreshMs: 5000 };
}
