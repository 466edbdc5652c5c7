// The live progress of a job, and what became of each of its records.
import { get, post, session } from '../api.js';
import { h } from '../dom.js';
import { askerName } from '../events.js';
import { isDelivering } from '../health.js';
import { holdNotice } from '../holds.js';
import { card, choices, crumbs, notice, pager, pill, row, table, tile } from '../parts.js';
import { capital, count, moment, number } from '../text.js';
import { caseUrl, connectorUrl, eventsUrl, go, here, jobUrl, withQuery } from '../urls.js';

/** The outcome that each action asks for. */
const WANTED = { replay: 'delivered', discard: 'discarded', release: 'released', skip: 'skipped', withdraw: 'withdrawn' };

const SUPERSEDED = 'A later record of the same key took its place, so it was not written.';

const TONES = { failed: 'bad', refused: 'warn', pending: 'info' };

const toneOf = (job, outcome) => (outcome === WANTED[job.action] ? 'good' : (TONES[outcome] ?? 'warn'));

const labelOf = (outcome) => (outcome === 'failed' ? 'Failed again' : capital(outcome));

const countOf = (job, outcome) => job.outcomes[outcome] ?? 0;

/** The job's outcomes that are neither the wanted one nor a failure, such as superseded or replaced. */
const otherEnds = (job) => Object.keys(job.outcomes).filter((outcome) => outcome !== WANTED[job.action] && !TONES[outcome]);

const totalOf = (job) => count(job.total, job.action === 'withdraw' ? 'request' : 'record');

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
    [WANTED[job.action], ...otherEnds(job), 'failed', 'refused'].map((outcome) => part(toneOf(job, outcome), countOf(job, outcome))),
  );
}

function statusPill(job) {
  if (job.running) return pill('info', 'In progress');
  if (job.problem) return pill('bad', 'Interrupted');
  if (job.pending) return pill('warn', 'Still pending');
  if (job.unsent) return pill('plain', 'Stopped');
  if (countOf(job, 'failed') || countOf(job, 'refused')) return pill('warn', 'Finished with failures');
  return otherEnds(job).length ? pill('warn', `Finished, not all ${WANTED[job.action]}`) : pill('good', 'Finished');
}

function sentence(job) {
  if (isSending(job)) return `Sent ${number(job.total - job.unsent)} of ${count(job.total, 'request')}.`;
  const unsent = job.unsent ? ` ${number(job.unsent)} not sent, and still open.` : '';
  if (job.running && ['skip', 'withdraw'].includes(job.action)) return 'The requests are in Kafka. A task carries them out even if you leave, unless it runs release 0.1.0.';
  if (job.running) return `The requests are in Kafka, and the connector carries them out even if you leave.${unsent}`;
  const pending = job.pending ? ' The console has stopped waiting for the rest: see the audit trail.' : '';
  const wanted = WANTED[job.action];
  const others = otherEnds(job).map((outcome) => ` ${labelOf(outcome)} ${number(countOf(job, outcome))}.`).join('');
  return `${labelOf(wanted)} ${number(countOf(job, wanted))} of ${totalOf(job)}.${others}${unsent}${pending}`;
}

function tiles(job) {
  const outcomes = [WANTED[job.action], ...otherEnds(job), job.action === 'replay' && 'failed', 'refused'].filter(Boolean);
  return h(
    'div.tiles',
    outcomes.map((outcome) => tile(labelOf(outcome), countOf(job, outcome), { tone: toneOf(job, outcome) })),
    tile('Pending', job.pending + (isSending(job) ? job.unsent : 0), { tone: 'info' }),
  );
}

function recordsCard(job, records, chosen) {
  const line = ({ id, kind, detail }) =>
    row(
      h('td', h('a.mono', { href: caseUrl(job.connector, id) }, id)),
      h('td', pill(toneOf(job, kind), labelOf(kind))),
      h('td', detail || (kind === 'superseded' && SUPERSEDED)),
    );
  const outcomes = [...new Set([...Object.keys(job.outcomes), chosen].filter(Boolean))];
  const none = chosen ? 'No record has this outcome.' : 'The console has no records to list. The audit trail has every outcome.';
  const node = card(
    'Records',
    (chosen || outcomes.length > 1) && choices('outcome', chosen, [['', 'All'], ...outcomes.map((outcome) => [outcome, labelOf(outcome)])]),
    records.total ? table('outcomes', ['Record', 'Outcome', 'Detail'], records.rows.map(line)) : h('p.body.muted', none),
    records.total > records.size && pager(records),
  );
  node.classList.add('job-records');
  return job.unsent < job.total && node;
}

function failuresCard(job) {
  const line = ({ reason, cases, example }) =>
    row(h('td', reason), h('td.number', number(cases)), h('td', h('a.mono', { href: caseUrl(job.connector, example) }, example)));
  const columns = ['Reason', ['Records', 'number'], 'For example'];
  // For one record, the list of records says the same.
  return job.total > 1 && job.troubles.length > 0 && card('What did not go through', null, table('troubles', columns, job.troubles.map(line)));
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
  const records = await get(withQuery(`${jobUrl(id)}/records`, { outcome: query.outcome, page: query.page }));
  const found = { ...report, ...report.progress };
  const name = found.connector;
  const title = `${capital(found.action)} ${totalOf(found)}`;
  const stop = () => post(`${jobUrl(id)}/stop`).finally(() => go(here()));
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
        isSending(found) && !session.readOnly && h('button', { type: 'button', onclick: stop }, 'Stop sending'),
      ),
      h('p.muted', 'Asked by ', askerName(found), ' at ', moment(found.started), found.reason && `: “${found.reason}”`),
    ),
    found.problem && notice('bad', 'The console could not go on', h('p', found.problem)),
    await delayNotices(found),
    h('section.card.progress', meter(found), h('p', sentence(found)), found.running && found.waitingFor.map((wait) => h('p.strong', `Waiting for ${wait}.`))),
    tiles(found),
    failuresCard(found),
    recordsCard(found, records, query.outcome),
    h(
      'div.buttons',
      h('a.button', { href: eventsUrl(name, { kind: 'requests' }), 'data-key': 3 }, 'Audit trail'),
      h('a.button.primary', { href: connectorUrl(name), 'data-key': 1 }, `Back to ${name}`),
    ),
  );
  return { title, node, connector: name, announcement: found.running ? null : sentence(found), refreshMs: found.running ? 500 : 0 };
}
