import { fill, h } from '../dom.js';
import { hasToken, tryToken } from '../session.js';
import { go, here } from '../urls.js';

/** Why the user is asked to sign in. Only an accepted token is saved, so a saved one has worked before. */
function explain(error) {
  if (error.forbidden || error.fromProxy) return error.message;
  if (error.linkRefused) return 'This link does not hold the console’s token. Each start of the console makes a new link.';
  return hasToken() && 'The console has restarted with a new token.';
}

/** Takes the token itself, or a whole link that holds it. */
const tokenIn = (text) => /#token=([^&\s]+)/.exec(text)?.[1] ?? text.trim();

/** The view for an error with status 401. */
export function signIn(error) {
  const input = h('input', { type: 'password', required: true, autocomplete: 'current-password' });
  const failure = h('p.error', { role: 'alert' }, explain(error));

  async function submit(event) {
    event.preventDefault();
    try {
      if (await tryToken(tokenIn(input.value))) go(here());
      else fill(failure, 'That is not this console’s token.');
    } catch (unanswered) {
      fill(failure, unanswered.message);
    }
  }

  if (error.fromProxy) {
    const reload = h('button.primary', { type: 'button', onclick: () => location.reload() }, 'Reload');
    return { title: 'Sign in', node: h('section.card.sign-in', h('h1', 'Sign in'), failure, reload), focus: reload };
  }
  const node = h(
    'form.card.sign-in',
    { onsubmit: submit, 'data-item': explain(error) },
    h('h1', 'Sign in'),
    failure,
    h(
      'p.muted',
      'Open or paste the link that ', h('code', 'sidetrack console'), ' printed when it started, or enter the value of ',
      h('code', 'SIDETRACK_CONSOLE_TOKEN'), '.',
    ),
    h('label.field', 'Token', input),
    h('button.primary', 'Sign in'),
  );
  return { title: 'Sign in', node, focus: input };
}
