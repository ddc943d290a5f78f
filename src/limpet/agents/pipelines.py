"""Specialists in a row, each working on what the one before made."""

from collections.abc import Sequence

from limpet.agents.delegation import RunTurn, actions_only
from limpet.core.events import Approver, Emit, PipelineStep
from limpet.core.messages import Message, Note, Text
from limpet.core.origin import Origin
from limpet.core.sessions import Sessions, new_session_id
from limpet.prompts import prompt


async def run_pipeline(
    run: RunTurn,
    sessions: Sessions,
    steps: Sequence[str],
    session_id: str,
    origin: Origin,
    task: Message,
    emit: Emit,
    approver: Approver | None,
) -> str:
    """Each step gets a chat of its own. The last one's output joins the host chat, which the caller holds."""
    # Notes, not text: the owner said the task once, in the host chat, and never said a step's output.
    asked = Note(task.model_text, "task")
    notes, label, output = [asked], task.label, ""
    for agent in steps:
        child, message = new_session_id(), Message("user", tuple(notes), label)
        done = await run(child, origin, message, actions_only(emit), approver, agent=agent, parent=session_id)
        output, label = done.text, sessions.history(child).view().label
        emit(PipelineStep(agent, output))
        notes = [asked, Note(prompt("handover", agent=agent, output=output), "task")]
    sessions.history(session_id).append(Message("assistant", (Text(output),), label))
    return output
