// Keeps the editor's drafts. A draft holds a record's data, so it lives in the tab's session storage,
// which ends with the tab and is cleared when the user signs out or changes.
import { get } from './api.js';
import { jobUrl } from './urls.js';

const PREFIX = 'sidetrack.draft.';
const JOB_CHECK_MS = 1000;

/** The drafts that the browser had no room for. They last until the page is reloaded. */
const unsaved = new Map();

function read(key) {
  return unsaved.get(key) ?? JSON.parse(sessionStorage.getItem(key));
}

function remove(key) {
  unsaved.delete(key);
  sessionStorage.removeItem(key);
}

function write(key, draft) {
  remove(key);
  try {
    sessionStorage.setItem(key, JSON.stringify(draft));
  } catch {
    unsaved.set(key, draft);
  }
}

const keyOf = (record, restore) => PREFIX + JSON.stringify([...record, restore]);

/** The place of one draft. A record may have two: one of the record as it is, and one of its original. */
export function draftSlot(connector, id, restore) {
  const record = [connector, id];
  const key = keyOf(record, restore);
  return {
    load: () => read(key),
    save: (draft) => write(key, { ...draft, record }),
    drop: () => remove(key),
    survivesReload: () => !unsaved.has(key),
    /** Notes the job that replays the draft. The draft is kept until that job has delivered it. */
    sentAs(job) {
      write(key, { ...read(key), record, job });
      followJobs();
    },
  };
}

async function followJob(key) {
  const { job, record } = read(key);
  // A console that has restarted no longer knows the job.
  const answer = await get(jobUrl(job)).catch((error) => (error.status === 404 ? { progress: {} } : null));
  if (!answer || answer.progress.running || read(key)?.job !== job) return;
  if (answer.progress.outcomes?.delivered) [false, true].forEach((restore) => remove(keyOf(record, restore)));
  else write(key, { ...read(key), job: null });
}

let timer;

/** Follows each sent draft's job, whichever page the tab shows meanwhile. */
async function followJobs() {
  clearTimeout(timer);
  const keys = [...Object.keys(sessionStorage), ...unsaved.keys()];
  const sent = keys.filter((key) => key.startsWith(PREFIX) && read(key).job);
  await Promise.all(sent.map(followJob));
  clearTimeout(timer);
  if (sent.length) timer = setTimeout(followJobs, JOB_CHECK_MS);
}

followJobs();
