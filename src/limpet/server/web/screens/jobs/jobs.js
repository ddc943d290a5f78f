/** Reminders, tasks and watchers: what is to come, what ran, and what was sent. */

import { onChange, request, service } from "../../lib/connection.js";
import { h } from "../../lib/dom.js";
import { moment, money } from "../../lib/format.js";
import { button, iconButton } from "../../ui/buttons.js";
import { confirmDialog, openDialog } from "../../ui/dialogs.js";
import { Markdown } from "../../ui/markdown.js";
import { badge, meta, page, pagedList, row, rows, tabs } from "../../ui/page.js";
import { empty, fetched } from "../../ui/states.js";
import { toast } from "../../ui/toasts.js";
import { ApprovalCard } from "../chat/approval.js";
import { KINDS, newJob } from "./new-job.js";

/** @type {Record<Exclude<Wire.Job["state"], "scheduled"> | Wire.Run["state"], Parameters<typeof badge>>} */
const STATES = {
  paused: ["Paused", "wary"],
  running: ["Running", "good"],
  asking: ["Waiting for you", "wary"],
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  cancelled: ["Cancelled", "plain"],
};

/** With the kinds that are made only in a chat. */
const NAMES = {
  ...KINDS,
  service: { name: "Watcher" },
  research: { name: "Research" },
  crawl: { name: "Crawl" },
};

/** @param {Visit} visit */
export function show({ path, signal }) {
  const panels = {
    Scheduled: () => scheduled(signal),
    History: () => history(signal),
    Notifications: () => notifications(signal),
  };
  return page(
    {
      title: "Jobs",
      lead: "Reminders, tasks and watchers. Only tasks call a model.",
      action: button("New job", newJob, { kind: "primary", icon: "plus" }),
    },
    tabs("jobs", panels, path[0]),
  );
}

/** @param {AbortSignal} signal */
function scheduled(signal) {
  const list = pagedList(
    (part) => request("list_jobs", part),
    (items) => rows(items.map(jobRow)),
    empty("No jobs yet", "Make one here, or say in a chat: “remind me in 20 minutes to stretch”."),
  );
  onChange("jobs", list.refresh, signal);
  return list.element;
}

/** @param {Wire.Job} job */
function jobRow(job) {
  const { id, state, title } = job;
  /** @param {Wire.JobAction} action */
  const change = (action) => () => request("change_job", { id, action });
  const run = () => request("run_job", { id }).then(() => toast("Started. Any news follows."));
  const remove = () => confirmDialog("Remove this job?", title, "Remove", change("remove"));
  const isGoing = state === "running" || state === "asking";
  return h(
    "li.job",
    h("h2.row-title", title, state !== "scheduled" && badge(...STATES[state])),
    meta(
      NAMES[job.kind].name,
      job.repeats,
      job.due !== null && `Next: ${moment(job.due)}`,
      job.cost > 0 && `${money(job.cost)} in 30 days`,
    ),
    job.approval ? new ApprovalCard(job.approval).element : job.detail && h("p.hint", job.detail),
    h(
      "div.job-actions",
      { role: "group", "aria-label": title },
      isGoing ? button("Stop", change("cancel")) : button("Run now", run),
      state === "scheduled" && button("Pause", change("pause")),
      state === "paused" && button("Resume", change("resume")),
      button("History", () => showHistory(job), { kind: "quiet" }),
      iconButton("trash", "Remove", remove),
    ),
  );
}

/** @param {Wire.Job} job */
function showHistory({ id, title }) {
  const open = new AbortController();
  openDialog(title, history(open.signal, id)).addEventListener("close", () => open.abort());
}

/** @param {AbortSignal} signal @param {string} [id] One job's, or else every job's. */
function history(signal, id) {
  const list = pagedList(
    (part) => request("list_runs", { ...part, id }),
    (items) => rows(items.map(runRow)),
    empty("Nothing has run yet", "Runs stay for 30 days. A watcher’s is listed only if it had news."),
  );
  onChange("jobs", list.refresh, signal);
  return list.element;
}

/** @param {Wire.Run} run */
const runRow = (run) =>
  row(
    [
      h("p.row-title", run.title),
      run.text !== run.title && h("p.clamped", run.text || (run.state === "done" && "Nothing to say.")),
      meta(moment(run.started), run.late && "Late", run.cost > 0 && money(run.cost)),
    ],
    badge(...STATES[run.state]),
  );

/** @param {AbortSignal} signal */
function notifications(signal) {
  const list = fetched(async () => {
    const { items } = await request("list_notifications", {});
    return items.length
      ? rows(items.map(notificationRow))
      : empty("Nothing sent yet", "Whatever Limpet tells you unasked is listed here, wherever it went.");
  });
  onChange("jobs", list.refresh, signal);
  service.on("notification", list.refresh, signal);
  return list.element;
}

/** @param {Wire.Notification} notification */
const notificationRow = ({ text, time, delivered_by }) =>
  h("li.job", Markdown.of(text).element, meta(moment(time), delivered_by ? `By ${delivered_by}` : "Waiting"));
