/** What is typed but not sent, for each chat. The words outlive a reload; the files, a change of screen. */

import { Emitter } from "./events.js";
import { Lasting } from "./storage.js";

/** @typedef {{ text: string, files: File[] }} Draft */

/** The key of a chat that has no message yet. */
export const NEW_CHAT = "";

/** @type {Emitter<{ returned: { key: string, why: string } }>} */
export const drafts = new Emitter();
/** @type {Map<string, File[]>} */
const files = new Map();

/** @param {string} key @returns {Lasting<string>} */
const words = (key) => new Lasting(`draft.${key}`);

/** @param {string} key @returns {Draft} */
export const readDraft = (key) => ({ text: words(key).read() ?? "", files: files.get(key) ?? [] });

/** @param {string} key @param {Draft} draft */
export function saveDraft(key, draft = { text: "", files: [] }) {
  words(key).write(draft.text);
  files.set(key, draft.files);
}

/** Put a message that was not kept before whatever has been typed since. @param {string} key @param {Draft} draft @param {string} why */
export function handBack(key, draft, why) {
  const since = readDraft(key);
  const text = [draft.text, since.text].filter(Boolean).join("\n\n");
  saveDraft(key, { text, files: [...draft.files, ...since.files] });
  drafts.emit("returned", { key, why });
}
