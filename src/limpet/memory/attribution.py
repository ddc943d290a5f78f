"""Where a memory came from, in words for the owner."""

from datetime import tzinfo

from msgspec import Struct

from limpet.core.sessions import Sessions
from limpet.memory.learning.facts import Facts
from limpet.memory.quoting import day
from limpet.memory.records import ASSISTANT_SPEAKER, OWNER_SPEAKER, Memory

SAVED_BY_HAND = "you"


class Attribution(Struct, frozen=True):
    words: str
    """One sentence."""
    session_id: str | None = None
    message_id: int | None = None
    said: str | None = None
    """The owner's words that it was learned from or saved in answer to."""


def attribution(memory: Memory, facts: Facts, sessions: Sessions, zone: tzinfo) -> Attribution:
    source = memory if memory.kind == "turn" else next(iter(facts.sources(memory)), None)
    when = day(memory.time, zone)
    if source and source.kind == "note":
        return Attribution(f"Learned on {when} from your note {source.id[:8]}.", said=source.text)
    chat = sessions.get((source or memory).thread)
    if chat or memory.source == "chat":
        speaker = {ASSISTANT_SPEAKER: "Limpet", OWNER_SPEAKER: "you"}.get(memory.speaker, memory.speaker)
        how = {"turn": f"Said by {speaker}", "fact": "Learned from your words", "note": "Saved by Limpet"}
        where = f'the chat "{chat.title}" ({chat.id})' if chat else "a message that has since been removed"
        return Attribution(
            f"{how.get(memory.kind, 'Summarised')} on {when}, in {where}.",
            chat.id if chat else None,
            source.message_id if source else None,
            source.text if source and source is not memory else None,
        )
    if memory.source in ("", SAVED_BY_HAND):
        return Attribution(f"Saved by you on {when}.")
    return Attribution(f"From {memory.source}, dated {when}.")
