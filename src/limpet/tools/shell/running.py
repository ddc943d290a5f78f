"""One command from start to end: judged, snapshotted, confined, and accounted for."""

import asyncio

from limpet.core.effects import Action, Effect
from limpet.core.events import Notice
from limpet.core.tool import ToolContext, ToolError, ToolResult
from limpet.database import Database
from limpet.files.labels import file_label
from limpet.files.undo.log import UndoLog
from limpet.paths import Paths
from limpet.settings.schema import Settings
from limpet.system.threads import to_the_end
from limpet.tools.sandbox import UNCONFINED, Sandbox, best_sandbox, run
from limpet.tools.sandbox.process import Limits, Outcome
from limpet.tools.sandbox.reach import Reach
from limpet.tools.shell.guard import blocked_note
from limpet.tools.shell.interrupted import settle_around
from limpet.tools.shell.locks import locked
from limpet.tools.shell.tracking import Aftermath, Before, Tracker

MAX_COMMAND_BYTES = 100_000
_WITHIN_REACH = (
    "Commands can read a file that holds outside text, so more in this chat now needs your approval. "
    "See `limpet grants vouch`."
)


class Shell:
    def __init__(self, database: Database, settings: Settings, paths: Paths) -> None:
        self._database = database
        self._paths = paths
        self._hosts = settings.sandbox.hosts
        self._limits = Limits.of(settings)
        self._tracker = Tracker(UndoLog(database, paths))

    def assess(self, context: ToolContext, command: str, *, network: bool, unsandboxed: bool) -> Action:
        if "\0" in command or len(command.encode()) > MAX_COMMAND_BYTES:
            raise ToolError("The command is over 100 KB or holds a NUL. Save it as a script, and run that.")
        effect = self._effect(context, network=network, unsandboxed=unsandboxed)
        undoable = effect is not Effect.SHELL or self._tracker.fits(Reach.of(context, self._paths))
        return Action(effect, (command,), undoable)

    async def run(
        self, context: ToolContext, command: str, *, network: bool, unsandboxed: bool
    ) -> ToolResult:
        judged = context.action or await asyncio.to_thread(
            self.assess, context, command, network=network, unsandboxed=unsandboxed
        )
        while (result := await self._attempt(context, command, judged)) is None:
            judged = Action(judged.effect, judged.targets, undoable=False)
            await context.permit(judged)
        return result

    def _effect(self, context: ToolContext, *, network: bool, unsandboxed: bool) -> Effect:
        sandbox = best_sandbox(self._paths)
        if unsandboxed or sandbox is UNCONFINED:
            if context.origin.background or context.origin.guest:
                raise ToolError("Unattended work and guests get no shell outside a sandbox.")
            return Effect.CONTROL
        if network and not sandbox.has_proxy:
            raise ToolError(f"{sandbox.name} cannot open the network to chosen hosts. Use unsandboxed=true.")
        return Effect.SHELL_NETWORK if network else Effect.SHELL

    async def _attempt(self, context: ToolContext, command: str, judged: Action) -> ToolResult | None:
        """None, with nothing run, if the folders outgrew a snapshot since the command was judged."""
        sandbox: Sandbox = UNCONFINED if judged.effect is Effect.CONTROL else best_sandbox(self._paths)
        hosts = self._hosts if judged.effect is Effect.SHELL_NETWORK else None
        reach = Reach.of(context, self._paths)
        async with locked(reach.writable, self._paths):
            before = await to_the_end(asyncio.to_thread(self._prepare, reach))
            if judged.effect is Effect.SHELL and judged.undoable and not before.is_complete:
                return None
            # With a network, or with no walls, a command can read what anybody wrote.
            reads_outside = before.holds_outside or judged.effect is not Effect.SHELL
            outside = reads_outside or context.label.outside

            if before.holds_outside and not (context.label.outside or context.origin.background):
                context.emit(Notice(_WITHIN_REACH))

            session, guarded = context.session_id, sandbox is not UNCONFINED
            # An unconfined command can outlive Limpet, so there is no telling when it is over.
            seconds = self._limits.seconds
            running = before.unfinished(session, command, seconds, outside=outside) if guarded else []

            def settle() -> Aftermath:
                aftermath = self._tracker.after(before, session, command, outside=outside, guarded=guarded)
                for each in running:
                    each.remove(self._paths)
                return aftermath

            try:
                for each in running:
                    each.save(self._paths)
                if outside:
                    await to_the_end(asyncio.to_thread(self._tracker.hold, before))
                outcome = await run(sandbox, command, before.reach, self._limits, hosts, self._paths)
            finally:
                aftermath = await to_the_end(asyncio.to_thread(settle))
                if aftermath.blocked:
                    context.emit(Notice(blocked_note(aftermath.blocked)))
        text = _report(outcome, aftermath, is_complete=before.is_complete)
        return ToolResult(text, is_error=outcome.failed, label=file_label(context, outside=reads_outside))

    def _prepare(self, reach: Reach) -> Before:
        settle_around(reach.writable, self._database, self._paths)
        return self._tracker.before(reach)


def _report(outcome: Outcome, aftermath: Aftermath, *, is_complete: bool) -> str:
    """What Limpet has to say comes first, since a long result is cut at the end."""
    notes = list(outcome.notes)
    if aftermath.blocked:
        notes.append(blocked_note(aftermath.blocked))
    if aftermath.change:
        doubt = "" if is_complete else "; the folder is too large to undo it all"
        notes.append(f"Files changed (change {aftermath.change}{doubt}).")
    return "".join(f"[{note}]\n" for note in notes) + outcome.output
