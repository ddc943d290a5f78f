/** Holds each message until the service has it on disk, through dropped connections and reloads. */

import { Dropped, request, service } from "./connection.js";
import { handBack, NEW_CHAT } from "./drafts.js";
import { Emitter } from "./events.js";
import { reason } from "./format.js";
import { Lasting } from "./storage.js";

/** @typedef {{ agent?: string, pipeline?: string }} Recipient */
/** @typedef {Wire.Message & Recipient & { files: File[], steer: boolean, opensChat: boolean }} Outgoing */

/** @type {Emitter<{ changed: null }>} */
export const outbox = new Emitter();
/** Each tab has its own, so that two never send the same message. @type {Lasting<Outgoing[]>} */
const stored = new Lasting("outbox", sessionStorage);
const waiting = new Map(stored.read()?.map((message) => [message.message_id, message]));

/** Not `randomUUID`, which plain HTTP beyond loopback lacks. */
export const newId = () =>
  Array.from(crypto.getRandomValues(new Uint8Array(8)), (byte) => byte.toString(16).padStart(2, "0")).join(
    "",
  );

/** @param {string} sessionId */
export const waitingFor = (sessionId) =>
  [...waiting.values()].filter((each) => each.session_id === sessionId);

/** The id of a new chat whose first message was still on its way at a reload. */
export const chatBeingOpened = () => [...waiting.values()].find(({ opensChat }) => opensChat)?.session_id;

/** Also sends what a reload interrupted. */
export function openOutbox() {
  service.on("session", ({ message_id }) => settle(message_id));
  service.on("user_message", ({ message_id }) => settle(message_id));
  service.on("error", (failure) => {
    const unacknowledged = waiting.get(failure.message_id ?? "");
    if (unacknowledged) giveBack(unacknowledged, failure.message);
  });
  for (const message of [...waiting.values()]) {
    if (!message.files.length) send(message);
    else
      giveBack(
        { ...message, files: [] },
        "The page was reloaded before your files were sent. Attach them again.",
      );
  }
}

/** @param {Outgoing} message */
export async function send(message) {
  waiting.set(message.message_id, message);
  changed();
  while (waiting.has(message.message_id)) {
    try {
      await deliver(message);
      settle(message.message_id);
    } catch (error) {
      if (!(error instanceof Dropped)) giveBack(message, reason(error));
    }
  }
}

/** @param {Outgoing} message */
async function deliver({ session_id, message_id, text, files, agent, pipeline, steer }) {
  const said = { session_id, message_id, text };
  if (steer && (await request("steer", said)).taken) return;
  if (pipeline) await request("pipeline", { ...said, agents: pipeline });
  else
    await request("chat", {
      ...said,
      agent,
      attachments: files.length ? await Promise.all(files.map(upload)) : [],
    });
}

/** @param {File} file @returns {Promise<Wire.Upload>} */
export function upload(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).split("base64,")[1] ?? "" });
    reader.onerror = () => reject(new Error(`${file.name} could not be read. Attach a file, not a folder.`));
    reader.readAsDataURL(file);
  });
}

/** @param {Outgoing} message @param {string} why */
function giveBack(message, why) {
  settle(message.message_id);
  handBack(message.opensChat ? NEW_CHAT : message.session_id, message, why);
}

/** @param {string | null} id */
function settle(id) {
  if (waiting.delete(id ?? "")) changed();
}

function changed() {
  stored.write([...waiting.values()]);
  outbox.emit("changed", null);
}
