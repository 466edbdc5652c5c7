// The URL of each view. A view's data is at the same path under /api.
const segment = (text) => encodeURIComponent(text).replaceAll('%40', '@');

export function withQuery(path, query = {}) {
  const text = new URLSearchParams(Object.entries(query).filter(([, value]) => value)).toString();
  return text ? `${path}?${text}` : path;
}

export const connectorUrl = (name) => `/connectors/${segment(name)}`;
export const casesUrl = (name, query) => withQuery(`${connectorUrl(name)}/cases`, query);
export const caseUrl = (name, id) => `${connectorUrl(name)}/cases/${segment(id)}`;
export const eventsUrl = (name, query) => withQuery(`${connectorUrl(name)}/events`, query);
export const jobUrl = (id) => `/jobs/${segment(id)}`;

export const currentQuery = () => Object.fromEntries(new URLSearchParams(location.search));

/** The current URL with some query parameters changed. */
export const here = (changes) => withQuery(location.pathname, { ...currentQuery(), ...changes });

export function go(url) {
  if (url !== location.pathname + location.search) history.pushState(null, '', url);
  dispatchEvent(new PopStateEvent('popstate'));
}
