// Dead letters over time, as bars, with the periods of holding shaded behind them.
import { get } from './api.js';
import { h } from './dom.js';
import { card, choices } from './parts.js';
import { count, local, number } from './text.js';
import { withQuery } from './urls.js';

const RANGES = [['1h', '1 hour'], ['', '24 hours'], ['7d', '7 days']];
const LONGEST_WAIT_MS = 1000;
const ANSWER_LIFE_MS = 30_000;
const GIVE_UP_MS = 300_000;

// The server's first read of a long events topic is slow. So the page is shown without waiting for
// the chart, and a refresh reuses the request that is in flight. Meanwhile a recent answer stays, so
// that the page keeps its height. A failure counts as an answer.
const inFlight = new Map();
let last = {};

function fetchBuckets(url) {
  if (!inFlight.has(url)) {
    const remember = (answer) => (last = { url, answeredAt: Date.now(), ...answer });
    const request = get(url, { signal: AbortSignal.timeout(GIVE_UP_MS) }).catch((error) => ({ failure: error.message }));
    inFlight.set(url, request.then(remember).finally(() => inFlight.delete(url)));
  }
  const recent = () => (last.url === url && Date.now() - last.answeredAt < ANSWER_LIFE_MS ? last : {});
  const late = new Promise((resolve) => setTimeout(() => resolve(recent()), LONGEST_WAIT_MS));
  return Promise.race([inFlight.get(url), late]);
}

/** The top of the scale: the smallest round, even number that is at least the tallest bar. */
function scaleTop(tallest) {
  const power = 10 ** Math.floor(Math.log10(Math.max(tallest, 1)));
  return [1, 2, 4, 6, 8, 10].map((n) => n * power).find((top) => top >= tallest && top % 2 === 0);
}

function column(bucket, top) {
  const bar = h('div.column-bar');
  bar.style.height = bucket.deadLetters ? `max(2px, ${(100 * bucket.deadLetters) / top}%)` : '0';
  const title = `${local(bucket.time).slice(0, 16)}: ${count(bucket.deadLetters, 'dead letter')}`;
  return h(bucket.holding ? 'div.column.held' : 'div.column', { title: bucket.holding ? `${title}, holding` : title }, bar);
}

function plot(buckets, total, range) {
  const top = scaleTop(Math.max(...buckets.map((bucket) => bucket.deadLetters)));
  const label = (time) => local(time).slice(range === '7d' ? 5 : 11, 16);
  return h(
    'div.chart',
    { role: 'img', 'aria-label': `${count(total, 'dead letter')} since ${local(buckets[0].time)}` },
    h('div.scale', [top, top / 2, 0].map((n) => h('span', number(n)))),
    h('div.plot', buckets.map((bucket) => column(bucket, top)), !total && h('span.none', 'No dead letters in this period')),
    h('div.times', buckets.filter((_, i) => i % (buckets.length / (range === '7d' ? 7 : 6)) === 0).map(({ time }) => h('span', label(time)))),
  );
}

/**
 * The chart of one connector, or of all connectors if none is named. A slow or failed request never
 * blocks the rest of the page.
 */
export async function failureChart(range, connector) {
  const title = 'Failures over time';
  const ranges = choices('range', range, RANGES);
  const { buckets, failure } = await fetchBuckets(withQuery('/failures', { range, connector }));
  if (!buckets) return card(title, ranges, h('p.body.muted', failure ?? 'Reading the events…'));
  const total = buckets.reduce((sum, bucket) => sum + bucket.deadLetters, 0);
  const legend = h(
    'span.legend',
    h('span.swatch', count(total, 'dead letter')),
    buckets.some((bucket) => bucket.holding) && h('span.swatch.held', 'Holding'),
  );
  return card(title, [legend, ranges], plot(buckets, total, range));
}
