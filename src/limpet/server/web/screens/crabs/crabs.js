/** The crabs: #/crabs/TAB shows the chosen one, and #/crabs/hatch an egg. */

import { onChange, request, service } from "../../lib/connection.js";
import { fill, h } from "../../lib/dom.js";
import { reason } from "../../lib/format.js";
import { go, here, href } from "../../lib/router.js";
import { Lasting } from "../../lib/storage.js";
import { coalesced } from "../../lib/timing.js";
import { button } from "../../ui/buttons.js";
import { loading, problem } from "../../ui/states.js";
import { AllowanceMeter } from "./allowance.js";
import { birth } from "./birth.js";
import { den } from "./den.js";
import { Switcher } from "./switcher.js";

/** @type {Lasting<string>} */
const lastChosen = new Lasting("crab");

/** @param {Visit} visit */
export function show({ path, signal }) {
  const element = h("div.page.crabs", { tabindex: -1 }, loading());
  /** @param {Wire.Crab} crab */
  function moveIn(crab) {
    lastChosen.write(crab.id);
    go(href("crabs"));
  }
  request("list_crabs", {}).then(
    (listing) => {
      if (signal.aborted) return;
      const isFirst = !listing.items.length;
      if (!isFirst && path[0] !== "hatch") return fill(element, colony(listing, signal));
      fill(element, birth({ isFirst, allowance: listing.allowance, moveIn }, signal));
    },
    (error) =>
      fill(
        element,
        problem(
          reason(error),
          button("Try again", () => go(location.hash)),
        ),
      ),
  );
  return element;
}

/** @typedef {Wire.Requests["list_crabs"][1]} Listing */

/** @param {Listing} first @param {AbortSignal} signal */
function colony(first, signal) {
  /** @type {Map<string, Wire.Crab>} */
  let crabs = new Map();
  /** @type {{ id: string, stay: AbortController, update: (crab: Wire.Crab) => void } | undefined} */
  let shown;
  const body = h("div.den");
  const meter = new AllowanceMeter();
  const switcher = new Switcher(choose, signal);

  /** @param {string | null} id */
  function choose(id) {
    const crab = crabs.get(id ?? "") ?? [...crabs.values()][0];
    if (crab.id === shown?.id) return;
    shown?.stay.abort();
    const stay = new AbortController();
    const { parts, update } = den(
      crab,
      here().path[0],
      meter.element,
      AbortSignal.any([signal, stay.signal]),
    );
    shown = { id: crab.id, stay, update };
    lastChosen.write(crab.id);
    switcher.mark(crab.id);
    fill(body, parts);
  }

  /** @param {Wire.Crab} crab */
  function update(crab) {
    crabs.set(crab.id, crab);
    switcher.update(crab);
    if (crab.id === shown?.id) shown.update(crab);
  }

  /** @param {Listing} listing */
  function take({ items, allowance }) {
    if (signal.aborted) return;
    if (!items.length) return go(href("crabs"));
    crabs = new Map();
    switcher.keepOnly(items);
    items.forEach(update);
    meter.update(allowance);
    choose(shown?.id ?? lastChosen.read());
  }

  const refresh = coalesced(async () => take(await request("list_crabs", {})));
  onChange("crabs", refresh, signal);
  onChange("settings", refresh, signal);
  service.on("connected", refresh, signal);
  service.on("crab", ({ item }) => update(item), signal);
  service.on("crab_allowance", ({ allowance }) => meter.update(allowance), signal);
  take(first);
  return [switcher.element, body];
}
