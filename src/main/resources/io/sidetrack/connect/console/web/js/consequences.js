// What the dialog says about a plan before the user confirms it. A box with a name is sent to the
// server under that name, and a required box has to be ticked before the dialog confirms.
import { h } from './dom.js';
import { askerName } from './events.js';
import { notice } from './parts.js';
import { count, moment, number } from './text.js';

const box = (label, attributes) => h('label.check', h('input', { type: 'checkbox', ...attributes }), label);

const quotedReason = ({ reason }) => (reason ? `: “${reason}”` : '.');

function closedNotice({ id, outcome, asker, time }) {
  // With any other outcome, the event names someone whose request came to nothing.
  const closer = ['delivered', 'discarded'].includes(outcome) && asker;
  return notice(
    'info',
    `${id} is already ${outcome}`,
    h('p', 'Closed ', closer && ['by ', askerName(closer), ' '], 'at ', moment(time), closer ? quotedReason(closer) : '.'),
  );
}

function pendingNotice({ action, pending }) {
  const { asker } = pending;
  return notice(
    'warn',
    `A ${pending.action} is pending`,
    asker && h('p', 'Asked by ', askerName(asker), asker.reason && quotedReason(asker)),
    asker?.changed && h('p', 'It changes ', h('span.mono', asker.changed.join(', ')), '.'),
    h('p', `It waits for ${pending.waitingFor}.`),
    action !== 'withdraw' && box(`Replace it with my ${action}`, { name: 'replace', required: true }),
  );
}

function leftOutLines({ leftOut, closed }) {
  const entries = Object.entries(leftOut);
  if (entries.reduce((sum, [, n]) => sum + n, 0) === closed.length) return null;
  return entries.map(([reason, n]) => h('p', h('strong', `${number(n)} left out. `), reason.replace(/\.?$/, '.')));
}

function staleChoice({ overtaken }) {
  return notice(
    'warn',
    `${count(overtaken, 'record')} overtaken`,
    h('p', 'A later record of the same key has reached the sink, or may have. A replay would put old data in its place.'),
    box('Replay overtaken records too', { name: 'allowStale' }),
  );
}

function unblockedNotice({ action, unblocked: { total, tombstones, examples } }) {
  const more = total > examples.length && ` and ${number(total - examples.length)} more`;
  return notice(
    'warn',
    `${count(total, 'waiting record')} will go ahead`,
    h('p', h('span.mono', examples.join(', ')), more),
    tombstones > 0 && h('p', `That includes ${count(tombstones, 'tombstone')}, which the sink may take for a delete.`),
    action === 'discard' && box(`Let ${total === 1 ? 'it' : 'them'} reach the sink without what I discard`, { required: true }),
  );
}

function deleteChoice({ deleteWarning }) {
  return notice('bad', 'This is a delete', h('p', deleteWarning), box('Yes, delete this key’s row', { name: 'allowDelete', required: true }));
}

export const consequences = (plan) => [
  plan.closed.map(closedNotice),
  leftOutLines(plan),
  plan.pending && pendingNotice(plan),
  plan.unchecked && notice('warn', 'Unchecked', h('p', plan.unchecked)),
  plan.deleteWarning && deleteChoice(plan),
  plan.overtaken > 0 && staleChoice(plan),
  plan.unblocked.total > 0 && unblockedNotice(plan),
];
