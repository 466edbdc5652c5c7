// The pieces that several views share.
import { h } from './dom.js';
import { capital, elapsed, moment, number } from './text.js';
import { here } from './urls.js';

const STATE_TONES = { dead: 'bad', retrying: 'warn', waiting: 'info' };

export const pill = (tone, text, title) => h(`span.pill.${tone}`, { title }, text);

export const notice = (tone, title, ...body) => h(`div.notice.${tone}`, h('strong', title), body);

export const empty = (title, text, ...more) => h('div.empty', h('h2', title), h('p', text), more);

export function card(title, tools, ...body) {
  return h('section.card', { 'data-item': typeof title === 'string' && title }, h('header', h('h2', title), tools), body);
}

/** A column is its title, or [title, class]. A narrow screen shows the title in each cell. */
export function table(kind, columns, rows) {
  const heading = (column) => {
    const [title, style] = [column].flat();
    return h('th', { scope: 'col', class: style }, title);
  };
  const body = h('tbody', rows);
  for (const cell of body.querySelectorAll(':scope > tr > td')) {
    const [title] = [columns[cell.cellIndex]].flat();
    if (title && typeof title === 'string') cell.dataset.label = title;
  }
  return h('div.scroll', h(`table.${kind}`, h('thead', h('tr', columns.map(heading))), body));
}

/** A row that j and k move to. Its cells may follow an object of attributes, such as `data-item`. */
export function row(...content) {
  const element = h('tr', ...content);
  element.dataset.row = '';
  return element;
}

export const figure = (n, href) => h('td.number', n ? (href ? h('a', { href }, number(n)) : number(n)) : h('span.faint', '0'));

/** A definition list from [name, value] pairs. Pairs with no value are left out. */
export function facts(...pairs) {
  return h('dl.facts', pairs.filter(([, value]) => value).map(([name, value]) => [h('dt', name), h('dd', value)]));
}

export function tile(label, value, { tone = 'plain', href, note } = {}) {
  const text = typeof value === 'number' ? number(value) : value;
  return h(
    `${href ? 'a' : 'div'}.tile.${value ? tone : 'plain'}`,
    { href },
    h('span.label', label),
    h('span.value', text),
    note && h('span.note', note),
  );
}

export function caseTiles(counts, urlOf = () => null) {
  const of = (state, note) => tile(capital(state), counts[state], { tone: STATE_TONES[state], href: urlOf(state), note });
  return h(
    'div.tiles',
    of('dead', 'Need a decision'),
    of('retrying', 'Will be tried again'),
    of('waiting', counts.parked ? `${number(counts.parked)} parked, and due for a first try` : 'Behind an earlier record of their key'),
    tile('Oldest case', counts.oldest ? elapsed(counts.oldest) : '–', {
      note: counts.oldest ? moment(counts.oldest) : 'Nothing is open',
    }),
  );
}

export function casePills(c) {
  return h(
    'span.pills',
    pill(STATE_TONES[c.state], capital(c.state)),
    c.parked && pill('plain', 'Parked', 'Set aside without being tried, because the records around it all failed. It is due for its first try'),
    c.overtaken && pill('plain', 'Overtaken', 'A later record of its key has reached the sink'),
    c.released && pill('plain', 'Released', 'Later records of its key go ahead'),
    c.maybeDelivered && pill('plain', 'Maybe delivered', 'An earlier put may have written this record, so the duplicate key may be its own row'),
    c.edited && pill('warn', 'Edited', 'These bytes are a correction, and not what the producer sent'),
    c.pending && pill('plain', `${capital(c.pending)} pending`),
  );
}

/** The target's own words for one record of a cause. */
export const exampleMessage = (text) => text && h('div.example.clamp', { title: text }, h('span.muted', 'For example: '), text);

/** Breadcrumbs from [name, URL] pairs. */
export function crumbs(...links) {
  const all = [['Connectors', '/'], ...links];
  return h('nav.crumbs', { 'aria-label': 'Breadcrumb' }, all.map(([name, href]) => h('a', { href }, name)));
}

/** Links that set one query parameter, from pairs of a value and its title. */
export function choices(parameter, current, options) {
  const link = ([value, title]) =>
    h('a', { href: here({ [parameter]: value, page: null }), 'aria-current': value === (current ?? '') && 'true' }, title);
  return h('nav.choices', { 'aria-label': capital(parameter) }, options.map(link));
}

export function pager({ page, size, total, complete, rows }) {
  const first = (page - 1) * size;
  const link = (title, key, to, enabled) =>
    enabled
      ? h('a.button', { href: here({ page: to }), 'data-key': key }, title)
      : h('button', { type: 'button', disabled: true }, title);
  return h(
    'footer.pager',
    h('span.muted', `${number(first + 1)}–${number(first + rows.length)} of ${complete ? '' : 'at least '}${number(total)}`),
    h('span.spacer'),
    link('Previous', 'p', page - 1, page > 1),
    link('Next', 'n', page + 1, first + rows.length < total),
  );
}
