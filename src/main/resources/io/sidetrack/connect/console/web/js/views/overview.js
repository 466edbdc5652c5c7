import { get } from '../api.js';
import { failureChart } from '../chart.js';
import { h } from '../dom.js';
import { card, caseTiles, empty, figure, holdNotices, linePill, row, table } from '../parts.js';
import { count, elapsed } from '../text.js';
import { casesUrl, connectorUrl } from '../urls.js';

const STATES = ['dead', 'retrying', 'waiting'];

const isTroubled = (c) => Boolean(c.problem) || c.holds.length > 0;

const mostUrgentFirst = (a, b) => isTroubled(b) - isTroubled(a) || b.dead - a.dead || a.name.localeCompare(b.name);

function totals(connectors) {
  const sum = (state) => [state, connectors.reduce((total, c) => total + c[state], 0)];
  const oldest = connectors.map((c) => c.oldest).filter(Boolean);
  return { ...Object.fromEntries(STATES.map(sum)), oldest: oldest.length ? Math.min(...oldest) : null };
}

function connectorRow(c) {
  const name = h('td', h('a.strong', { href: connectorUrl(c.name) }, c.name), h('div.muted.clamp', c.problem ?? c.topics));
  if (c.problem) return row(name, h('td', linePill(c)), h('td', { colspan: 4 }));
  return row(
    name,
    h('td', linePill(c)),
    STATES.map((state) => figure(c[state], casesUrl(c.name, { state }))),
    h('td.number', c.oldest ? elapsed(c.oldest) : h('span.faint', '–')),
  );
}

export async function overview(query) {
  const [{ connectors }, chart] = await Promise.all([get('/connectors'), failureChart(query.range)]);
  connectors.sort(mostUrgentFirst);
  const columns = ['Connector', 'Status', ...['Dead', 'Retrying', 'Waiting', 'Oldest'].map((title) => [title, 'number'])];
  const body = connectors.length
    ? [
        connectors.map(holdNotices),
        caseTiles(totals(connectors)),
        card('Connectors', h('span.muted', count(connectors.length, 'connector')), table('connectors', columns, connectors.map(connectorRow))),
        chart,
      ]
    : h(
        'section.card',
        empty('No wrapped connectors in this cluster', [
          'Wrap a sink with ', h('code', 'sidetrack wrap'), '. It appears here once it has started.',
        ]),
      );
  return { title: 'Overview', node: h('div.page', h('h1', 'Overview'), body), refreshMs: 5000 };
}
