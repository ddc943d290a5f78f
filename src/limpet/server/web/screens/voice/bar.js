/** Voice in a chat: it sits on top of the message box until it is closed. */

import { Dropped, request, service } from "../../lib/connection.js";
import { h } from "../../lib/dom.js";
import { reason } from "../../lib/format.js";
import { Lasting } from "../../lib/storage.js";
import { button, iconButton } from "../../ui/buttons.js";
import { call } from "./call.js";
import { onVoice, Panel, sayThis } from "./panel.js";

/** @import { Mode } from "./call.js" */

const MODES = { free: "Hands-free", wake: "Wake phrase", push: "Push to talk" };
/** People let go on their last syllable. */
const LINGER_MS = 200;

/** @type {Lasting<Mode>} */
const lastMode = new Lasting("voice-mode");

/** @param {string} session_id @param {HTMLElement} opener It gives way to the bar. @param {AbortSignal} visit */
export function voiceBar(session_id, opener, visit) {
  const closed = new AbortController();
  const signal = AbortSignal.any([visit, closed.signal]);
  let attempt = new AbortController();

  const options = Object.entries(MODES).map(([value, label]) => h("option", { value }, label));
  const modes = h("select", { "aria-label": "How it listens", onchange: begin }, options);
  modes.value = lastMode.read() ?? "free";
  const hold = holdButton();
  const end = iconButton("close", "End voice", close);
  const panel = new Panel([hold.element, modes, end]);

  async function begin() {
    attempt.abort();
    attempt = new AbortController();
    const during = AbortSignal.any([signal, attempt.signal]);
    const mode = /** @type {Mode} */ (modes.value);
    const live = new AbortController();
    lastMode.write(mode);
    hold.element.hidden = mode !== "push";
    panel.labels.listening = mode === "push" ? "Ready" : "Listening";
    panel.complain("");
    panel.enter("loading");
    onVoice(show, AbortSignal.any([during, live.signal]));

    const failure = await call({ session_id, mode, isPressed: hold.isPressed }, during).catch(
      (error) => error,
    );
    live.abort();
    if (during.aborted) return;
    panel.enter("off");
    if (failure instanceof Dropped) {
      panel.complain("The connection dropped. Voice goes on when Limpet is back.");
      service.on("connected", begin, during);
    } else if (failure) panel.complain(reason(failure), button("Try again", begin));
    else panel.complain("Voice has moved to another window.", button("Talk here", begin));
  }

  /** The end of a call is known from its reply; an "off" may be the call's before it. @param {Wire.VoiceEvent} event */
  function show(event) {
    if (event.source === "browser" && !(event.type === "voice_state" && event.state === "off"))
      panel.apply(event);
  }

  function close() {
    closed.abort();
    panel.element.remove();
    opener.hidden = false;
    opener.focus();
  }

  opener.hidden = true;
  request("get_voice", {}).then(({ wake_phrase }) => {
    panel.labels.waiting = sayThis(wake_phrase);
  });
  begin();
  queueMicrotask(() => (hold.element.hidden ? end : hold.element).focus());
  return panel.element;
}

/** Held with a pointer, or with Space or Enter. */
function holdButton() {
  const element = h("button.button.hold", { type: "button", "aria-pressed": false }, "Hold to talk");
  let lingering = 0;
  const press = () => {
    clearTimeout(lingering);
    element.ariaPressed = "true";
  };
  const release = () => {
    clearTimeout(lingering);
    lingering = setTimeout(() => element.setAttribute("aria-pressed", "false"), LINGER_MS);
  };
  element.addEventListener("pointerdown", ({ pointerId }) => {
    element.setPointerCapture(pointerId);
    press();
  });
  element.addEventListener("keydown", ({ key }) => (key === " " || key === "Enter") && press());
  element.addEventListener("contextmenu", (event) => event.preventDefault());
  for (const type of ["lostpointercapture", "keyup", "blur"]) element.addEventListener(type, release);
  return { element, isPressed: () => element.ariaPressed === "true" };
}
