// Describes an event, for the audit trail and for a record's history.
import { h } from './dom.js';
import { pill } from './parts.js';
import { age, capital, count, moment } from './text.js';

const KINDS = {
  asked: ['info', 'Asked'],
  'dead-letter': ['bad', 'Dead letter'],
  'replay-failed': ['bad', 'Replay failed'],
  released: ['info', 'Released'],
  refused: ['warn', 'Refused'],
  dropped: ['plain', 'Dropped'],
  'hold-began': ['warn', 'Hold began'],
  'hold-ended': ['good', 'Hold ended'],
  waiting: ['info', 'Records waiting'],
  flood: ['warn', 'Flood'],
  'late-write': ['bad', 'Late write'],
};
const OUTCOME_TONES = { delivered: 'good', expired: 'bad' };

export function eventPill(event) {
  if (event.cause?.code === 'task-failed') return event.type === 'hold-began' ? pill('bad', 'Task failed') : pill('good', 'Task restarted');
  if (event.withdrawnBy || event.replacedBy) return pill('plain', event.withdrawnBy ? 'Withdrawn' : 'Replaced');
  if (event.outcome) return pill(OUTCOME_TONES[event.outcome] ?? 'plain', capital(event.outcome));
  return pill(...(KINDS[event.type] ?? ['plain', event.type]));
}

export function eventDetail(event) {
  const records = !event.id && event.count ? `${count(event.count, 'record')}. ` : '';
  const held = event.type === 'hold-ended' && event.since ? `Held for ${age(event.since, event.time)}: ` : '';
  const more = records + held + (event.detail ?? '');
  const changed = event.asker?.changed;
  return [
    event.type === 'asked' && h('div', capital(event.action), changed && ' with an edit'),
    event.cause && h('div.clamp', event.cause.summary),
    more && h('div.muted', more),
    changed && h('div.muted', 'Changes ', h('span.mono', changed.join(', '))),
    event.probes && h('div.muted', event.probes),
  ];
}

/** A name, with a mark that says who vouches for it. A typed name cannot imitate the mark. */
export function askerName({ by, verified }) {
  const mark = verified ? pill('good', 'Verified', 'The proxy signed this user in') : pill('plain', 'Typed', 'Nothing has verified this name');
  return h('span.asker', by, ' ', mark);
}

export function eventAsker({ asker }) {
  return asker && [h('div', askerName(asker)), asker.reason && h('div.muted', `“${asker.reason}”`)];
}

/** The events of one record. */
export function historyList(events) {
  const item = (event) => h('li', h('div.when', eventPill(event), h('span.muted', moment(event.time))), eventDetail(event), eventAsker(event));
  return h('ol.history', events.map(item));
}
