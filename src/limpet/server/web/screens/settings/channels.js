/** Chat apps: their state, their credentials, and who is paired. Each form is drawn from the fields declared. */

import { onChange, request } from "../../lib/connection.js";
import { fill, h } from "../../lib/dom.js";
import { clock, reason } from "../../lib/format.js";
import { button } from "../../ui/buttons.js";
import { confirmDialog, formDialog } from "../../ui/dialogs.js";
import { field, input, toggle } from "../../ui/fields.js";
import { badge, meta, row, rows, section } from "../../ui/page.js";
import { fetched, problem, remark } from "../../ui/states.js";
import { toast } from "../../ui/toasts.js";

/** @type {Record<Wire.ChannelStatus["state"], Parameters<typeof badge>>} */
const STATES = {
  off: ["Off", "plain"],
  stopped: ["Stopped", "plain"],
  connecting: ["Connecting", "plain"],
  connected: ["Connected", "good"],
  retrying: ["Trying again", "wary"],
  failed: ["Needs you", "bad"],
};

/** @param {AbortSignal} signal */
export function channels(signal) {
  const list = fetched(async () => {
    const { items, requests } = await request("list_channels", {});
    const asking = items.flatMap((app) =>
      requests.filter(({ channel }) => channel === app.name).map((each) => requestRow(app, each)),
    );
    const paired = items.flatMap((app) => app.status?.paired.map((each) => pairedRow(app, each)) ?? []);
    return [
      asking.length > 0 && section("Asking to be paired", rows(asking)),
      section("Chat apps", rows(items.map(appRow))),
      paired.length > 0 && section("Paired", rows(paired)),
    ];
  });
  onChange("channels", list.refresh, signal);
  return list.element;
}

/** @param {Wire.Channel} app */
function appRow(app) {
  const { status } = app;
  const lonely = status?.state === "connected" && !status.paired.length;
  return row(
    [
      h("p.row-title", app.title),
      status && meta(status.detail, lonely && "Write to it to get a pairing code"),
    ],
    status && badge(...STATES[status.state]),
    named(
      button(status ? "Edit" : "Set up", () => edit(app)),
      app.title,
    ),
  );
}

/** @param {Wire.Channel} app @param {Wire.PairingRequest} asker */
function requestRow(app, { code, name, party, is_group, time }) {
  const rights = is_group
    ? "Everyone in the group will be able to ask Limpet things, at your cost. They see nothing private."
    : "This account will count as you, with your memory and your files.";
  const approve = () =>
    formDialog({
      title: `Pair ${name || party}?`,
      body: h("p.muted", `${rights} Go on only if the bot gave the code ${code} to you.`),
      verb: "Pair",
      submit: () => request("approve_pairing", { code }),
    });
  return row(
    [h("p.row-title", name || party), meta(h("code", code), app.title, is_group && "Group", clock(time))],
    named(button("Approve", approve), code),
  );
}

/** @param {Wire.Channel} app @param {Wire.Paired} paired */
function pairedRow(app, { id, name, is_group }) {
  const revoke = () =>
    confirmDialog(`Unpair ${name || id}?`, "Limpet will no longer answer them.", "Unpair", () =>
      request("revoke_pairing", { name: app.name, id }),
    );
  return row(
    [h("p.row-title", name || id), meta(app.title, is_group && "Group", name && id)],
    named(button("Unpair", revoke), name || id),
  );
}

/** Tells a screen reader which of many like buttons this is. @param {HTMLElement} control @param {string} subject */
function named(control, subject) {
  control.ariaLabel = `${control.textContent} ${subject}`;
  return control;
}

/** @param {Wire.Channel} app */
async function edit(app) {
  const { name } = app;
  const controls = app.fields.map(({ secret, is_set, value }) =>
    input(value, { type: secret ? "password" : "text", required: !(secret && is_set), spellcheck: "false" }),
  );
  const address = input(app.base_url, { type: "url" });
  const enabled = toggle(app.status?.state !== "off");
  const outcome = h("div.slot", { role: "status" });
  const values = () => ({
    ...Object.fromEntries(app.fields.map((each, index) => [each.name, controls[index].value])),
    base_url: address.value,
  });
  const test = () =>
    request("test_channel", { name, values: values() }).then(
      ({ bot }) => fill(outcome, remark(`Connected as ${bot}.`, "check")),
      (error) => fill(outcome, problem(reason(error))),
    );
  const remove = () =>
    confirmDialog(`Remove ${app.title}?`, "Its credentials and pairings go. Its chats stay.", "Remove", () =>
      request("remove_channel", { name }),
    );

  const saved = await formDialog({
    title: app.title,
    body: [
      h("p.muted", app.guide),
      !app.installed && remark(["Its library is missing. Run ", h("code", `limpet extras add ${name}`)]),
      app.fields.map(({ title, secret, is_set }, index) =>
        field(title, controls[index], secret && is_set && "One is stored. Leave this empty to keep it."),
      ),
      field(
        "Address",
        address,
        "Leave this as it is, unless you use another region or a server of your own.",
      ),
      app.status && field("Switched on", enabled),
      h("div", button("Test the connection", test)),
      outcome,
    ],
    verb: "Save",
    submit: () => request("save_channel", { name, values: values(), enabled: enabled.checked }),
    remove: app.status ? remove : undefined,
  });
  if (saved) toast("Saved.");
}
