"""The model's way to forget: it quotes a memory, and the owner approves exactly that one."""

from limpet.core.effects import Action, Effect
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, tool
from limpet.memory.claims import content, overlap
from limpet.memory.keeper import Keeper
from limpet.memory.records import ASSISTANT_SPEAKER, Memory
from limpet.system.threads import in_thread
from limpet.tools.recall import lately_said

TELLING_WORDS = 2
"""A request that shares so many with the memory may give it away."""
_QUOTED = """SELECT id, kind IN ('note', 'fact') AS kept FROM memories
    WHERE scope = :scope AND id IS NOT :request AND instr(lower(text), lower(:words))
    ORDER BY kept DESC, length(text) = length(:words) DESC, speaker = :limpet, time DESC LIMIT 2"""


def forgetting_tool(keeper: Keeper) -> Tool:
    def assess(arguments: Arguments, context: ToolContext) -> Action:
        if context.origin.background or context.origin.guest:
            raise ToolError("Memories can be forgotten only in the owner's own chat.")
        request = next(iter(lately_said(keeper, context.session_id)), None)
        memory = _quoted(keeper, context.origin.scope, arguments["quote"].strip(), request)
        doomed = {"the whole memory": memory}
        if request and overlap(memory.text, request.text) >= min(
            TELLING_WORDS, len(content(memory.text)) or 1
        ):
            doomed["and your request, which names it"] = request
        shown = tuple((name, each.text) for name, each in doomed.items())
        return Action(Effect.IRREVERSIBLE, tuple(each.id for each in doomed.values()), shown=shown)

    @tool(effect=Effect.IRREVERSIBLE, assess=assess, timed=False)
    async def forget(context: ToolContext, quote: str) -> str:
        """Forget, delete or erase a memory for good. Recall it first, and quote its words exactly."""
        approved = map(keeper.store.find, context.action.targets if context.action else ())
        left = await in_thread(lambda: keeper.forget(*approved))
        return "\n".join(["Forgotten, also from this chat. Do not repeat it.", *left])

    return forget


def _quoted(keeper: Keeper, scope: str, words: str, request: Memory | None) -> Memory:
    """A note or fact before a message, since forgetting it takes its source along."""
    named = {"scope": scope, "request": request and request.id, "words": words, "limpet": ASSISTANT_SPEAKER}
    rows = keeper.database.rows(_QUOTED, named) if words else []
    if not rows:
        raise ToolError("No memory holds those words. Recall it, and quote it without its date and title.")
    best = keeper.store.find(rows[0]["id"])
    if len(rows) > 1 and rows[1]["kept"] and len(best.text) != len(words):
        raise ToolError("More than one memory holds those words. Quote the whole of one.")
    return best
