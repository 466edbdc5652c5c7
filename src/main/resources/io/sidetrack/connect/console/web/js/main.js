// Chooses the view for the current URL, shows it, and refreshes it periodically.
import { get, hasToken, session, takeTokenFromUrl } from './api.js';
import { byId, fill, h } from './dom.js';
import { listenForKeys } from './keys.js';
import { empty } from './parts.js';
import { local } from './text.js';
import { currentQuery, go } from './urls.js';
import { audit } from './views/audit.js';
import { cases } from './views/cases.js';
import { causes } from './views/causes.js';
import { edit } from './views/edit.js';
import { job } from './views/job.js';
import { overview } from './views/overview.js';
import { record } from './views/record.js';
import { signIn } from './views/sign-in.js';

// A view is a function of the query and the path's captured parts. It returns {title, node,
// refreshMs?, focus?}.
const ROUTES = [
  [/^\/$/, overview],
  [/^\/connectors\/([^/]+)\/?$/, causes],
  [/^\/connectors\/([^/]+)\/cases\/?$/, cases],
  [/^\/connectors\/([^/]+)\/cases\/([^/]+)\/?$/, record],
  [/^\/connectors\/([^/]+)\/cases\/([^/]+)\/edit\/?$/, edit],
  [/^\/connectors\/([^/]+)\/events\/?$/, audit],
  [/^\/jobs\/([^/]+)\/?$/, job],
];
const RETRY_MS = 5000;

const main = byId('view');
let visit = 0;
let shown;

async function load() {
  if (!session.version) {
    Object.assign(session, await get('/session'));
    fill(byId('cluster'), session.cluster);
    byId('read-only').hidden = !session.readOnly;
  }
  for (const [pattern, view] of ROUTES) {
    const match = pattern.exec(location.pathname);
    if (match) return view(currentQuery(), ...match.slice(1).map(decodeURIComponent));
  }
  return problem('No such page', 'The address may be mistyped.');
}

function problem(title, message) {
  return { title, node: h('section.card', empty(title, message, h('a.button', { href: '/' }, 'All connectors'))) };
}

function failed(error) {
  if (error.status === 401) {
    delete session.version;
    return signIn(hasToken());
  }
  if (error.status === 404) return problem('Not found', error.message);
  return { ...problem('Cannot show this page', error.message), refreshMs: RETRY_MS };
}

function show(view) {
  const focusable = () => [...main.querySelectorAll('a, button, input, select, summary, [tabindex]')];
  const focused = focusable().indexOf(document.activeElement);
  const open = [...main.querySelectorAll('details')].map((details) => details.open);
  const samePage = shown?.path === location.pathname;
  main.replaceChildren(view.node);
  document.title = `${view.title} · Sidetrack`;
  shown = { ...view, path: location.pathname, copy: view.node.cloneNode(true), at: Date.now() };
  if (samePage) main.querySelectorAll('details').forEach((details, i) => (details.open ||= open[i]));
  else scrollTo(0, 0);
  (view.focus ?? (samePage && focusable()[focused] || main)).focus({ preventScroll: true });
}

async function navigate() {
  const mine = ++visit;
  document.querySelector('dialog')?.close();
  main.setAttribute('aria-busy', 'true');
  const view = await load().catch(failed);
  if (mine !== visit) return;
  main.removeAttribute('aria-busy');
  byId('offline').hidden = true;
  show(view);
  while (shown.refreshMs && mine === visit) {
    await new Promise((resolve) => setTimeout(resolve, shown.refreshMs));
    if (mine === visit && !document.hidden) await refresh(mine);
  }
}

/**
 * Reloads the current view. The page is left alone while text is selected or a dialog is open. If
 * the reload fails, a banner says when the page was last updated.
 */
async function refresh(mine) {
  try {
    const view = await load();
    if (mine !== visit) return;
    byId('offline').hidden = true;
    shown.at = Date.now();
    const inUse = document.querySelector('dialog') || !getSelection().isCollapsed;
    if (!inUse && !view.node.isEqualNode(shown.copy)) show(view);
  } catch (error) {
    if (mine !== visit) return;
    if (error.status === 401) return show(failed(error));
    fill(byId('offline'), `Not updated since ${local(shown.at)}. ${error.message}`).hidden = false;
  }
}

function followLink(event) {
  const link = event.target.closest('a[href]');
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey) {
    event.preventDefault();
    go(link.getAttribute('href'));
  }
}

function start() {
  takeTokenFromUrl();
  navigate();
}

addEventListener('popstate', start);
document.addEventListener('click', followLink);
byId('skip').addEventListener('click', () => main.focus());
listenForKeys();
start();
