"""One cycle of a crab's life: a nudge, one ordinary turn, and what follows from it."""

import asyncio
import time
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from limpet.colony.box import PLAN
from limpet.colony.feed import FeedEntry
from limpet.colony.keeping import Colony
from limpet.colony.roster import Crab, Location, State
from limpet.core.context import Budgets
from limpet.core.ledger import Charge
from limpet.core.links import links_in
from limpet.core.messages import Message, Note, Part
from limpet.core.model import ContextOverflowError, ModelError, RejectedError
from limpet.core.provenance import Provenance
from limpet.core.recovery import answer_open_calls
from limpet.core.sessions import new_session_id
from limpet.core.tokens import clip, message_tokens
from limpet.core.tool import Tool
from limpet.crab import planning
from limpet.crab.allowance import local_now
from limpet.crab.letters import Bundle, Reader
from limpet.crab.mind import Engine, lately, persona, recall, told
from limpet.crab.nudges import next_nudge
from limpet.crab.reflection import Ask, reflect
from limpet.crab.survey import Survey
from limpet.crab.tools import ALLOWED, SAID_IMPORTANCE, Kit
from limpet.crab.witness import EnoughError, Witness
from limpet.equipment import MAX_LISTED_TOKENS
from limpet.errors import BudgetError, LimpetError
from limpet.home import Home, Parts
from limpet.prompts import prompt
from limpet.runner import Runner
from limpet.staging import Extensions, first_profile

LISTENING_SECONDS = 15
SLEEP_SECONDS = 3 * 3600
"""After a pause this long, as after a restart, it wakes to its plan, files and memories."""
MOST_PAGE_TOKENS = 6000
MOST_SIDE_TOKENS = 1500
MOST_SEEN_LINKS = 5000
_WAKING_PLAN_TOKENS = 400
_WAKING_FILES = 12
_RECENT_ENTRIES = 80
_MATERIAL_OF_A_KIND = 3


class Opening(NamedTuple):
    title: str
    parts: list[Part]
    cue: str
    state: State
    location: Location


class Life:
    """Use it only while holding the crab's lock."""

    def __init__(self, home: Home, crab: Crab) -> None:
        self._home = home
        self._crab = crab
        colony = Colony(home.parts().keeper)
        self.survey = Survey(colony, crab)
        self._reader = Reader(colony.box(crab), home.scrub)
        self._tools: list[Tool] = []
        extensions = Extensions(self._tools, Engine(home, colony, crab), lambda: persona(self._crab))
        self._runner = Runner(home, extensions)
        self._chat = ""
        self._turns_left = 0
        self._worked_at = 0.0
        self.witness: Witness | None = None
        self.listens_until = 0.0
        """It has spoken, and waits for an answer."""

    @property
    def _has_slept(self) -> bool:
        return time.time() - self._worked_at > SLEEP_SECONDS

    async def aclose(self) -> None:
        await self._runner.aclose()

    async def cycle(self) -> None:
        """Raises only if no model answered, and then the mail is still waiting."""
        await self._home.choose_model()
        parts = self._home.parts()
        colony = Colony(parts.keeper)
        self._crab = colony.roster.find(self._crab.id)
        window = (await first_profile(parts.chat_models(None))).context_window
        room = Budgets.fitting(parts.settings, window, min(MAX_LISTED_TOKENS, window // 8)).history
        if self._has_slept or not self._turns_left:
            self._turns_left = 0
            colony.furnish(self._crab)
        if self.survey.is_due:
            await asyncio.to_thread(self.survey.look)
        try:
            await self._turn(parts, colony, room)
            await self._look_back(parts, colony, min(MOST_SIDE_TOKENS, window // 3))
        finally:
            is_listening = time.time() < self.listens_until
            colony.roster.update(self._crab, state="talking" if is_listening else "idle", activity=None)

    async def _turn(self, parts: Parts, colony: Colony, room: int) -> None:
        """`room` is how many tokens the chat's messages may take."""
        crab, letters, bundle = self._crab, colony.mail.waiting(self._crab), Bundle()
        if letters:
            bundle = await asyncio.to_thread(self._reader.bundle, letters, min(MOST_PAGE_TOKENS, room // 3))
        plan = colony.box(crab).text(PLAN)
        opening = _for_mail(bundle) if letters else self._own_idea(colony, plan)
        colony.roster.update(crab, state=opening.state, location=opening.location, reason="")
        message = await self._message(parts, colony, opening, plan, room)
        _let_follow(parts, crab, bundle.owner_text)
        colony.feed.add(crab, "nudge", opening.title)

        self._tools[:] = Kit(parts, colony, crab, self.survey).tools()
        origin = replace(colony.origin(crab), background=not bundle.holds("message"), tools=(ALLOWED,))
        self.witness = witness = Witness(parts, colony, crab, self._chat, letters[-1].id if letters else 0)
        turns_left, self._turns_left = self._turns_left - 1, 0  # After a failure, a new chat starts clean.
        try:
            await self._runner.run(self._chat, origin, message, witness, parent=crab.scope)
        except (RejectedError, ContextOverflowError):
            _set_aside_files(colony, crab, bundle)
            raise
        except (ModelError, BudgetError):
            if "respond" not in witness.done:
                raise
        except EnoughError:
            pass
        except LimpetError as error:
            if not witness.was_answered:
                raise
            # The turn went nowhere, and the core stopped it. Its advice is for a chat of the owner's.
            colony.feed.add(crab, "notice", str(error).partition(". ")[0])
        finally:
            thought = witness.take_thoughts(witness.importance(had_mail=bool(letters)))
        self._turns_left, self._worked_at = turns_left, time.time()
        self._conclude(colony, bundle, witness, thought)

    def _conclude(self, colony: Colony, bundle: Bundle, witness: Witness, thought: str) -> None:
        crab, has_spoken = self._crab, "respond" in witness.done
        with colony.database.transaction():
            if bundle.holds("message") and thought and not has_spoken:  # Some models use no tools.
                colony.remember(crab, "said", thought, SAID_IMPORTANCE)
                has_spoken = True
            for letter, read_to in bundle.progress:
                colony.mail.settle(letter, read_to)
            for problem in bundle.problems:
                colony.feed.add(crab, "notice", problem)
            colony.roster.update(crab, cycles=crab.cycles + 1, failures=0, activity=None)
        self.listens_until = time.time() + LISTENING_SECONDS * has_spoken

    def _own_idea(self, colony: Colony, plan: str) -> Opening:
        crab, feed = self._crab, colony.feed
        material = ""
        if crab.focus:
            files = [f"The file {each.text}" for each in feed.of_kind(crab, "file", _MATERIAL_OF_A_KIND)]
            heard = map(told, feed.of_kind(crab, "heard", _MATERIAL_OF_A_KIND))
            material = "\n".join(filter(None, (*files, *heard, crab.interest)))
        nudge = next_nudge(crab, feed.page(crab, _RECENT_ENTRIES), planning.current_focus(plan), material)
        return Opening(nudge.title, [Note(nudge.text, "guidance")], nudge.cue, "thinking", nudge.location)

    async def _message(self, parts: Parts, colony: Colony, opening: Opening, plan: str, room: int) -> Message:
        """A chat lasts a few cycles, in which each request extends the last. The next starts with a recap."""
        crab, count = self._crab, parts.settings.crab.max_thoughts_in_context
        recent, notes = colony.feed.memories(crab, 2 * count), []
        if not self._turns_left:
            if last := parts.sessions.latest_child(crab.scope):  # It gets no further turn to repair it.
                answer_open_calls(parts.sessions.history(last.id), self._home.audit)
            self._chat, self._turns_left = f"{crab.scope}:{new_session_id()}", count
            _limit_seen_links(parts, crab)
            recent = recent[-count:]
            notes = self._bearings(plan, recent, room)
        known = parts.sessions.history(self._chat).view().memories | {each.memory or "" for each in recent}
        if memories := await recall(parts, crab, opening.cue, known):
            notes.append(memories)
        while notes and message_tokens([Message("user", (*notes, *opening.parts))]) > room * 3 // 4:
            notes.pop()
        return Message("user", (*notes, *opening.parts))

    def _bearings(self, plan: str, recent: list[FeedEntry], room: int) -> list[Note]:
        texts = []
        if self._has_slept:
            files = clip("\n".join(self.survey.latest(_WAKING_FILES)), room // 16) or "None yet."
            texts.append(
                prompt("crab/waking", plan=clip(plan, min(_WAKING_PLAN_TOKENS, room // 8)), files=files)
            )
        if recent:
            focus = planning.current_focus(plan) or "none"
            texts.append(prompt("crab/recap", focus=focus, thoughts=lately(recent, room // 5)))
        return [Note(text, "status") for text in texts]

    async def _look_back(self, parts: Parts, colony: Colony, tokens: int) -> None:
        crab = colony.roster.find(self._crab.id)

        def asking(purpose: str) -> Ask:
            models, charge = parts.side_models(parts.chat_models(None)), Charge(purpose, crab.scope, True)
            return lambda instructions, text: parts.caller.complete(
                models, instructions, text, charge, tokens
            )

        if crab.unreflected >= parts.settings.crab.reflection_threshold:
            colony.roster.update(crab, state="reflecting", location="window", unreflected=0)
            with suppress(ModelError, BudgetError):  # There will be more to reflect on.
                await reflect(colony, crab, asking("reflection"), tokens)
        if crab.cycles % planning.EVERY_CYCLES == 0:
            colony.roster.update(crab, state="planning", location="desk")
            await planning.plan(colony, crab, asking("planning"), tokens, local_now(parts.settings))


def _for_mail(bundle: Bundle) -> Opening:
    if bundle.holds("message"):
        return Opening("It hears you", bundle.parts, bundle.cue, "talking", "rug")
    letter, _ = bundle.progress[0]
    if letter.kind == "topic":
        return Opening("A topic to look into", bundle.parts, bundle.cue, "thinking", "bookshelf")
    return Opening(
        f"Reading {'on in ' * bool(letter.read_to)}{letter.text}",
        bundle.parts,
        bundle.cue,
        "new_file",
        "rug",
    )


def _set_aside_files(colony: Colony, crab: Crab, bundle: Bundle) -> None:
    """A file that the model keeps refusing must not hold up the messages behind it."""
    if crab.failures:
        for letter, _ in bundle.progress:
            if letter.kind == "file":
                colony.mail.settle(letter, None)
                colony.feed.add(crab, "notice", f"The model refused {letter.text}, which stays in the box.")


def _let_follow(parts: Parts, crab: Crab, owner_text: str) -> None:
    links = " ".join(f"https://{link}" for link in links_in(owner_text, bare=True))
    Provenance(parts.home.database, parts.sessions, crab.scope).note_links(links)


def _limit_seen_links(parts: Parts, crab: Crab) -> None:
    parts.home.database.execute(
        "DELETE FROM seen_links WHERE session = ?1 "
        "AND (SELECT count(*) FROM seen_links WHERE session = ?1) > ?2",
        (crab.scope, MOST_SEEN_LINKS),
    )
