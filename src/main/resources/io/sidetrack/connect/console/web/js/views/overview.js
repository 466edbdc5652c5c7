import { get } from '../api.js';
import { failureChart } from '../chart.js';
import { h } from '../dom.js';
import { deliveryCells, healthPill, urgencyOf, warningNotices } from '../health.js';
import { connectorNotices } from '../holds.js';
import { card, caseTiles, empty, figure, notice, row, table } from '../parts.js';
import { count, elapsed, number } from '../text.js';
import { casesUrl, connectorUrl } from '../urls.js';

const STATES = ['dead', 'retrying', 'waiting'];

const mostUrgentFirst = (a, b) => urgencyOf(b.health) - urgencyOf(a.health) || b.dead - a.dead;

function totals(connectors) {
  const sum = (state) => [state, connectors.reduce((total, c) => total + c[state], 0)];
  const oldest = connectors.map((c) => c.oldest).filter(Boolean);
  return { ...Object.fromEntries([...STATES, 'parked'].map(sum)), oldest: oldest.length ? Math.min(...oldest) : null };
}

const bufferedLine = ({ uncommitted }) => `Buffered${uncommitted?.records > 0 ? `, ${number(uncommitted.records)} waiting for the sink’s commit` : ''}`;

function connectorRow(c) {
  const name = c.hasJournal ? h('a.strong', { href: connectorUrl(c.name) }, c.name) : h('span.strong', c.name);
  return row(
    h('td', name, h('div.muted.clamp', c.topics), c.mode === 'buffered' && h('div.muted', bufferedLine(c.health))),
    h('td', healthPill(c.health)),
    deliveryCells(c.health),
    STATES.map((state) => figure(c[state], casesUrl(c.name, { state }))),
    h('td.number', c.oldest ? elapsed(c.oldest) : h('span.faint', '–')),
  );
}

export async function overview(query) {
  const [{ connectors, unreadable }, chart] = await Promise.all([get('/connectors'), failureChart(query.range)]);
  connectors.sort(mostUrgentFirst);
  const columns = ['Connector', 'Status', ...['Lag', 'Last delivery', 'Dead', 'Retrying', 'Waiting', 'Oldest'].map((title) => [title, 'number'])];
  const body = connectors.length + unreadable.length
    ? [
        unreadable.map(({ name, problem }) => notice('bad', `${name} cannot be read`, h('p', problem))),
        warningNotices(connectors),
        connectors.map(connectorNotices),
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
