// Describes an event, for the audit trail and for a record's history.
import { h } from './dom.js';
import { pill } from './parts.js';
import { age, capital, count } from './text.js';

const KINDS = {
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
  if (event.outcome) return pill(OUTCOME_TONES[event.outcome] ?? 'plain', capital(event.outcome));
  return pill(...(KINDS[event.type] ?? ['plain', event.type]));
}

export function eventDetail(event) {
  const records = !event.id && event.count ? `${count(event.count, 'record')}. ` : '';
  const held = event.type === 'hold-ended' && event.since ? `Held for ${age(event.since, event.time)}: ` : '';
  const more = records + held + (event.detail ?? '');
  return [event.cause && h('div.clamp', event.cause.summary), more && h('div.muted', more), event.probes && h('div.muted', event.probes)];
}

export function eventAsker({ asker }) {
  return asker && [h('div', asker.by), asker.reason && h('div.muted', `“${asker.reason}”`)];
}
