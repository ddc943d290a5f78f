/** The HUD: what voice is doing, wherever it runs, on a page small enough to keep in a corner. */

import { request, service } from "../../lib/connection.js";
import { fill, h } from "../../lib/dom.js";
import { setTitle } from "../../lib/router.js";
import { button } from "../../ui/buttons.js";
import { remark, withCommands } from "../../ui/states.js";
import { ApprovalCard } from "../chat/approval.js";
import { onVoice, Panel, sayThis } from "../voice/panel.js";

const SIZE = { width: 420, height: 220 };
const ASKING_HEIGHT = 520;
const NOTICE_MS = 60_000;

/** @param {Visit} visit */
export function show({ signal }) {
  /** The sources that are running, the latest last. @type {Map<Wire.VoiceSource, Wire.VoiceEvent>} */
  const running = new Map();
  const panel = new Panel(null);
  const advice = "Press Talk in a chat, or run `limpet voice`.";
  const hint = h("p.hud-hint.muted", withCommands(advice));
  const [question, notices] = [h("div.slot"), h("div.hud-notices.slot", { role: "log" })];
  const page = h("div.hud-page");
  const hud = h("div.hud", h("h1.visually-hidden", "Voice"), panel.element, hint, question, notices);

  /** @param {Wire.VoiceEvent} event */
  function apply(event) {
    panel.apply(event);
    if (event.type === "voice_state") {
      running.delete(event.source);
      if (event.state !== "off") running.set(event.source, event);
      panel.apply([...running.values()].at(-1) ?? event);
      if (event.state === "loading") panel.complain("");
    } else if (event.type === "voice_asking") {
      fill(question, event.approval && new ApprovalCard(event.approval).element);
      fit(event.approval ? ASKING_HEIGHT : SIZE.height);
      question.scrollIntoView({ block: "nearest" });
    } else if (event.type === "voice_notification") {
      const notice = remark(event.text, "jobs");
      notices.prepend(notice);
      setTimeout(() => notice.remove(), NOTICE_MS);
    }
    hint.hidden = running.size > 0;
  }

  async function catchUp() {
    const { events, wake_phrase } = await request("get_voice", {});
    panel.labels.waiting = sayThis(wake_phrase);
    for (const event of events) apply(event);
  }

  function lose() {
    running.clear();
    panel.enter("off");
    fill(question);
  }

  setTitle("Voice");
  fit(SIZE.height);
  onVoice(apply, signal);
  service.on("connected", catchUp, signal);
  service.on("offline", lose, signal);
  catchUp();
  if ("documentPictureInPicture" in window)
    hud.append(button("Keep on top", () => float(hud, page), { kind: "quiet" }));
  page.append(hud);
  return page;
}

/** Only a window of its own is resized. @param {number} height */
function fit(height) {
  if (matchMedia("(display-mode: standalone)").matches) resizeTo(SIZE.width, height);
}

/** Moves it to the one kind of window that a browser keeps on top. @param {HTMLElement} hud @param {HTMLElement} page */
async function float(hud, page) {
  const small = await documentPictureInPicture.requestWindow(SIZE);
  for (const { href } of document.styleSheets)
    small.document.head.append(h("link", { rel: "stylesheet", href }));
  Object.assign(small.document.documentElement.dataset, document.documentElement.dataset);
  small.document.body.append(hud);
  fill(page, h("p.hud.muted", "The HUD is on top. Keep this window open; it can be minimised."));
  small.addEventListener("pagehide", () => fill(page, hud));
}
