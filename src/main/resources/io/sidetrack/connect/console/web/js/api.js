// Calls the server's routes. The token is sent in a header, because a browser would send a cookie
// to every port of the host. The header is not Authorization, which a proxy's sign-in may need.
export const TOKEN = 'sidetrack.token';

/** What the server says of itself and of the user: cluster, version, user, verified and readOnly. */
export const session = {};

export class ApiError extends Error {
  /** The status is 0 if no answer came. `fromProxy` marks an answer that is not the console's own. */
  constructor(status, message, fromProxy = false) {
    super(message);
    this.status = status;
    this.fromProxy = fromProxy;
  }
}

function noAnswer() {
  return new ApiError(0, 'The console does not answer. Is "sidetrack console" still running?');
}

async function call(path, { token = localStorage.getItem(TOKEN), ...options }) {
  const headers = { 'Content-Type': 'application/json' };
  if (/^[!-~]{1,1000}$/.test(token ?? '')) headers['X-Sidetrack-Token'] = token;
  let response;
  let body;
  try {
    response = await fetch(`/api${path}`, { ...options, headers, redirect: 'manual' });
    body = await response.json().catch((error) => (error instanceof SyntaxError ? null : Promise.reject(error)));
  } catch {
    throw noAnswer();
  }
  if (response.ok && body) return body;
  // The user may have been signed out, so the session counts as closed until it is read again.
  if (response.status === 401 || response.status === 403) delete session.version;
  if (body?.error) throw new ApiError(response.status, body.error);
  // The console never redirects, and always explains a refusal, so these answers are a proxy's.
  if (response.type === 'opaqueredirect' || response.status === 401) {
    throw new ApiError(401, 'Your sign-in at the proxy has ended. Reload the page to sign in again.', true);
  }
  if (response.status === 502 || response.status === 504) throw noAnswer();
  throw new ApiError(response.status, `The console answered with HTTP ${response.status}.`, true);
}

/** The options may hold an abort `signal`, and a `token` to send in place of the saved one. */
export const get = (path, options = {}) => call(path, options);

export const post = (path, body = {}, options = {}) => call(path, { ...options, method: 'POST', body: JSON.stringify(body) });
