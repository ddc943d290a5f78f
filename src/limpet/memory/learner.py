"""When learning happens. Its progress is in the database, so any process can take up what another left."""

import logging
import re
import time
from collections.abc import AsyncGenerator, Iterable
from contextlib import aclosing
from dataclasses import dataclass

from limpet.core.caller import Caller
from limpet.core.ledger import Charge
from limpet.core.model import ContextOverflowError, Delta, Model, ModelError, Profile, Request
from limpet.core.tokens import text_tokens
from limpet.errors import BudgetError
from limpet.memory.claims import content, is_question
from limpet.memory.keeper import Keeper
from limpet.memory.learning.answers import grounded, read_answer
from limpet.memory.learning.patterns import found_in
from limpet.memory.learning.prose import prose
from limpet.memory.quoting import excerpt
from limpet.memory.records import OWNER_SPEAKER, Memory
from limpet.memory.table import AMONG, from_row, listed
from limpet.prompts import prompt

TURNS_PER_CALL = 10
PAUSE_SECONDS = 6 * 3600
MOST_BATCH_TOKENS = 3000
MOST_ANSWER_TOKENS = 4000
_MOST_TURNS = 100
_MOST_KNOWN = 12
_KNOWN_TOKENS = 40
_FIRST_PERSON = re.compile(r"\b(?:I|my|we|our)\b", re.IGNORECASE)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _OneAttempt:
    """A model whose failures are not retried: nobody waits for this answer, and the next batch asks again."""

    model: Model

    @property
    def name(self) -> str:
        return self.model.name

    async def profile(self) -> Profile:
        return await self.model.profile()

    async def stream(self, request: Request) -> AsyncGenerator[Delta, None]:
        try:
            async with aclosing(self.model.stream(request)) as deltas:
                async for delta in deltas:
                    yield delta
        except ModelError as error:
            raise _PassingError(str(error)) if error.retryable else error from None


class _PassingError(ModelError):
    pass


@dataclass(frozen=True)
class Learner:
    keeper: Keeper
    caller: Caller

    def catch_up(self) -> None:
        """Run the patterns over the owner's new turns, and queue those for the model."""
        database = self.keeper.database
        if not self._unread():
            return
        with self.keeper.changing():
            for turn in self._unread():
                counts = self.keeper.settings.context.auto_extract
                database.execute(
                    "UPDATE learning SET read_to = ?, turns_since_call = turns_since_call + ?",
                    (turn.message_id, counts),
                )
                for candidate in found_in(turn.text) if counts else ():
                    self.keeper.facts.learn(candidate, turn)
                if counts and _telling(turn.text):
                    database.execute("INSERT OR IGNORE INTO lessons (turn) VALUES (?)", (turn.id,))

    async def study(self, model: Model) -> None:
        """The model pass, if one is due. Only a readable answer takes turns off the queue."""
        if not (self.keeper.settings.context.auto_extract and self._claim_call(model.name)):
            return
        try:
            window = (await model.profile()).context_window
            lessons = self._batch(min(MOST_BATCH_TOKENS, window // 3))
            known = await self._known(lessons, window // 10)
            answer = await self.caller.complete(
                [_OneAttempt(model)],
                prompt("learn"),
                question(lessons.values(), known),
                Charge("learning", background=True),
                min(MOST_ANSWER_TOKENS, window // 3),
            )
        except (_PassingError, ContextOverflowError, BudgetError) as error:
            log.info("Learning will be tried again: %s", error)
        except ModelError as error:
            if not error.retryable:
                self._pause(model.name, error)
        else:
            self._take(answer, list(lessons), known)

    def take_notice(self) -> str | None:
        """What the owner should be told, once."""
        database = self.keeper.database
        notice: str | None = database.value("SELECT notice FROM learning")
        is_ours = (
            notice and database.execute("UPDATE learning SET notice = NULL WHERE notice NOT NULL").rowcount
        )
        return notice if is_ours else None

    def _unread(self) -> list[Memory]:
        rows = self.keeper.database.rows(
            "SELECT * FROM memories INDEXED BY memories_by_message "
            "WHERE message_id > (SELECT read_to FROM learning) "
            "AND kind = 'turn' AND speaker = ? AND NOT outside ORDER BY message_id",
            (OWNER_SPEAKER,),
        )
        return list(map(from_row, rows))

    def _claim_call(self, model: str) -> bool:
        """The turns are spent before the call is made, so a failure or a second process adds no call."""
        claimed = self.keeper.database.execute(
            "UPDATE learning SET turns_since_call = 0 WHERE turns_since_call >= ? "
            "AND EXISTS (SELECT 1 FROM lessons) AND (refused_by IS NOT ? OR refused_at < ?)",
            (TURNS_PER_CALL, model, time.time() - PAUSE_SECONDS),
        )
        return bool(claimed.rowcount)

    def _batch(self, tokens: int) -> dict[str, str]:
        """What to show of each turn, by its id. All are of one scope; those that failed go last."""
        rows = self.keeper.database.rows(
            # CROSS keeps the few lessons as the outer loop; left to choose, SQLite scans every memory.
            "SELECT memories.* FROM lessons CROSS JOIN memories ON id = turn "
            "ORDER BY attempts, number LIMIT ?",
            (_MOST_TURNS,),
        )
        turns, chosen, room = list(map(from_row, rows)), {}, tokens
        for turn in turns:
            shown = _shown(turn.text, tokens // 2)
            if turn.scope == turns[0].scope and text_tokens(shown) < room:
                chosen[turn.id] = shown
                room -= text_tokens(shown) + 1
        return {
            turn.id: chosen[turn.id]
            for turn in sorted(turns, key=lambda each: each.time)
            if turn.id in chosen
        }

    async def _known(self, lessons: dict[str, str], tokens: int) -> list[Memory]:
        """The stored facts that these turns might make untrue."""
        known: dict[str, Memory] = {}
        for turn in self._turns(list(lessons)):
            hits = await self.keeper.store.search(
                lessons[turn.id], scopes=(turn.scope,), limit=3, kinds=("note", "fact"), outside=False
            )
            for memory in (hit.memory for hit in hits):
                if memory.time < turn.time and not memory.superseded_at and prose(memory.text):
                    known[memory.id] = memory
        return list(known.values())[: min(_MOST_KNOWN, tokens // _KNOWN_TOKENS)]

    def _take(self, text: str, turn_ids: list[str], known: list[Memory]) -> None:
        answer, database = read_answer(text, known), self.keeper.database
        with self.keeper.changing():
            turns = self._turns(turn_ids)  # As they are now: something may have been forgotten meanwhile.
            accepted = filter(None, (grounded(candidate, turns) for candidate in answer.candidates))
            for candidate, turn in sorted(accepted, key=lambda pair: pair[1].time):
                self.keeper.facts.learn(candidate, turn)
                # Or a batch whose answer is always cut short would never get any shorter.
                database.execute("DELETE FROM lessons WHERE turn = ? AND attempts", (turn.id,))
            outcome = (
                "DELETE FROM lessons" if answer.is_whole else "UPDATE lessons SET attempts = attempts + 1"
            )
            database.execute(f"{outcome} WHERE turn {AMONG}", (listed(turn_ids),))
            database.execute("UPDATE learning SET refused_by = NULL, notice = NULL")

    def _pause(self, model: str, error: ModelError) -> None:
        self.keeper.database.execute(
            "UPDATE learning SET notice = iif(refused_by IS ?1, notice, ?2), "
            "refused_by = ?1, refused_at = ?3",
            (
                model,
                f"Learning with {model} is paused; your messages are kept for later. {error}",
                time.time(),
            ),
        )

    def _turns(self, ids: list[str]) -> list[Memory]:
        return list(filter(None, map(self.keeper.store.get, ids)))


def _telling(text: str) -> list[str]:
    """The sentences that could hold a fact."""
    return [
        each
        for each in prose(text)
        if content(each) and (not is_question(each) or _FIRST_PERSON.search(each))
    ]


def _shown(text: str, tokens: int) -> str:
    """Of a long message, what the owner says of themselves is kept first."""
    told, kept = _telling(text), set()
    for sentence in sorted(told, key=lambda each: not _FIRST_PERSON.search(each)):
        if text_tokens(sentence) < tokens:
            tokens -= text_tokens(sentence) + 1
            kept.add(sentence)
    return " ".join(dict.fromkeys(each for each in told if each in kept))


def question(lessons: Iterable[str], known: list[Memory]) -> str:
    """What goes to the model with the `learn` prompt."""
    facts = [
        f"{n}. {excerpt(' '.join(prose(each.text)), '', _KNOWN_TOKENS)}" for n, each in enumerate(known, 1)
    ]
    messages = [f"- {shown}" for shown in dict.fromkeys(lessons)]
    return "\n".join([*(["Known facts:", *facts] if facts else []), "Messages:", *messages])
