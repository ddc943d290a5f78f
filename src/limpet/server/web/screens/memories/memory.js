/** One memory: reading, editing and forgetting it. */

import { request } from "../../lib/connection.js";
import { h } from "../../lib/dom.js";
import { day } from "../../lib/format.js";
import { href } from "../../lib/router.js";
import { button, iconButton } from "../../ui/buttons.js";
import { confirmDialog, formDialog, openDialog } from "../../ui/dialogs.js";
import { field, input, select, textarea } from "../../ui/fields.js";
import { badge, meta } from "../../ui/page.js";
import { toast } from "../../ui/toasts.js";

/** @type {Record<string, string>} */
export const WINGS = {
  personal: "Personal",
  project: "Project",
  preference: "Preference",
  reference: "Reference",
};
const KINDS = {
  note: "Saved",
  fact: "Learned",
  turn: "Said in a chat",
  document: "From a document",
  summary: "Summary of a chat",
};

/** @param {Wire.Memory} memory */
export const facts = (memory) =>
  h(
    "div.memory-facts",
    memory.wing && badge(WINGS[memory.wing], "good"),
    memory.pinned && badge("Pinned"),
    memory.label.outside && badge("From outside text", "wary"),
    memory.superseded_at !== null && badge("Out of date"),
    meta(KINDS[memory.kind], day(memory.time)),
  );

/** @param {string} id */
export async function openMemory(id) {
  const reply = await request("get_memory", { note_id: id }).catch(() => undefined);
  if (!reply) return toast("That memory could not be opened. It may have been forgotten.", "bad");
  const { item, provenance, history } = reply;
  const versions = history.filter((each) => each.id !== item.id);
  const edit = () => {
    dialog.close();
    editMemory(item);
  };
  const pin = async () => {
    await request("save_memory", { note_id: item.id, pinned: !item.pinned });
    dialog.close();
    toast(item.pinned ? "From now on it comes up only when relevant." : "Every new chat will start with it.");
  };
  const isKept = ["note", "fact"].includes(item.kind);
  const canPin = isKept && item.superseded_at === null && !item.label.outside;
  const dialog = openDialog(
    item.text.startsWith(item.title) ? "Memory" : item.title,
    h(
      "div.stack.roomy",
      h("div.stack", h("p.memory-text.verbatim", { tabindex: -1, autofocus: true }, item.text), facts(item)),
      source(provenance),
      versions.length > 0 &&
        h(
          "div.stack",
          h("h3.eyebrow", "Other versions"),
          versions.map((each) => h("blockquote", each.text, meta(day(each.time)))),
        ),
      h(
        "div.actions",
        button("Forget", async () => (await forget(item)) && dialog.close(), {
          kind: "quiet",
          icon: "trash",
        }),
        canPin && button(item.pinned ? "Unpin" : "Pin", pin),
        isKept && button("Edit", edit, { icon: "edit" }),
      ),
    ),
  );
}

/** @param {Wire.Attribution} attribution */
const source = ({ words, said, session_id }) =>
  h(
    "div.stack",
    h("h3.eyebrow", "Source"),
    h("p.hint", words),
    said && h("blockquote.verbatim", said),
    session_id && h("p", h("a", { href: href("chat", session_id) }, "Open that chat")),
  );

/** @param {Wire.Memory} [memory] None for a new one. */
export function editMemory(memory) {
  const text = textarea(memory?.text ?? "", { required: true, rows: 5 });
  const title = input(memory?.title ?? "");
  const wing = select(memory?.wing ? WINGS : { "": "Let Limpet choose", ...WINGS }, memory?.wing ?? "");
  formDialog({
    title: memory ? "Edit memory" : "Add a memory",
    body: [field("What to remember", text), field("Title (optional)", title), field("Wing", wing)],
    verb: "Save",
    async submit() {
      const changes = { text: text.value, title: title.value, wing: wing.value || undefined };
      await request("save_memory", { note_id: memory?.id, ...changes });
      toast("Remembered.");
    },
  });
}

/** @param {Wire.Memory} memory */
export const forgetButton = (memory) => iconButton("trash", "Forget this memory", () => forget(memory));

/** @param {Wire.Memory} memory */
function forget(memory) {
  const warning = [
    h("blockquote.clamped", memory.text),
    h("p", "It goes for good, also from the chat that it came from."),
  ];
  return confirmDialog("Forget this?", warning, "Forget", async () => {
    const { ok, error, left = [] } = await request("delete_memory", { note_id: memory.id });
    if (!ok) throw new Error(error);
    if (!left.length) return toast("Forgotten.");
    const places = left.map((place) => h("li", place.replaceAll("`", "")));
    openDialog("Forgotten, but not everywhere", h("ul.stack", places));
  });
}
