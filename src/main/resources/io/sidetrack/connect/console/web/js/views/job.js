// The live progress of a replay, discard, release or skip.
import { get, post } from '../api.js';
import { byId, fill, h } from '../dom.js';
import { isDelivering } from '../health.js';
import { holdNotice } from '../holds.js';
import { card, crumbs, notice, pill, row, table, tile } from '../parts.js';
import { capital, count, moment, number } from '../text.js';
import { caseUrl, connectorUrl, eventsUrl, go, jobUrl } from '../urls.js';

const DONE = { replay: 'Delivered', discard: 'Discarded', release: 'Released', skip: 'Skipped' };

const isSending = (job) => job.running && job.unsent > 0 && !job.stopped;

function meter(job) {
  const part = (tone, n) => {
    const bar = h(`span.${tone}`);
    bar.style.width = `${(100 * n) / job.total}%`;
    return bar;
  };
  return h(
    'div.meter',
    { role: 'progressbar', 'aria-label': 'Outcomes', 'aria-valuemax': job.total, 'aria-valuenow': job.total - job.pending - job.unsent },
    part('good', job.done),
    part('bad', job.failed),
    part('warn', job.refused),
  );
}

function statusPill(job) {
  if (job.running) return pill('info', 'In progress');
  if (job.problem) return pill('bad', 'Interrupted');
  if (job.pending) return pill('warn', 'Still pending');
  if (job.unsent) return pill('plain', 'Stopped');
  return job.failed || job.refused ? pill('warn', 'Finished with failures') : pill('good', 'Finished');
}

function sentence(job) {
  if (isSending(job)) return `Sent ${number(job.total - job.unsent)} of ${count(job.total, 'request')}.`;
  const unsent = job.unsent ? ` ${number(job.unsent)} not sent, and still open.` : '';
  if (job.running && job.action === 'skip') return 'The requests are in Kafka. A task carries them out even if you leave, unless it runs release 0.1.0.';
  if (job.running) return `The requests are in Kafka, and the connector carries them out even if you leave.${unsent}`;
  const pending = job.pending ? ' The console has stopped waiting for the rest: see the audit trail.' : '';
  return `${DONE[job.action]} ${number(job.done)} of ${count(job.total, 'record')}.${unsent}${pending}`;
}

function failuresCard(job) {
  const line = ({ reason, cases, example }) =>
    row(h('td', reason), h('td.number', number(cases)), h('td', h('a.mono', { href: caseUrl(job.connector, example) }, example)));
  const columns = ['Reason', ['Records', 'number'], 'For example'];
  return job.troubles.length > 0 && card('What did not go through', null, table('troubles', columns, job.troubles.map(line)));
}

/**
 * Notices that explain slow answers: the connector is holding or not delivering. They are left out if
 * its status cannot be read in time, so that the progress still shows.
 */
async function delayNotices(job) {
  if (!job.running) return null;
  const late = new Promise((resolve) => setTimeout(resolve, 2000, {}));
  const { connector } = await Promise.race([get(connectorUrl(job.connector)).catch(() => late), late]);
  if (!connector) return null;
  const holds = connector.holds.map((hold) => holdNotice(connector.name, hold, job.action !== 'skip' && !hold.blamesTarget));
  if (holds.length || isDelivering(connector.health)) return holds;
  return notice('warn', connector.health.summary, h('p', 'The requests may stay pending until it delivers again.'));
}

export async function job(query, id) {
  const report = await get(jobUrl(id));
  const found = { ...report, ...report.progress };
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
        isSending(found) && h('button', { type: 'button', onclick: stop }, 'Stop sending'),
      ),
      h('p.muted', `Asked by ${found.by} at `, moment(found.started), found.reason && `: “${found.reason}”`),
    ),
    found.problem && notice('bad', 'The console could not go on', h('p', found.problem)),
    await delayNotices(found),
    h('section.card.progress', meter(found), h('p', sentence(found))),
    h(
      'div.tiles',
      tile(DONE[found.action], found.done, { tone: 'good' }),
      found.action === 'replay' && tile('Failed again', found.failed, { tone: 'bad' }),
      tile('Refused', found.refused, { tone: 'warn' }),
      tile('Pending', found.pending + (isSending(found) ? found.unsent : 0), { tone: 'info' }),
    ),
    failuresCard(found),
    h(
      'div.buttons',
      h('a.button', { href: eventsUrl(name, { kind: 'requests' }), 'data-key': 3 }, 'Audit trail'),
      h('a.button.primary', { href: connectorUrl(name), 'data-key': 1 }, `Back to ${name}`),
    ),
  );
  if (!found.running) fill(byId('announcer'), sentence(found));
  return { title, node, refreshMs: found.running ? 500 : 0 };
}
