/** The settings on show, in groups, with the words for each. */

import { timeZones } from "../../lib/settings.js";

/**
 * @typedef {object} Setting
 * @property {string} key "table.key"
 * @property {string} label
 * @property {string} [hint]
 * @property {"text" | "prose" | "list" | "whole" | "amount" | "share" | "switch" | Record<string, string>} kind A record is a choice: labels by value.
 * @property {string} [unset] What an empty field means, where there is no default to show.
 * @property {string[]} [suggested]
 */
/** @typedef {Record<string, Setting[]>} Groups */

/** @param {string} key @param {Setting["kind"]} kind @param {string} label @param {string} [hint] @param {Partial<Setting>} [more] */
const setting = (key, kind, label, hint, more) => ({ key, kind, label, hint, ...more });

/** @type {Groups} */
export const MODEL = {
  "Other models": [
    setting("agent.vision_model", "text", "Vision model", "Reads the screen, if the chat's model cannot."),
    setting(
      "agent.background_model",
      "text",
      "Background model",
      "For summaries and learning. A cheaper one will do.",
      { unset: "The same" },
    ),
    setting(
      "agent.fallback_models",
      "list",
      "Fallback models",
      "Tried in order when the main one fails. Put commas between.",
      { unset: "None" },
    ),
    setting("provider.context_window", "whole", "Context window", "In tokens, if Limpet gets it wrong.", {
      unset: "Automatic",
    }),
  ],
};

/** @type {Groups} */
export const SYSTEM = {
  You: [
    setting("user.name", "text", "Your name"),
    setting("user.timezone", "text", "Time zone", "Daily jobs and your daily cap follow it.", {
      unset: "This computer’s",
      suggested: timeZones(),
    }),
  ],
  Caps: [
    setting("budget.daily_usd", "amount", "Daily cap ($)", "Limpet stops before a call would pass it."),
    setting(
      "budget.background_daily_usd",
      "amount",
      "Background cap ($)",
      "The part of it for work that you did not ask for.",
    ),
    setting("budget.groups_daily_usd", "amount", "Groups’ cap ($)", "The part for groups in chat apps."),
    setting(
      "budget.daily_tokens",
      "whole",
      "Daily token cap",
      "Left empty, a paid model with no known price stops at 2 million.",
      { unset: "Automatic" },
    ),
  ],
  Prices: [
    setting(
      "provider.cost_per_1k_input_tokens",
      "amount",
      "Input ($ per 1,000 tokens)",
      "Only for a model whose price Limpet does not know.",
      { unset: "Automatic" },
    ),
    setting("provider.cost_per_1k_output_tokens", "amount", "Output ($ per 1,000 tokens)", "", {
      unset: "Automatic",
    }),
  ],
  "Persona and prompt": [
    setting(
      "persona.SOUL.md",
      "prose",
      "Persona",
      "Who Limpet is, and how it speaks. Empty it to get the original back.",
    ),
    setting("persona.USER.md", "prose", "About you", "What it should always know."),
    setting("persona.AGENTS.md", "prose", "Ways of working", "Rules for every task."),
    setting("agent.instructions", "prose", "Extra instructions", "Added after the above."),
    setting("agent.system_prompt", "prose", "System prompt", "If set, it takes the persona’s place."),
  ],
  Limits: [
    setting("agent.max_tokens", "whole", "Output limit", "Tokens in one reply."),
    setting("agent.max_tool_rounds", "whole", "Tool rounds", "How often one turn may go back to its tools."),
    setting("tools.timeout", "amount", "Tool timeout", "Seconds that one call may take."),
  ],
};

/** @type {Groups} */
export const MEMORY = {
  Learning: [
    setting(
      "context.auto_extract",
      "switch",
      "Learn from chats",
      "Keep facts from what you say, without being asked.",
    ),
  ],
  Recall: [
    setting(
      "context.memory_min_score",
      "share",
      "Recall score",
      "From 0 to 1. Higher recalls less, and only closer matches.",
    ),
    setting(
      "context.memory_max_tokens",
      "whole",
      "Recall budget",
      "Tokens of memories that go with one message.",
    ),
    setting(
      "context.memory_decay_rate",
      "amount",
      "Decay",
      "How much age counts against a memory. At 0, not at all.",
    ),
    setting(
      "context.retrieval_temperature",
      "amount",
      "Temperature",
      "At 0 the best matches always win. Higher varies them.",
    ),
    setting(
      "context.serendipity_budget",
      "share",
      "Serendipity",
      "From 0 to 1: the share of recall left to chance.",
    ),
  ],
  "Long chats": [
    setting("context.history_budget", "whole", "History budget", "Tokens of a chat that the model sees."),
    setting(
      "context.compact_threshold",
      "share",
      "Compact at",
      "The share of that budget at which earlier turns are condensed.",
    ),
    setting("context.compact_keep_turns", "whole", "Turns to keep", "The latest turns stay word for word."),
    setting(
      "context.compact_strategy",
      { lossless: "Lossless", summarize: "Summarize", abstractive: "Abstractive" },
      "Compaction",
      "How earlier turns are condensed.",
    ),
  ],
};
