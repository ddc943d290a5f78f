/** One message and all that answers it. */

import { fill, h } from "../../lib/dom.js";
import { counted, moment } from "../../lib/format.js";
import { icon } from "../../ui/icons.js";
import { Markdown } from "../../ui/markdown.js";
import { remark, ripple } from "../../ui/states.js";
import { ApprovalCard } from "./approval.js";
import { bubble, failure, fold, receipt, recollections } from "./parts.js";
import { ToolCall } from "./tool-call.js";

export class Turn {
  #reply = h("div.reply");
  #ending = h("div.ending");
  /** @type {Markdown[]} */
  #texts = [];
  /** The text, or the thought, that the next piece of its kind extends. @type {Markdown | Text | undefined} */
  #growing;
  /** @type {Map<string, ToolCall>} */
  #calls = new Map();
  /** @type {Map<number, ApprovalCard>} */
  #questions = new Map();

  /** @param {Wire.Said} [said] */
  constructor(said) {
    this.messageId = said?.message_id;
    const message = said && bubble(said.text, said.attachments);
    if (message) message.title = moment(said.time);
    this.element = h("article.turn", message, h("h2.visually-hidden", "Limpet"), this.#reply, this.#ending);
  }

  get shown() {
    return Promise.all(this.#texts.map((text) => text.shown));
  }

  /** @param {"queued" | "running"} state */
  setState(state) {
    this.element.dataset.state = state;
    fill(
      this.#ending,
      state === "queued" ? h("p.meta", "Waits for the reply above") : ripple("Limpet is working"),
    );
  }

  /** @param {Wire.TurnEvent} event */
  apply(event) {
    switch (event.type) {
      case "chunk":
        return this.#say(event.text);
      case "thinking":
        return this.#think(event.text);
      case "user_message": // It is taken up later, so the text above it may still grow.
        return this.#reply.append(bubble(event.text, event.attachments, "Added while Limpet was working"));
      case "steered":
        return this.#add();
      case "recalled":
        return this.#add(recollections(event.items));
      case "tool_call":
        return this.#call(event.id, event.tool, event.input);
      case "tool_result":
        return this.#calls.get(event.id)?.finish(event.result, event.is_error);
      case "approval":
        return this.#ask(event);
      case "approval_answered":
        return this.#questions.get(event.id)?.close(event.answer);
      case "pipeline_step":
        return this.#add(fold("agents", `${event.agent} finished`, () => Markdown.of(event.output).element));
      case "compaction":
        return this.#add(
          h("p.divider", `${counted(event.archived, "earlier message")} condensed to make room`),
        );
      case "notice":
        return this.#add(
          event.markdown
            ? h("div.callout", icon("jobs"), Markdown.of(event.message).element)
            : remark(event.message),
        );
    }
  }

  /** @param {Wire.TurnEvent & { type: "done" | "error" }} event */
  end(event) {
    // A pipeline's result, or a command's, comes whole.
    const streamed = this.#texts.map(({ text }) => text).join("");
    if (event.type === "done" && !streamed.trim()) this.#say(event.text);
    this.#add();
    for (const call of this.#calls.values()) call.abandon();
    for (const question of this.#questions.values()) question.close();
    this.element.dataset.state = "ended";
    const whole = () => this.#texts.map(({ text }) => text.trim()).join("\n\n");
    fill(this.#ending, event.type === "done" ? receipt(event, whole) : failure(event));
  }

  /** Whatever was growing is complete. @param {Element[]} parts */
  #add(...parts) {
    if (this.#growing instanceof Markdown) this.#growing.end();
    this.#growing = undefined;
    this.#reply.append(...parts);
  }

  /** @param {string} text */
  #say(text) {
    if (this.#growing instanceof Markdown) return this.#growing.append(text);
    if (!text.trim()) return;
    const markdown = new Markdown();
    markdown.append(text);
    this.#add(markdown.element);
    this.#texts.push(markdown);
    this.#growing = markdown;
  }

  /** @param {string} text */
  #think(text) {
    if (this.#growing instanceof Text) return this.#growing.appendData(text);
    const thought = new Text(text);
    this.#add(fold("thought", "Thinking", () => h("p.verbatim.muted", thought)));
    this.#growing = thought;
  }

  /** @param {string} id @param {string} tool @param {Wire.Input} input */
  #call(id, tool, input) {
    // A paused turn that goes on announces its call again.
    if (this.#calls.get(id)?.isUnanswered) this.#calls.get(id)?.element.remove();
    const call = new ToolCall(tool, input);
    this.#calls.set(id, call);
    this.#add(call.element);
  }

  /** @param {Wire.Approval} approval */
  #ask(approval) {
    const card = new ApprovalCard(approval);
    this.#questions.set(approval.id, card);
    this.#add(card.element);
  }
}
