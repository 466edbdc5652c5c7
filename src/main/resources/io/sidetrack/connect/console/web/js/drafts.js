// Keeps the editor's drafts. A draft holds a record's data, so it lives in the tab's session storage
// and ends with the tab.
const PREFIX = 'sidetrack.draft.';
const otherTabs = new BroadcastChannel('sidetrack.drafts');

const keyOf = (connector, id) => PREFIX + JSON.stringify([connector, id]);

export const loadDraft = (connector, id) => JSON.parse(sessionStorage.getItem(keyOf(connector, id)));

export const dropDraft = (connector, id) => sessionStorage.removeItem(keyOf(connector, id));

/** Returns false if the browser has no room for the draft. */
export function saveDraft(connector, id, draft) {
  try {
    sessionStorage.setItem(keyOf(connector, id), JSON.stringify(draft));
    return true;
  } catch {
    // An older version must not come back in place of the one that did not fit.
    dropDraft(connector, id);
    return false;
  }
}

function dropDraftsOfThisTab() {
  Object.keys(sessionStorage)
    .filter((key) => key.startsWith(PREFIX))
    .forEach((key) => sessionStorage.removeItem(key));
}

/** Drops the drafts of every open tab, because a sign-out applies to them all. */
export function dropAllDrafts() {
  dropDraftsOfThisTab();
  otherTabs.postMessage('signed out');
}

otherTabs.onmessage = dropDraftsOfThisTab;
