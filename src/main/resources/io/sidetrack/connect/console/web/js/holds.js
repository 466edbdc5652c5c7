// Describes a hold, and offers to skip the record that the hold names.
import { actionButton, ask } from './ask.js';
import { h } from './dom.js';
import { healthNotice } from './health.js';
import { facts, notice } from './parts.js';
import { elapsed } from './text.js';
import { caseUrl } from './urls.js';

function skipOffer(name, { record, skip }) {
  return h(
    'div.skip-offer',
    { 'data-item': `${name} ${record}` },
    h('span', 'If only this record is at fault: ', h('code', skip)),
    actionButton('skip', () => ask(name, 'skip', { ids: [record] }, record), 'Skip this record'),
  );
}

/** In an outage of the whole sink, the next record would only fail like the one that is skipped. */
export function holdNotice(name, hold, offerSkip = !hold.blamesTarget) {
  return notice(
    'warn',
    [`${name} has been holding ${hold.topics.join(', ')} for `, elapsed(hold.since)],
    h('p.mono', hold.code && `${hold.code}: `, hold.error),
    h('p', hold.advice),
    (hold.record || hold.probes) &&
      facts(
        ['Record', hold.record && h('a.mono', { href: caseUrl(name, hold.record) }, hold.record)],
        ['Cause', hold.fingerprint && h('span.mono', hold.fingerprint)],
        ['Probes', hold.probes],
      ),
    offerSkip && hold.skip && skipOffer(name, hold),
  );
}

/** Every notice about a connector, but for the warnings that all connectors may share. */
export const connectorNotices = (connector) => [
  healthNotice(connector),
  ...connector.journalWarnings.map((warning) => notice('warn', 'The journal has unreadable records', h('p', warning))),
  ...connector.holds.map((hold) => holdNotice(connector.name, hold)),
];
