// Shows whether a connector and its tasks are delivering. The server chooses the state and its words.
import { h } from './dom.js';
import { figure, notice, pill, table } from './parts.js';
import { capital, elapsed, number } from './text.js';

/** Any other state is bad. */
const TONES = {
  flowing: 'good',
  idle: 'good',
  starting: 'info',
  behind: 'warn',
  holding: 'warn',
  paused: 'warn',
  unknown: 'warn',
  deleted: 'info',
  unwrapped: 'info',
  replaced: 'info',
};

const toneOf = ({ state }) => TONES[state] ?? 'bad';

/** Higher for a state that needs attention sooner. */
export const urgencyOf = (health) => ['good', 'info', 'warn', 'bad'].indexOf(toneOf(health));

export const isDelivering = ({ state }) => ['flowing', 'idle', 'behind'].includes(state);

/** For a connector's health, or for one of its tasks. */
export const healthPill = (health) => pill(toneOf(health), capital(health.label));

const dash = () => h('td.number', h('span.faint', '–'));

/** The table cells for the lag and the last delivery. */
export const deliveryCells = ({ lag, lastDelivery }) => [
  lag == null ? dash() : figure(lag),
  lastDelivery ? h('td.number', elapsed(lastDelivery), ' ago') : dash(),
];

export const lagAndLastDelivery = ({ lag, uncommitted, lastDelivery }) => [
  lag != null && `Lag ${number(lag)} · `,
  uncommitted?.records > 0 && [`${number(uncommitted.records)} waiting for the sink’s commit (`, elapsed(uncommitted.since), ') · '],
  lastDelivery ? ['Last delivery ', elapsed(lastDelivery), ' ago'] : 'No delivery known',
];

function taskTable(tasks) {
  const columns = ['Task', 'Worker', 'Status', ['Lag', 'number'], ['Last delivery', 'number'], 'Partitions'];
  const taskRow = (task) =>
    h(
      'tr',
      h('td.line', task.id ?? '?'),
      h('td.line.muted', task.worker ?? '–'),
      h('td', healthPill(task)),
      deliveryCells(task.partitions.length ? task : {}),
      h('td', task.partitions.join(', '), task.error && h('div.mono', task.error)),
    );
  return table('tasks', columns, tasks.map(taskRow));
}

/** Says what the state's name leaves out. A hold has a notice of its own. */
export function healthNotice({ health }) {
  if (!health.details.length && !health.tasksDiffer) return null;
  return notice(
    toneOf(health),
    health.summary,
    health.details.map((sentence) => h('p', sentence)),
    health.tasksDiffer && taskTable(health.tasks),
  );
}

export function warningNotices(connectors) {
  const warnings = new Set(connectors.flatMap((connector) => connector.health.warnings));
  return [...warnings].map((warning) => notice('warn', 'Part of the state cannot be read', h('p', warning)));
}
