"""Follows one cycle's events: shows what the crab is doing, and puts its thoughts into its stream."""

import re

from msgspec.structs import replace

from limpet.colony.keeping import Colony
from limpet.colony.roster import Activity, Crab, Location
from limpet.core.events import Event, ToolCalled, ToolFinished
from limpet.core.provenance import strings_in
from limpet.crab.mind import rated
from limpet.errors import LimpetError
from limpet.home import Parts

MOST_CALLS = 12
"""In one cycle, so that the allowance is looked at often."""
ASIDE_IMPORTANCE = 2
_SHOWN_CHARACTERS = 300
_DOINGS: dict[str, tuple[Activity, Location]] = {
    "run_shell": ("shell", "desk"),
    "install_packages": ("python", "desk"),
    "web_search": ("searching", "window"),
    "fetch_url": ("reading", "window"),
    "write_file": ("writing", "desk"),
    "edit_file": ("writing", "desk"),
    "read_file": ("reading", "bookshelf"),
    "list_dir": ("reading", "bookshelf"),
    "search_files": ("searching", "bookshelf"),
    "recall": ("searching", "bookshelf"),
}
_SUBJECTS = ("url", "query", "command", "path", "names")


class EnoughError(LimpetError):
    """Ends a cycle between two tool calls."""


class Witness:
    def __init__(self, parts: Parts, colony: Colony, crab: Crab, chat: str, last_letter: int) -> None:
        self._parts = parts
        self._colony = colony
        self._crab = crab
        self._chat = chat
        self._last_letter = last_letter
        self._read_to = max((each.id for each in parts.sessions.history(chat).read(last=1)), default=0)
        self._began_after = self._read_to
        self.done: list[str] = []
        """The tools that it used with success."""
        self.calls = 0
        self.is_in_a_tool = False

    def __call__(self, event: Event) -> None:
        if isinstance(event, ToolCalled):
            self.take_thoughts(ASIDE_IMPORTANCE)
            self._show(event)
            self.is_in_a_tool = True
        elif isinstance(event, ToolFinished):
            self.calls += 1
            self.is_in_a_tool = False
            if event.is_error:
                cause = event.result.partition(f" {event.tool} takes ")[0]  # The rest is for the model.
                self._colony.feed.add(self._crab, "notice", f"That did not work. {cause}"[:_SHOWN_CHARACTERS])
            else:
                self.done.append(event.tool)
            if self.calls >= MOST_CALLS or self._owner_has_spoken():
                raise EnoughError

    @property
    def was_answered(self) -> bool:
        said = self._parts.sessions.history(self._chat).read(first=self._began_after + 1)
        return any(each.message.role == "assistant" for each in said)

    def importance(self, *, had_mail: bool) -> int:
        """For a thought that the model did not rate: by what the cycle achieved."""
        wrote = not {"write_file", "edit_file"}.isdisjoint(self.done)
        return 3 + bool(self.done) + ("fetch_url" in self.done) + 2 * wrote + 3 * had_mail

    def take_thoughts(self, importance: int) -> str:
        """The core has stored each as a memory already. Returns the last."""
        store, text = self._parts.memory, ""
        said = self._parts.sessions.history(self._chat).read(first=self._read_to + 1)
        thoughts = store.list(thread=self._chat, limit=len(said))
        with self._colony.database.transaction():
            if not self._crab.exposed and any(each.message.label.outside for each in said):
                self._colony.roster.update(self._crab, exposed=True)
            for stored in said:
                self._read_to = stored.id
                for memory in [each for each in thoughts if each.message_id == stored.id]:
                    text, rating = rated(memory.text)
                    if text:
                        store.replace(thought := replace(memory, text=text, importance=rating or importance))
                        self._colony.enter(self._crab, "thought", thought)
                    else:
                        store.remove([memory.id])
        return text

    def _show(self, call: ToolCalled) -> None:
        roster, crab = self._colony.roster, self._crab
        if call.tool == "respond":
            roster.update(crab, state="talking", activity=None)
        elif call.tool in _DOINGS:
            subject = " ".join(strings_in([call.input.get(name) for name in _SUBJECTS]))
            activity, location = _DOINGS[call.tool]
            if activity == "shell" and re.search(r"\bpython", subject):
                activity = "python"
            roster.update(crab, state="thinking", activity=activity, location=location)
            self._colony.feed.add(
                crab, "tool", self._parts.home.scrub(subject)[:_SHOWN_CHARACTERS], call.tool
            )

    def _owner_has_spoken(self) -> bool:
        waiting = self._colony.mail.waiting(self._crab)
        return any(each.kind == "message" and each.id > self._last_letter for each in waiting)
