// Every DOM node is created here. A string always becomes a text node and never markup, so a
// record's content cannot inject HTML.

// Characters that could hide text or reverse it.
const INVISIBLE = /(?![\n\t])[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu;

function escapeInvisible(text) {
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replaceAll('\r\n', '\n').replace(INVISIBLE, (c) => c.split('').map(escape).join(''));
}

/** Each element's listeners and properties, which a redraw hands over to the element that stays. */
const bindings = new WeakMap();

function dispatch(event) {
  bindings.get(event.currentTarget)[`on${event.type}`]?.(event);
}

function bind(element, bound) {
  bindings.set(element, bound);
  for (const [name, value] of Object.entries(bound)) {
    if (name.startsWith('.')) element[name.slice(1)] = value;
    else element.addEventListener(name.slice(2), dispatch);
  }
}

export const adoptBindings = (element, from) => bind(element, bindings.get(from) ?? {});

/**
 * Makes an element from 'tag.class.class', an object, and children. The object holds attributes,
 * `onevent` listeners, and `.name` properties, which every redraw sets again.
 */
export function h(spec, ...rest) {
  const [tag, ...classes] = spec.split('.');
  const element = document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  const attributes = rest[0]?.constructor === Object ? rest.shift() : {};
  const bound = {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith('on') || name.startsWith('.')) bound[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? '' : value);
  }
  bind(element, bound);
  return fill(element, rest);
}

/** Replaces an element's children. Null, false and empty text are left out. */
export function fill(element, ...children) {
  const nodes = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) nodes.append(child);
    else if (child != null && child !== false && child !== '') nodes.append(escapeInvisible(String(child)));
  }
  element.replaceChildren(nodes);
  return element;
}

export const byId = (id) => document.getElementById(id);

/** Opens a modal dialog, which is removed from the DOM when it closes. */
export function modal(title, ...children) {
  const dialog = h('dialog', { 'aria-label': title, onclose: () => dialog.remove() }, h('h2', title), children);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
