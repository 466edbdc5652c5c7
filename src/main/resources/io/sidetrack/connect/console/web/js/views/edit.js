// The page on which one record is edited. It keeps showing a draft that can no longer be sent.
import { get, session } from '../api.js';
import { code } from '../code.js';
import { h } from '../dom.js';
import { draftSlot } from '../drafts.js';
import { editForm } from '../edit-form.js';
import { card, crumbs, empty, notice } from '../parts.js';
import { keep } from '../patch.js';
import { caseUrl, casesUrl, connectorUrl, go, here, withQuery } from '../urls.js';
import { errorCard } from './record.js';

function startingPoint(found, restore, hasOtherDraft) {
  if (!found.edited) return null;
  const link = (from, label) => h('p', h('a', { href: here({ from }) }, label), hasOtherDraft && ', where you have left a draft');
  return restore
    ? notice('info', 'You are starting from the original', h('p', 'What you do not change is sent byte for byte as it first came.'), link(null, 'Start from the last edit'))
    : notice('info', 'This record is an edit that failed', link('original', 'Start from the original'));
}

/** Each draft's card has a title of its own, so that one's button never becomes the other's. */
function strandedDraft(name, id, restore) {
  const slot = draftSlot(name, id, restore);
  const draft = slot.load();
  if (!draft) return null;
  const onclick = () => {
    slot.drop();
    go(here());
  };
  const part = (label, text) => text != null && [h('p.body.muted', label), code(text)];
  const title = restore ? 'Your draft from the original' : 'Your draft';
  return card(title, h('button', { type: 'button', onclick }, 'Throw the draft away'), part('Value', draft.value), part('Key', draft.key));
}

export async function edit(query, name, id) {
  const restore = query.from === 'original';
  const found = await get(withQuery(`${caseUrl(name, id)}/edit`, { from: restore && 'original' }));
  const obstacle = session.readOnly ? 'You may only read in this console.' : found.obstacle;
  const [slot, otherSlot] = [restore, !restore].map((which) => draftSlot(name, id, which));
  const page = h(
    'div.page',
    h('div', crumbs([name, connectorUrl(name)], ['Cases', casesUrl(name)], [id, caseUrl(name, id)]), h('h1', 'Edit and replay')),
    obstacle
      ? [h('section.card', { role: 'alert' }, empty('This record cannot be edited', obstacle)), strandedDraft(name, id, false), strandedDraft(name, id, true)]
      : [
          found.failure && errorCard(name, found.failure),
          startingPoint(found, restore, Boolean(otherSlot.load())),
          keep(`${found.at} ${restore}`, () => editForm(name, id, found, restore, slot)),
        ],
  );
  return { title: `Edit ${id} · ${name}`, node: page };
}
