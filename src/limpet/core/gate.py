"""Applies the policy to one turn's calls: gathers the situation, asks the owner, keeps the record."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from limpet.core.audit import Audit, State
from limpet.core.context import Scene
from limpet.core.effects import Action, Effect
from limpet.core.events import Approval, Approver, Notice
from limpet.core.grants import Grants
from limpet.core.messages import ToolCall, ToolOutput
from limpet.core.places import Places
from limpet.core.policy import ANY, Decision, Situation, decide
from limpet.core.provenance import Provenance, strings_in
from limpet.core.tool import ToolError
from limpet.settings.schema import Grant

_LONGEST_ANNOUNCEMENT = 300
_QUESTIONS = {
    Effect.READ_FILE: "Read {targets}?",
    Effect.WRITE_FILE: "Change {targets}?",
    Effect.SHELL: "Run this command in the sandbox?",
    Effect.SHELL_NETWORK: "Run this command in the sandbox, with access to package registries?",
    Effect.CONTROL: "Let {tool} do this outside the sandbox, with all your rights?",
    Effect.FETCH: "Fetch {targets}?",
    Effect.SEND: "Send this to {targets}?",
}


@dataclass(kw_only=True)
class Gate:
    scene: Scene
    find_places: Callable[[], Places]
    """Resolving folders is slow, and most turns call no tool."""
    provenance: Provenance
    audit: Audit
    grants: Grants
    configured_grants: frozenset[Grant]
    allow_hosts: tuple[str, ...]
    approver: Approver | None
    _task_grants: set[Grant] = field(default_factory=set)
    _unannounced: dict[str, Action] = field(default_factory=dict)

    @cached_property
    def places(self) -> Places:
        return self.find_places()

    async def permit(self, call: ToolCall, action: Action, *, dictated: bool = False) -> None:
        """Returns once the action is allowed and recorded as started; raises `ToolError` if it is not."""
        decision = decide(action, self._situation(call, action, dictated))
        if decision.verdict == "allow":
            self._record(call, action, decision.reason, "started")
            if decision.announce:
                self._unannounced[call.id] = action
        elif decision.verdict == "deny":
            self._record(call, action, decision.reason, "refused")
            raise ToolError(f"Denied: {decision.reason}.")
        elif self.approver is None:
            self._record(call, action, f"nobody was there to approve: {decision.reason}", "refused")
            raise ToolError(
                f"Refused: it needs the owner's approval ({decision.reason}) and nobody can be asked."
            )
        else:
            await self._ask(self.approver, call, action, decision)

    def announce(self, output: ToolOutput, *, outside: bool) -> None:
        """Tell the owner of a change that they were not asked about, now that it has been made."""
        action = self._unannounced.pop(output.call_id, None)
        if action is None or output.is_error:
            return
        changed = f"Changed {', '.join(action.targets) or 'the setup'}"
        # A notice speaks for Limpet, so it quotes nothing from outside.
        how = "" if outside else output.text.partition("\n")[0][:_LONGEST_ANNOUNCEMENT]
        self.scene.emit(Notice(f"{changed}: {how}" if how else f"{changed}."))

    async def _ask(self, approver: Approver, call: ToolCall, action: Action, decision: Decision) -> None:
        entry = self._record(call, action, decision.reason, "asked")
        # A literal "*" as a target must not turn into a grant for everything.
        lasting = None if ANY in action.targets else decision.always
        approval = Approval(
            id=entry,
            session_id=self.scene.account,
            tool=call.name,
            input=call.arguments | dict(action.shown),
            question=_QUESTIONS.get(action.effect, "Let {tool} do this?").format(
                tool=call.name, targets=", ".join(action.targets) or "an unnamed target"
            ),
            reason=decision.reason,
            always=_coverage(call.name, action, lasting),
        )
        self.scene.emit(approval)
        answer = await approver(approval)
        if answer not in ("once", "always"):
            self.audit.answer(entry, "you said no", "refused")
            raise ToolError("Declined by the owner, so it is not to be done another way either.")
        if answer == "always" and lasting:
            keep = self.grants.add if lasting == "standing" else self._task_grants.add
            for target in action.targets or (ANY,):
                keep(Grant(call.name, target))
        self.audit.answer(entry, "you approved it", "started")

    def _situation(self, call: ToolCall, action: Action, dictated: bool) -> Situation:
        # Reading the whole chat is slow, and only these two rules look at it.
        travels = action.effect in (Effect.FETCH, Effect.SEND)
        return Situation(
            tool=call.name,
            content="\n".join(strings_in([call.arguments, action.shown])),
            label=self.scene.history.view().label,
            guest=self.scene.origin.guest,
            dictated=dictated,
            places=self.places,
            grants=self._standing_grants(),
            task_grants=frozenset(self._task_grants),
            owner_text=self.provenance.owner_text() if travels and not self.scene.origin.guest else "",
            seen_links=self.provenance.seen_links() if travels else frozenset(),
            allow_hosts=self.allow_hosts,
        )

    def _standing_grants(self) -> frozenset[Grant]:
        grants = self.configured_grants | {Grant(each.tool, each.target) for each in self.grants.stored()}
        ceiling = self.scene.origin.ceiling
        return grants & set(ceiling.grants) if ceiling else grants

    def _record(self, call: ToolCall, action: Action, reason: str, state: State) -> int:
        scene = self.scene
        return self.audit.record(
            scene.history.session_id, call.id, scene.origin, call.name, action, reason, state
        )


def _coverage(tool: str, action: Action, lasting: str | None) -> str | None:
    if not lasting:
        return None
    covered = f"{tool} on {', '.join(action.targets)}" if action.targets else f"every use of {tool}"
    return f"{covered}, until this task ends" if lasting == "task" else covered
