// The layout that a connector's views share: its name, its tabs and its holds.
import { h } from './dom.js';
import { holdNotices } from './holds.js';
import { crumbs, flowPill } from './parts.js';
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
        flowPill(connector),
        h('span.spacer'),
        h('span.muted', `${connector.topics} · ordering: ${connector.ordering}`),
      ),
      h('nav.tabs', { 'aria-label': 'Connector' }, tabs.map(tab)),
    ),
    holdNotices(connector),
    body,
  );
}
