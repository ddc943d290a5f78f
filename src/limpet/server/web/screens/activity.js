/** What Limpet did and why it was allowed to, and the permissions that stand. */

import { onChange, request } from "../lib/connection.js";
import { h } from "../lib/dom.js";
import { clock, day, spoken } from "../lib/format.js";
import { href } from "../lib/router.js";
import { button } from "../ui/buttons.js";
import { titleOf } from "../ui/chat-actions.js";
import { literal } from "../ui/literal.js";
import { badge, meta, page, pagedList, row, rows, section, tabs } from "../ui/page.js";
import { empty, fetched } from "../ui/states.js";
import { toast } from "../ui/toasts.js";

/** @type {Record<Wire.Action["state"], Parameters<typeof badge>>} */
const STATES = {
  asked: ["Waiting for you", "wary"],
  refused: ["Refused", "plain"],
  started: ["Running", "good"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  unknown: ["Interrupted", "wary"],
};

/** @param {Visit} visit */
export function show({ path, signal }) {
  return page(
    { title: "Activity", lead: "What Limpet did, and why it was allowed." },
    tabs("activity", { Actions: () => actions(signal), Permissions: () => permissions(signal) }, path[0]),
  );
}

/** @param {AbortSignal} signal */
function actions(signal) {
  /** @param {Wire.Action[]} items */
  const byDay = (items) =>
    [...Map.groupBy(items, ({ time }) => day(time))].map(([label, ofDay]) =>
      section(label, rows(ofDay.map(actionRow))),
    );
  const list = pagedList(
    (part) => request("list_activity", part),
    byDay,
    empty("Nothing done yet", "Each time Limpet uses a tool, it is written down here."),
  );
  onChange("sessions", list.refresh, signal);
  return list.element;
}

/** @param {Wire.Action} action */
const actionRow = (action) =>
  row(
    [
      h("p.row-title", spoken(action.tool)),
      action.targets.length > 0 && h("code", literal(action.targets.join(", "))),
      meta(
        clock(action.time),
        action.reason,
        h("a", { href: href("chat", action.session_id) }, titleOf(action)),
      ),
    ],
    badge(...STATES[action.state]),
  );

/** @param {AbortSignal} signal */
function permissions(signal) {
  const list = fetched(async () => {
    const { items, folders, configured } = await request("list_grants", {});
    const groups = Object.entries({
      "Always allowed": items.map((grant) =>
        row(
          [described(grant), meta(`Allowed: ${day(grant.time)}`)],
          revoke(() => request("revoke_grant", { id: grant.id })),
        ),
      ),
      Folders: folders.map(({ path, trusted }) =>
        row(
          [h("code", literal(path)), meta(trusted ? "Trusted" : "Not trusted")],
          revoke(() => request("revoke_folder", { path }), "Forget"),
        ),
      ),
      "In the settings file": [
        ...configured.grants,
        ...configured.read.map((target) => ({ tool: "read a folder", target })),
        ...configured.write.map((target) => ({ tool: "write in a folder", target })),
      ].map((grant) => row(described(grant))),
    }).filter(([, each]) => each.length);
    return groups.length
      ? groups.map(([title, each]) => section(title, rows(each)))
      : empty(
          "No standing permissions",
          "When you answer “Always allow”, it is listed here, and you can take it back.",
        );
  });
  onChange("grants", list.refresh, signal);
  return list.element;
}

/** @param {Wire.Grant} grant */
const described = ({ tool, target }) => [
  h("p.row-title", spoken(tool)),
  target === "*" ? h("p", "Any target") : h("code", literal(target)),
];

/** @param {() => Promise<unknown>} action */
const revoke = (action, label = "Revoke") =>
  button(label, () => action().then(() => toast("Limpet will ask again.")));
