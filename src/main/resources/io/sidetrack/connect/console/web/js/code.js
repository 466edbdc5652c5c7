// Shows payloads and diffs. JSON is coloured as text and never parsed, because parsing would round
// large numbers.
import { h } from './dom.js';

const TOKEN = /("(?:[^"\\\n]|\\.)*":?|-?\d[\d.eE+-]*|\b(?:true|false|null)\b)/;
const MAX_COLOURED = 50_000;

function coloured(json) {
  const kind = (token) => (token.endsWith(':') ? 'name' : token.startsWith('"') ? 'string' : 'literal');
  return json.split(TOKEN).map((part, i) => (i % 2 ? h(`span.json-${kind(part)}`, part) : part));
}

export function code(text, isJson) {
  return h('pre.code', { tabindex: 0 }, isJson && text.length <= MAX_COLOURED ? coloured(text) : text);
}

/** Shows what an edit changes, field by field. */
export function diff(changes) {
  const lines = ({ path, before, after }) => [h('strong', path), before && h('del', `- ${before}`), after && h('ins', `+ ${after}`)];
  return h('pre.code.diff', { tabindex: 0 }, changes.map(lines));
}
