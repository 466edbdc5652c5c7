// Makes the page look like a newly built tree, by changing only what differs. Elements that stay
// also keep what the browser holds for them: focus, caret, selected text, scroll and open details.
import { adoptBindings, h } from './dom.js';

/** The item that an element stands for. A row that names none stands for its first link. */
export function itemOf(element) {
  return element.dataset.item ?? (element.matches('[data-row]') ? element.querySelector('a')?.getAttribute('href') : null);
}

/**
 * Only a node with the same identity is reused. A button's label is part of it, so that the focused
 * button never turns into one that does something else.
 */
function identityOf(node) {
  if (!(node instanceof Element)) return 'text';
  if (node.dataset.keep) return node.dataset.keep;
  const label = node.matches('button, .button') ? node.textContent : null;
  return JSON.stringify([node.tagName, node.className, itemOf(node), label]);
}

function patchAttributes(live, wanted) {
  for (const { name } of [...live.attributes]) {
    const isUsersChoice = name === 'open';
    if (!isUsersChoice && !wanted.hasAttribute(name)) live.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (name === 'open' || live.getAttribute(name) === value) continue;
    // The content security policy forbids setting the style as an attribute.
    if (name === 'style') live.style.cssText = value;
    else live.setAttribute(name, value);
  }
}

/** Updates a live node from a new one. A form holds the user's input, so it is left as it is. */
export function patch(live, wanted) {
  if (!(live instanceof Element)) {
    if (live.data !== wanted.data) live.data = wanted.data;
  } else if (!live.matches('form, [data-keep]')) {
    patchAttributes(live, wanted);
    adoptBindings(live, wanted);
    patchChildren(live, [...wanted.childNodes]);
  }
}

export function patchChildren(parent, wantedNodes) {
  const unused = new Map();
  for (const node of parent.childNodes) {
    const identity = identityOf(node);
    if (!unused.has(identity)) unused.set(identity, []);
    unused.get(identity).push(node);
  }
  const children = wantedNodes.map((wanted) => {
    const live = unused.get(identityOf(wanted))?.shift();
    if (live) patch(live, wanted);
    return live ?? wanted;
  });
  [...unused.values()].flat().forEach((node) => node.remove());
  // Moving a node would take the focus from it, so the others are moved around the focused one.
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next || child.contains(document.activeElement)) next = child.nextSibling;
    else parent.insertBefore(child, next);
  }
}

/**
 * Builds an element once for this page and key. Redraws then leave it alone, so it may change itself.
 * It must stay under the same parents.
 */
export function keep(key, build) {
  const name = `${location.pathname} ${key}`;
  const element = document.querySelector(`[data-keep="${CSS.escape(name)}"]`) ? h('div') : build();
  element.dataset.keep = name;
  return element;
}
