// The live progress of a replay, discard or release.
import { get, post, session } from '../api.js';
import { byId, fill, h } from '../dom.js';
import { card, crumbs, holdNotices, notice, pill, row, table, tile } from '../parts.js';
import { capital, count, moment, number } from '../text.js';
import { caseUrl, connectorUrl, eventsUrl, go, jobUrl } from '../urls.js';

const DONE = { replay: 'Delivered', discard: 'Discarded', release: 'Released' };

function meter(job) {
  const part = (tone, n) => {
    const bar = h(`span.${tone}`);
    bar.style.width = `${(100 * n) / job.total}%`;
    return bar;
  };
  return h(
    'div.meter',
    { role: 'progressbar', 'aria-label': 'Outcomes', 'aria-valuemax': job.total, 'aria-valuenow': job.total - job.pending },
    part('good', job.done),
    part('bad', job.failed),
    part('warn', job.refused),
  );
}

function statusPill(job) {
  if (job.running) return pill('info', 'In progress');
  if (job.problem) return pill('bad', 'Interrupted');
  if (job.pending) return pill('plain', 'Stopped');
  return job.failed || job.refused ? pill('warn', 'Finished with failures') : pill('good', 'Finished');
}

function sentence(job) {
  if (job.running && job.sent < job.total) return `Sent ${number(job.sent)} of ${count(job.total, 'request')}.`;
  if (job.running) return 'The requests are safely in Kafka. You can leave this page: the connector carries them out.';
  if (job.pending) return `${count(job.sent, 'request')} reached Kafka. The connector carries those out, and the audit trail will show it.`;
  return `${DONE[job.action]} ${number(job.done)} of ${count(job.total, 'record')}.`;
}

function troubles(job) {
  const line = ({ reason, cases, example }) =>
    row(h('td', reason), h('td.number', number(cases)), h('td', h('a.mono', { href: caseUrl(job.connector, example) }, example)));
  const columns = ['Reason', ['Records', 'number'], 'For example'];
  return job.troubles.length > 0 && card('What did not go through', null, table('troubles', columns, job.troubles.map(line)));
}

function delays(job, connector) {
  if (!job.running || !connector) return null;
  const idle = notice('warn', `${connector.name} is not running`, h('p', 'The requests stay pending until it runs.'));
  return connector.running === false ? idle : holdNotices(connector);
}

export async function job(query, id) {
  const found = await get(jobUrl(id));
  const name = found.connector;
  const title = `${capital(found.action)} ${count(found.total, 'record')}`;
  const stop = () => post(`${jobUrl(id)}/stop`).finally(() => go(jobUrl(id)));
  const node = h(
    'div.page',
    h(
      'div',
      crumbs([name, connectorUrl(name)]),
      h(
        'div.heading',
        h('h1', title),
        statusPill(found),
        h('span.spacer'),
        found.running && found.sent < found.total && !session.readOnly && h('button', { type: 'button', onclick: stop }, 'Stop sending'),
      ),
      h('p.muted', `Asked by ${found.by} at `, moment(found.started), found.reason && `: “${found.reason}”`),
    ),
    found.problem && notice('bad', 'The console could not go on', h('p', found.problem)),
    delays(found, found.status),
    h('section.card.progress', meter(found), h('p', sentence(found))),
    h(
      'div.tiles',
      tile(DONE[found.action], found.done, { tone: 'good' }),
      found.action === 'replay' && tile('Failed again', found.failed, { tone: 'bad' }),
      tile('Refused', found.refused, { tone: 'warn' }),
      tile('Pending', found.pending, { tone: 'info' }),
    ),
    troubles(found),
    h(
      'div.buttons',
      h('a.button', { href: eventsUrl(name, { kind: 'requests' }), 'data-key': 3 }, 'Audit trail'),
      h('a.button.primary', { href: connectorUrl(name), 'data-key': 1 }, `Back to ${name}`),
    ),
  );
  if (!found.running) fill(byId('announcer'), sentence(found));
  return { title, node, refreshMs: found.running ? 500 : 0 };
}
