// Formats numbers and times for people to read.
import { h } from './dom.js';

const UNITS = [[86_400_000, 'd'], [3_600_000, 'h'], [60_000, 'min']];

export const number = (n) => n.toLocaleString('en-US');

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** The time since a moment, in its two largest units: "3 h 12 min". */
export function age(time, now = Date.now()) {
  const elapsed = now - time;
  const index = UNITS.findIndex(([size]) => elapsed >= size);
  if (index < 0) return '< 1 min';
  const [size, name] = UNITS[index];
  const [smaller, smallerName] = UNITS[index + 1] ?? [Infinity];
  const rest = Math.floor((elapsed % size) / smaller);
  return `${Math.floor(elapsed / size)} ${name}${rest ? ` ${rest} ${smallerName}` : ''}`;
}

/** The browser's local time, as 2027-01-31 03:04:05. */
export const local = (time) => new Date(time).toLocaleString('sv-SE');

function timeElement(time, text) {
  const utc = new Date(time).toISOString();
  return h('time', { datetime: utc, title: utc }, text);
}

export const moment = (time) => timeElement(time, local(time));

export const elapsed = (time) => timeElement(time, age(time));
