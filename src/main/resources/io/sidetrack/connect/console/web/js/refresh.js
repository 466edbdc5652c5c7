// Keeps the current view fresh. Every view is loaded again and again, and whenever what the page
// shows is old, for whatever reason, a bar says how old it is.
import { byId, fill } from './dom.js';
import { local } from './text.js';

const REFRESH_MS = 5000;
const STALE_MS = 12_000;
const AGE_CHECK_MS = 1000;
const FIRST_PATIENCE_MS = 30_000;
const LONGEST_REST_MS = 60_000;
const RESTING = 'This page takes long to read, so it refreshes less often.';
const NO_ANSWER = 'The console has not answered. It may be frozen, or reading a large connector.';

/** The view that is being kept fresh: {load, show, ...}. Any other has been left, and is ignored. */
let current;
let updatedAt;
let failure;

const isLoading = (watched) => watched.started > watched.answered;

function showAge() {
  const isStale = !current.hasEnded && (failure || Date.now() - (updatedAt ?? current.openedAt) > STALE_MS);
  const since = updatedAt ? `Not updated since ${local(updatedAt)}.` : `Loading since ${local(current.openedAt)}.`;
  const isResting = !isLoading(current) && current.restMs > REFRESH_MS;
  const text = isStale ? `${since} ${failure ?? (isResting ? RESTING : NO_ANSWER)}` : '';
  const bar = byId('offline');
  // A screen reader repeats an alert each time that it is filled.
  if (bar.textContent !== text) fill(bar, text);
  bar.hidden = !isStale;
  document.body.classList.toggle('stale', Boolean(isStale));
}

function schedule(watched, delay) {
  clearTimeout(watched.timer);
  watched.dueAt = Date.now() + delay;
  if (!watched.hasEnded) watched.timer = setTimeout(() => watched === current && !document.hidden && reload(watched), delay);
}

/**
 * A slow load is never cancelled, since the first read of a large connector takes long. But its
 * answer may be lost, so another starts beside it, each time after twice as long a wait.
 */
async function reload(watched) {
  const attempt = ++watched.started;
  const startedAt = Date.now();
  const patience = Math.max(FIRST_PATIENCE_MS, 2 * watched.lastLoadMs);
  schedule(watched, patience * 2 ** (attempt - watched.answered - 1));
  const [result] = await Promise.allSettled([watched.load()]);
  if (watched !== current || attempt < watched.answered) return;
  const view = result.value ?? watched.explain(result.reason, watched.answered > 0 && !watched.showsError);
  watched.answered = attempt;
  watched.hasEnded = Boolean(view?.isSignIn);
  // A slow page, such as a search of many records, gives the server a rest as long as its load. It
  // takes two slow loads in a row, so that a first read or an outage does not delay the next refresh.
  const loadMs = result.value ? Date.now() - startedAt : 0;
  watched.restMs = Math.min(loadMs, watched.lastLoadMs, LONGEST_REST_MS);
  watched.lastLoadMs = loadMs;
  // While a later attempt is in flight, its answer or its own timer starts the next load.
  if (watched.hasEnded || !isLoading(watched)) schedule(watched, Math.max(view?.refreshMs || REFRESH_MS, watched.restMs));
  if (view) {
    watched.show(view);
    watched.showsError = !result.value;
    updatedAt = Date.now();
  }
  failure = view ? null : result.reason.message;
  showAge();
}

/**
 * Shows a view and keeps it fresh, until this is called for another.
 *
 * `load()` gives the view, and `show(view)` draws it. `explain(error, hasContent)` gives the view for
 * a failed load, or nothing if the content should stay, under the bar.
 */
export function keepFresh({ load, show, explain }) {
  if (current?.hasEnded) updatedAt = null;
  current = { load, show, explain, started: 0, answered: 0, lastLoadMs: 0, restMs: 0, openedAt: Date.now() };
  reload(current);
}

// A hidden tab loads nothing. It catches up as soon as it is shown, and gets a moment to do so.
let ageCheck = setInterval(checkAge, AGE_CHECK_MS);

function checkAge() {
  if (current && !document.hidden) showAge();
}

document.addEventListener('visibilitychange', () => {
  if (document.hidden) return;
  clearInterval(ageCheck);
  ageCheck = setInterval(checkAge, AGE_CHECK_MS);
  schedule(current, isLoading(current) ? current.dueAt - Date.now() : 0);
});
