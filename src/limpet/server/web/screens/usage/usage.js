/** What Limpet spent, against the cap. */

import { onChange, request } from "../../lib/connection.js";
import { fill, h } from "../../lib/dom.js";
import { compact, counted, money } from "../../lib/format.js";
import { href } from "../../lib/router.js";
import { titleOf } from "../../ui/chat-actions.js";
import { segments } from "../../ui/fields.js";
import { meta, page, row, rows, section } from "../../ui/page.js";
import { empty, fetched, remark } from "../../ui/states.js";
import { chart } from "./chart.js";
import { measures, sum, tokensOf } from "./measures.js";

const PERIODS = { 7: "7 days", 30: "30 days", 90: "90 days" };

/** @param {Visit} visit */
export function show({ signal }) {
  let days = 30;
  const action = segments("Period", PERIODS, String(days), (chosen) => {
    days = Number(chosen);
    view.refresh();
  });
  const view = fetched(async () => report(await request("get_usage", { days }), days));
  onChange("sessions", view.refresh, signal);
  return page(
    { title: "Usage", lead: "Every model call is counted, and checked against your cap.", action },
    view.element,
  );
}

/** @param {Wire.Usage} usage @param {number} days */
function report(usage, days) {
  const totals = Object.values(usage.models);
  const unpriced = sum(totals, (total) => total.unpriced_tokens);
  const models = Object.entries(usage.models).map(([name, total]) => totalRow(h("p.row-title", name), total));
  const chats = usage.sessions.map(({ session_id, title, job, total }) => {
    const name = h("span.truncated", title === null ? (job ?? "A deleted chat") : titleOf({ title }));
    return totalRow(
      title === null ? name : h("a.row-link.row-title", { href: href("chat", session_id) }, name),
      total,
    );
  });
  return [
    figures(usage, totals, days),
    unpriced > 0 &&
      remark(
        `${counted(unpriced, "token")} went to a model with no known price, so the costs here leave them out.`,
      ),
    totals.length
      ? [
          byDay(usage),
          section("By model", rows(models)),
          chats.length > 0 && section("Costliest chats", rows(chats)),
        ]
      : empty("Nothing spent", `No model was called in the last ${days} days.`),
  ];
}

/** @param {Wire.Usage} usage @param {Wire.Total[]} totals @param {number} days */
function figures({ today, caps }, totals, days) {
  /** @param {string} label @param {number} dollars @param {Child} note */
  const figure = (label, dollars, note) =>
    h("div.card", h("dt.eyebrow", label), h("dd.figure", money(dollars)), h("dd.hint", note));
  const share =
    sum(totals, (total) => total.cache_read_tokens) / (sum(totals, (total) => total.input_tokens) || 1);
  return h(
    "dl.figures",
    figure("Today", today.cost, [
      h("progress", { value: today.cost, max: caps.daily_usd || 1, "aria-label": "Spent of today’s cap" }),
      "of your ",
      h("a", { href: href("settings", "system") }, `${money(caps.daily_usd)} daily cap`),
    ]),
    figure(
      `Last ${days} days`,
      sum(totals, (total) => total.cost),
      `${compact(sum(totals, tokensOf))} tokens in ${counted(
        sum(totals, (total) => total.calls),
        "call",
      )}`,
    ),
    figure(
      "Saved by caching",
      sum(totals, (total) => total.saved),
      `${Math.round(share * 100)}% of input came from the cache`,
    ),
  );
}

/** A free model costs nothing, so its chart starts in tokens. @param {Wire.Usage} usage */
function byDay(usage) {
  const holder = h("div.card");
  /** @param {string} name */
  const draw = (name) => fill(holder, chart(usage.days, measures(usage.caps)[name]));
  const first = Object.values(usage.models).some(({ cost }) => cost > 0) ? "cost" : "tokens";
  draw(first);
  return section(
    "By day and purpose",
    holder,
    segments("Measure", { cost: "Cost", tokens: "Tokens" }, first, draw),
  );
}

/** @param {Child} name @param {Wire.Total} total */
const totalRow = (name, total) =>
  row(
    [
      name,
      meta(
        counted(total.calls, "call"),
        `${compact(total.input_tokens)} tokens in`,
        `${compact(total.output_tokens)} out`,
      ),
    ],
    h("span.amount", total.unpriced_tokens && !total.cost ? "Price unknown" : money(total.cost)),
  );
