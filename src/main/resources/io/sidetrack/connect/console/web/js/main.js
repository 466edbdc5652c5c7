// Chooses the view for the current URL, and hands it to the mechanism that keeps it fresh.
import { byId, fill, h } from './dom.js';
import { refreshHeaderState } from './header-state.js';
import { listenForKeys } from './keys.js';
import { empty } from './parts.js';
import { draw } from './place.js';
import { keepFresh } from './refresh.js';
import { requireSession } from './session.js';
import { currentQuery, go } from './urls.js';
import { audit } from './views/audit.js';
import { cases } from './views/cases.js';
import { causes } from './views/causes.js';
import { edit } from './views/edit.js';
import { job } from './views/job.js';
import { overview } from './views/overview.js';
import { record } from './views/record.js';
import { signIn } from './views/sign-in.js';

// A view is a function of the query and the path's captured parts, and is called again for each
// refresh. It returns {title, node, refreshMs?, focus?, announcement?, connector?}. The header shows
// the state of `connector`.
const withHeaderState = (view) => async (query, name, id) => ({ ...(await view(query, name, id)), connector: name });
const ROUTES = [
  [/^\/$/, overview],
  [/^\/connectors\/([^/]+)\/?$/, causes],
  [/^\/connectors\/([^/]+)\/cases\/?$/, cases],
  [/^\/connectors\/([^/]+)\/cases\/([^/]+)\/?$/, withHeaderState(record)],
  [/^\/connectors\/([^/]+)\/cases\/([^/]+)\/edit\/?$/, withHeaderState(edit)],
  [/^\/connectors\/([^/]+)\/events\/?$/, audit],
  [/^\/jobs\/([^/]+)\/?$/, job],
];

const main = byId('view');

async function load() {
  await requireSession();
  for (const [pattern, view] of ROUTES) {
    const match = pattern.exec(location.pathname);
    if (match) return view(currentQuery(), ...match.slice(1).map(decodeURIComponent));
  }
  return problem('Not found', 'The console has no page at this address.');
}

function problem(title, message) {
  return { title, node: h('section.card', empty(title, message, h('a.button', { href: '/' }, 'All connectors'))) };
}

/** The view for a failed load. A page that has content keeps it, unless the user must sign in. */
function failed(error, hasContent) {
  if (error.status === 401) return { ...signIn(error), isSignIn: true };
  if (hasContent) return null;
  return problem(error.status === 404 ? 'Not found' : 'Cannot show this page', error.message);
}

function show(view) {
  main.removeAttribute('aria-busy');
  if (view.isSignIn) document.querySelector('dialog')?.close();
  draw(view);
  refreshHeaderState(view.connector);
  const announcer = byId('announcer');
  if (announcer.textContent !== (view.announcement ?? '')) fill(announcer, view.announcement);
}

function navigate() {
  document.querySelector('dialog')?.close();
  main.setAttribute('aria-busy', 'true');
  keepFresh({ load, show, explain: failed });
}

function followLink(event) {
  const link = event.target.closest('a[href]');
  if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey && !event.altKey) {
    event.preventDefault();
    // Safari does not focus a link on a click, and Back returns to the row that had the focus.
    link.focus({ preventScroll: true });
    go(link.getAttribute('href'));
  }
}

addEventListener('popstate', navigate);
document.addEventListener('click', followLink);
byId('skip').addEventListener('click', () => main.focus());
listenForKeys();
navigate();
