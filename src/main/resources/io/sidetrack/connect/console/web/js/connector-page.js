// The layout that a connector's views share: its name, its state, its tabs and its holds.
import { h } from './dom.js';
import { healthPill, lagAndLastDelivery, warningNotices } from './health.js';
import { connectorNotices } from './holds.js';
import { crumbs } from './parts.js';
import { casesUrl, connectorUrl, eventsUrl } from './urls.js';

export function connectorPage(connector, current, ...body) {
  const { name } = connector;
  const tabs = [['Causes', connectorUrl(name)], ['Cases', casesUrl(name)], ['Audit trail', eventsUrl(name)]];
  const tab = ([title, href], i) => h('a', { href, 'data-key': i + 1, 'aria-current': title === current && 'page' }, title);
  return h(
    'div.page',
    h(
      'div',
      crumbs(),
      h(
        'div.heading',
        h('h1', name),
        healthPill(connector.health),
        h('span.muted', lagAndLastDelivery(connector.health)),
        h('span.spacer'),
        h('span.muted', `${connector.topics} · ${connector.mode === 'buffered' ? 'mode: buffered' : `ordering: ${connector.ordering}`}`),
      ),
      h('nav.tabs', { 'aria-label': 'Connector' }, tabs.map(tab)),
    ),
    warningNotices([connector]),
    connectorNotices(connector),
    body,
  );
}
