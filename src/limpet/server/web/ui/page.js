/** The frame and the lists that the screens beside the chat share. */

import { fill, h, uniqueId } from "../lib/dom.js";
import { href, rewrite, setTitle } from "../lib/router.js";
import { button } from "./buttons.js";
import { fetched } from "./states.js";

const PAGE_ITEMS = 50;
const MAX_ITEMS = 1000;

/** @param {{ title: string, lead: Child, action?: Child }} heading @param {Child[]} children */
export function page({ title, lead, action }, ...children) {
  setTitle(title);
  const header = h("header.page-header", h("div", h("h1", title), h("div.muted", lead)), action);
  return h("div.page", { tabindex: -1 }, h("div.page-column", header, children));
}

/** @param {string} title @param {Child} body @param {Child} [action] */
export const section = (title, body, action) =>
  h("section.stack", h("div.section-header", h("h2", title), action), body);

/** @param {Child} items */
export const rows = (items) => h("ul.rows", items);

/** A list's row: `main` takes the room, and a link or button in it covers the whole row. @param {Child} main @param {Child[]} trailing */
export const row = (main, ...trailing) => h("li.row", h("div.row-main", main), trailing);

/** Small facts in a line. @param {Child[]} parts */
export const meta = (...parts) =>
  h(
    "p.meta",
    parts.filter(Boolean).map((part) => h("span", part)),
  );

/** @param {string} text @param {"plain" | "good" | "wary" | "bad"} [tone] */
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);

/** Makes lists that grow by a page at a time. One that is fetched afresh keeps its length. */
export function pager() {
  let length = PAGE_ITEMS;
  /**
   * @template T
   * @param {(page: Wire.Page) => Promise<Wire.Items<T>>} fetchPage
   * @param {(items: T[]) => Child} draw
   * @returns {Promise<Child>} Null if there is nothing to list.
   */
  return async (fetchPage, draw) => {
    /** @type {T[]} */
    const items = [];
    const list = h("div.stack.roomy");
    const more = button("Show more", () => extend(PAGE_ITEMS));
    /** @param {number} limit */
    async function extend(limit) {
      const next = (await fetchPage({ limit, offset: items.length })).items;
      length = Math.max(items.push(...next), PAGE_ITEMS);
      fill(list, draw(items));
      more.hidden = next.length < limit;
    }
    await extend(Math.min(length, MAX_ITEMS));
    return items.length ? [list, h("div.centred", more)] : null;
  };
}

/**
 * A region with one such list.
 * @template T
 * @param {(page: Wire.Page) => Promise<Wire.Items<T>>} fetchPage
 * @param {(items: T[]) => Child} draw
 * @param {Child} ifEmpty
 */
export function pagedList(fetchPage, draw, ifEmpty) {
  const more = pager();
  return fetched(async () => (await more(fetchPage, draw)) ?? ifEmpty);
}

/**
 * Each panel is made when it is first shown, and then kept.
 * @param {string} screen
 * @param {Record<string, () => Child>} panels By label.
 * @param {string | undefined} wanted A label in lower case, from the address.
 */
export function tabs(screen, panels, wanted) {
  const all = Object.entries(panels).map(([label, draw], index) => {
    const [id, panelId] = [uniqueId(), uniqueId()];
    const onclick = () => choose(index);
    return {
      slug: label.toLowerCase(),
      draw,
      tab: h("button", { type: "button", role: "tab", id, "aria-controls": panelId, onclick }, label),
      panel: h("div.stack.roomy", { role: "tabpanel", id: panelId, "aria-labelledby": id }),
    };
  });
  let current = Math.max(
    all.findIndex(({ slug }) => slug === wanted),
    0,
  );

  function show() {
    all.forEach(({ tab, panel, draw }, index) => {
      tab.ariaSelected = String(index === current);
      tab.tabIndex = index === current ? 0 : -1;
      panel.hidden = index !== current;
      if (!panel.hidden && !panel.hasChildNodes()) fill(panel, draw());
    });
  }

  /** @param {number} index */
  function choose(index) {
    current = (index + all.length) % all.length;
    show();
    all[current].tab.focus();
    rewrite(href(screen, all[current].slug));
  }

  /** @param {KeyboardEvent} event */
  function onkeydown(event) {
    const next = { ArrowRight: current + 1, ArrowLeft: current - 1, Home: 0, End: -1 }[event.key];
    if (next === undefined) return;
    event.preventDefault();
    choose(next);
  }

  show();
  const list = h(
    "div.tabs",
    { role: "tablist", "aria-label": "Sections", onkeydown },
    all.map(({ tab }) => tab),
  );
  return [list, all.map(({ panel }) => panel)];
}
