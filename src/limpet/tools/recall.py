"""The model's own way into memory."""

from collections.abc import Collection
from functools import reduce
from operator import or_

from limpet.core.effects import Effect
from limpet.core.messages import PLAIN, PRIVATE, Label, Note
from limpet.core.tool import Tool, ToolContext, ToolResult, tool
from limpet.memory.claims import overlap
from limpet.memory.keeper import Keeper
from limpet.memory.quoting import quotation, relation_quotation
from limpet.memory.records import OWNER_SPEAKER, Kind, Memory

_RECENT_TURNS = 20


def memory_tools(keeper: Keeper) -> list[Tool]:
    def result(note: Note | None, label: Label) -> ToolResult:
        if not note:
            return ToolResult.ok("Nothing found.")
        quoted = filter(None, map(keeper.store.get, note.memories))
        label = reduce(or_, (each.label for each in quoted), label)
        return ToolResult(note.text, label=label, memories=note.memories)

    async def search(context: ToolContext, query: str, kinds: Collection[Kind] | None) -> ToolResult:
        origin = context.origin
        being_answered = {each.message_id or 0 for each in lately_said(keeper, context.session_id)[:1]}
        hits = await keeper.store.search(
            query,
            scopes=(origin.scope,),
            kinds=kinds,
            private=not origin.guest,
            exclude_messages=being_answered,
        )
        memories = [hit.memory for hit in hits]
        note = quotation("Found:", memories, keeper.settings.user.zone, context.result_tokens, query)
        return result(note, PLAIN)

    @tool(effect=Effect.REMEMBER)
    async def remember(context: ToolContext, text: str) -> ToolResult:
        """Save a lasting fact."""
        label = context.label if context.origin.guest else context.label | PRIVATE
        said = lately_said(keeper, context.session_id)
        # The message that is most like the note: the last one may be just "remember that".
        turn = max(said, key=lambda each: overlap(text, each.text), default=None)
        memory = keeper.remember(text, scope=context.origin.scope, label=label, turn=turn)
        return ToolResult("Saved.", memories=(memory.id,))

    @tool(effect=Effect.NONE)
    async def recall(context: ToolContext, query: str) -> ToolResult:
        """Search past chats and memories."""
        return await search(context, query, None)

    @tool(effect=Effect.NONE)
    async def search_notes(context: ToolContext, query: str) -> ToolResult:
        """Search saved notes, facts and imported documents, leaving out chats."""
        return await search(context, query, ("note", "fact", "document", "summary"))

    @tool(effect=Effect.NONE)
    async def relations(context: ToolContext, name: str) -> ToolResult:
        """Query the knowledge graph: the dated relations of a person, place or project, or of "owner"."""
        found = [] if context.origin.guest else keeper.graph.about(name, context.origin.scope)
        note = relation_quotation("Found:", found, keeper.settings.user.zone, context.result_tokens)
        return result(note, PRIVATE)

    return [remember, recall, search_notes, relations]


def lately_said(keeper: Keeper, session_id: str) -> list[Memory]:
    """The owner's last messages in the chat, newest first."""
    recent = keeper.store.list(thread=session_id, kinds={"turn"}, limit=_RECENT_TURNS)
    return [each for each in recent if each.speaker == OWNER_SPEAKER]
