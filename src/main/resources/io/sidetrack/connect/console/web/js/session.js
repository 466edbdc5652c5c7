// Signs the user in and out. All tabs share the saved token, so a token is saved only once the
// server has accepted it.
import { ApiError, get, session, TOKEN } from './api.js';
import { byId, fill, h } from './dom.js';
import { go, here } from './urls.js';

const DRAFTS_OWNER = 'sidetrack.user';

/** A token from a link that is not yet checked, because the server has not answered. */
let linkToken = null;

export const hasToken = () => Boolean(localStorage.getItem(TOKEN));

/** Saves the token if the server accepts it, and says whether it did. */
export async function tryToken(token) {
  try {
    if (!(await get('/session', { token })).tokenAccepted) return false;
  } catch (error) {
    if (error.fromProxy || ![401, 403].includes(error.status)) throw error;
    return false;
  }
  localStorage.setItem(TOKEN, token);
  return true;
}

/** Moves a token out of the address bar, so that it is not bookmarked or passed on with a link. */
function takeLinkToken() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!token) return;
  linkToken = token.trim();
  history.replaceState(history.state, '', location.pathname + location.search);
}

/** Drafts hold records' values, and must not outlive the sign-in. The reload drops what is in memory. */
function leave() {
  sessionStorage.clear();
  location.reload();
}

function signOut() {
  localStorage.removeItem(TOKEN);
  leave();
}

/** The proxy can sign another user in without the page's knowledge, even between two reloads. */
function dropAnotherUsersDrafts({ verified, user }) {
  const name = verified ? user : null;
  if (name === sessionStorage.getItem(DRAFTS_OWNER)) return;
  sessionStorage.clear();
  if (verified) sessionStorage.setItem(DRAFTS_OWNER, name);
  // A page that has had a session may still hold that user's form or dialog.
  if ('user' in session) location.reload();
}

let shownSession;

function showSession() {
  // Filling the header again would take the focus from its button.
  const state = JSON.stringify([session, hasToken()]);
  if (state === shownSession) return;
  shownSession = state;
  const open = Boolean(session.version);
  fill(byId('cluster'), open && session.cluster);
  byId('read-only').hidden = !(open && session.readOnly);
  fill(
    byId('account'),
    open && session.verified && h('span.user', { title: 'Signed in by the proxy' }, session.user),
    hasToken() && (!open || session.tokenAccepted) && h('button.quiet', { type: 'button', onclick: signOut }, 'Sign out'),
  );
}

/**
 * Fills `session` and the page's header. It is called for every load of a view, because the user and
 * the role can change at any time. If the user has to sign in, it throws an error with status 401, for
 * the sign-in view to explain.
 */
export async function requireSession() {
  takeLinkToken();
  const linkRefused = linkToken !== null && !(await tryToken(linkToken));
  linkToken = null;
  try {
    const found = await get('/session');
    dropAnotherUsersDrafts(found);
    Object.assign(session, found);
  } catch (error) {
    if (error.status === 403) throw Object.assign(new ApiError(401, error.message), { forbidden: true });
    // This tab was closed or asleep during a sign-out, and still has its drafts.
    if (error.status === 401 && !error.fromProxy && !hasToken()) sessionStorage.clear();
    throw Object.assign(error, { linkRefused });
  } finally {
    showSession();
  }
}

// Another tab has signed out, or has signed in while this one was waiting for a token.
addEventListener('storage', ({ key, newValue }) => {
  if (key !== TOKEN && key !== null) return;
  if (!newValue) leave();
  else if (!session.version) go(here());
});
