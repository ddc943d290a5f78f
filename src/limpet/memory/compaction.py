"""What stands in for the turns that leave the context. The turns themselves stay searchable."""

from collections.abc import Sequence

import msgspec

from limpet.core.caller import Caller
from limpet.core.context import Scene
from limpet.core.events import Notice
from limpet.core.history import Stored
from limpet.core.messages import Message, Note, ToolCall, ToolOutput
from limpet.core.model import Model, ModelError
from limpet.core.tokens import clip, text_tokens
from limpet.memory.claims import is_question
from limpet.prompts import prompt

_WORDS_PER_TOKEN = 0.45
_TOOL_TOKENS = 150
_QUOTE_TOKENS = 80


async def summarise(
    caller: Caller,
    models: Sequence[Model],
    scene: Scene,
    instructions: str,
    earlier: str,
    archived: Sequence[Stored],
    tokens: int,
) -> str:
    """One side call. If it fails, the result is empty and the chat goes on."""
    try:
        room = (await models[0].profile()).context_window * 2 // 3 - tokens - text_tokens(earlier)
        lines = [entry for each in archived if (entry := _entry(each.message))]
        if sum(map(text_tokens, lines)) > room:
            lines = [clip(entry, max(room // len(lines), _QUOTE_TOKENS // 4)) for entry in lines]
        transcript = clip("\n".join(lines), room)
        summary = await caller.complete(
            models,
            prompt(instructions, words=int(tokens * _WORDS_PER_TOKEN)),
            f"{earlier}\n\n{transcript}".strip(),
            scene.charge("compaction"),
            # Models that reason spend some of the limit before they write.
            min(scene.budgets.reply, 4 * tokens),
        )
    except ModelError as error:
        scene.emit(Notice(f"No summary could be made; the old turns stay searchable. {error}"))
        return ""
    return clip(summary.strip(), tokens)


def own_words(messages: Sequence[Stored], tokens: int) -> str:
    """The owner's messages verbatim. If not all fit, short statements go first: they are mostly facts."""
    said = dict.fromkeys(
        clip(" ".join(each.message.text.split()), _QUOTE_TOKENS)
        for each in messages
        if each.message.role == "user" and each.message.text.strip()
    )
    heading, chosen = "The owner's own words:", set()
    tokens -= text_tokens(heading)
    for quote in sorted(said, key=lambda quote: (is_question(quote), len(quote))):
        tokens -= text_tokens(quote) + 2
        if tokens >= 0:
            chosen.add(quote)
    return "\n- ".join([heading, *(quote for quote in said if quote in chosen)]) if chosen else ""


def _entry(message: Message) -> str:
    pieces = [message.text] if message.text else []
    pieces += [
        clip(note.text, _TOOL_TOKENS) for note in message.of(Note) if note.kind in ("attachment", "task")
    ]
    pieces += [
        clip(f"calls {call.name} {msgspec.json.encode(call.arguments).decode()}", _TOOL_TOKENS)
        for call in message.of(ToolCall)
    ]
    pieces += [clip(output.text, _TOOL_TOKENS) for output in message.of(ToolOutput)]
    speaker = "owner" if message.role == "user" else message.role
    return f"{speaker}: {' '.join(pieces)}" if pieces else ""
