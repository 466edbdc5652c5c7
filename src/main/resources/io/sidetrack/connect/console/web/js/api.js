// Calls the server's routes. The token is sent in a header, because a browser would send a cookie
// to every port of the host.
const TOKEN = 'sidetrack.token';

/** The server's description of itself: cluster, version, user and readOnly. */
export const session = {};

export class ApiError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export const saveToken = (token) => localStorage.setItem(TOKEN, token.trim());

/** Moves a token out of the address bar, so that it is not bookmarked or pasted with a link. */
export function takeTokenFromUrl() {
  const token = new URLSearchParams(location.hash.slice(1)).get('token');
  if (!token) return;
  saveToken(token);
  history.replaceState(null, '', location.pathname + location.search);
}

export const hasToken = () => Boolean(localStorage.getItem(TOKEN));

async function call(path, options) {
  const token = localStorage.getItem(TOKEN) ?? '';
  if (!/^[!-~]+$/.test(token)) throw new ApiError(401, 'The console needs its token.');
  let response;
  try {
    response = await fetch(`/api${path}`, {
      ...options,
      headers: { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' },
    });
  } catch {
    throw new ApiError(0, 'The console does not answer. Is "sidetrack console" still running?');
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body) return body;
  throw new ApiError(response.status, body?.error ?? `The console answered with HTTP ${response.status}.`);
}

export const get = (path) => call(path);

export const post = (path, body = {}) => call(path, { method: 'POST', body: JSON.stringify(body) });
