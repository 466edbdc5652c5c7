// Shows a connector's state in the header, for the views that are about one of its records or jobs.
import { get } from './api.js';
import { byId, h } from './dom.js';
import { healthPill } from './health.js';
import { pill } from './parts.js';
import { patchChildren } from './patch.js';
import { connectorUrl } from './urls.js';

const SHORTEST_GAP_MS = 2000;
const LONGEST_WAIT_MS = 10_000;

let latest = {};
let shownAskedAt = 0;

function show(name, state) {
  patchChildren(byId('connector-state'), name ? [h('a.line', { href: connectorUrl(name) }, name), h('span', state)] : []);
}

/** Is called after each redraw, and does not delay it. With no name, the header shows no state. */
export async function refreshHeaderState(name) {
  const unknown = (why) => pill('plain', 'State unknown', why);
  const isSame = name === latest.name;
  if (isSame && Date.now() - latest.askedAt < (latest.isAnswered ? SHORTEST_GAP_MS : LONGEST_WAIT_MS)) return;
  if (!isSame) show(name);
  else if (!latest.isAnswered) show(name, unknown('The console has not answered.'));
  const request = (latest = { name, askedAt: Date.now() });
  if (!name) return;
  const state = await get(`${connectorUrl(name)}/state`).then(
    ({ health }) => healthPill(health),
    (error) => unknown(error.message),
  );
  request.isAnswered = true;
  // A late answer is shown too. Otherwise a console that is always slow would never show a state.
  if (name === latest.name && request.askedAt >= shownAskedAt) {
    shownAskedAt = request.askedAt;
    show(name, state);
  }
}
