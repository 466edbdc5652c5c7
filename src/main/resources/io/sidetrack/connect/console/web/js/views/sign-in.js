import { saveToken } from '../api.js';
import { h } from '../dom.js';
import { go, here } from '../urls.js';

export function signIn(refused) {
  const input = h('input', { type: 'password', required: true, autocomplete: 'current-password' });
  const submit = (event) => {
    event.preventDefault();
    saveToken(input.value);
    go(here());
  };
  const node = h(
    'form.card.sign-in',
    { onsubmit: submit },
    h('h1', 'Sign in'),
    h(
      'p.muted',
      'Open the link that ', h('code', 'sidetrack console'), ' printed when it started, or enter the value of ',
      h('code', 'SIDETRACK_CONSOLE_TOKEN'), '.',
    ),
    h('label.field', 'Token', input),
    refused && h('p.error', { role: 'alert' }, 'That is not this console’s token. It may have restarted with a new one.'),
    h('button.primary', 'Sign in'),
  );
  return { title: 'Sign in', node, focus: input };
}
