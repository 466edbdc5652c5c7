import { get } from '../api.js';
import { failureChart } from '../chart.js';
import { h } from '../dom.js';
import { holdNotices } from '../holds.js';
import { card, caseTiles, empty, figure, flowPill, notice, row, table } from '../parts.js';
import { count, elapsed } from '../text.js';
import { casesUrl, connectorUrl } from '../urls.js';

const STATES = ['dead', 'retrying', 'waiting'];
const URGENCY = { holding: 2, 'not-running': 1, flowing: 0 };

const mostUrgentFirst = (a, b) => URGENCY[b.flow] - URGENCY[a.flow] || b.dead - a.dead;

function totals(connectors) {
  const sum = (state) => [state, connectors.reduce((total, c) => total + c[state], 0)];
  const oldest = connectors.map((c) => c.oldest).filter(Boolean);
  return { ...Object.fromEntries([...STATES, 'parked'].map(sum)), oldest: oldest.length ? Math.min(...oldest) : null };
}

function connectorRow(c) {
  return row(
    h('td', h('a.strong', { href: connectorUrl(c.name) }, c.name), h('div.muted.clamp', c.topics)),
    h('td', flowPill(c)),
    STATES.map((state) => figure(c[state], casesUrl(c.name, { state }))),
    h('td.number', c.oldest ? elapsed(c.oldest) : h('span.faint', '–')),
  );
}

export async function overview(query) {
  const [{ connectors, unreadable }, chart] = await Promise.all([get('/connectors'), failureChart(query.range)]);
  connectors.sort(mostUrgentFirst);
  const columns = ['Connector', 'Status', ...['Dead', 'Retrying', 'Waiting', 'Oldest'].map((title) => [title, 'number'])];
  const body = connectors.length + unreadable.length
    ? [
        unreadable.map(({ name, problem }) => notice('bad', `${name} cannot be read`, h('p', problem))),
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
