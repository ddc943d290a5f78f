"""Each time that a job ran, and the tasks that are still going on."""

import secrets
import time
from typing import Literal

from msgspec import Struct

from limpet.core.events import Answer, Approval
from limpet.database import Database
from limpet.notifications import Outbox
from limpet.rows import from_row, to_json
from limpet.system.doorbell import Doorbell

LATE_SECONDS = 60
KEPT_SECONDS = 30 * 86400
TITLE_CHARACTERS = 80

State = Literal["running", "asking", "done", "failed", "cancelled"]
_OPEN = "state IN ('running', 'asking')"


class Run(Struct, frozen=True):
    id: str
    """For a task, also the id of its chat and of its workflow."""
    job: str
    title: str
    due: float
    started: float
    state: State
    text: str
    """What it is doing, or what came of it."""
    approval: Approval | None = None
    answer: Answer | None = None

    @property
    def is_late(self) -> bool:
        return self.started - self.due > LATE_SECONDS

    @property
    def question_key(self) -> str:
        """What its open question is known by in the outbox."""
        return f"{self.id}:{self.approval and self.approval.id}"


def title_of(work: object) -> str:
    words = " ".join(str(work).split())
    return words if len(words) <= TITLE_CHARACTERS else f"{words[: TITLE_CHARACTERS - 1]}…"


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._scheduler = Doorbell(database, "jobs")
        self.doorbell = Doorbell(database, "tasks")

    def record(self, job_id: str, work: object, due: float, state: State, text: str = "") -> Run:
        run = Run(f"job-{secrets.token_hex(6)}", job_id, title_of(work), due, time.time(), state, text)
        self._database.execute(
            "INSERT INTO runs (id, job, title, due, started, state, text) VALUES (?,?,?,?,?,?,?)",
            (run.id, job_id, run.title, due, run.started, state, text),
        )
        if state == "running":
            self._announce()
        return run

    def get(self, run_id: str) -> Run | None:
        return next(iter(self._select("id = ?", run_id)), None)

    def open_of(self, job_id: str) -> Run | None:
        return next((each for each in self.open() if each.job == job_id), None)

    def open(self) -> list[Run]:
        return self._select(f"{_OPEN} ORDER BY +started")

    def running(self) -> list[Run]:
        return [each for each in self.open() if each.state == "running"]

    def history(self, job_id: str | None, limit: int, offset: int = 0) -> list[Run]:
        """Newest first, of one job or of all."""
        condition = "job = ?" if job_id else "? IS NULL"
        return self._select(f"{condition} ORDER BY started DESC LIMIT ? OFFSET ?", job_id, limit, offset)

    def job_starting(self, prefix: str) -> str | None:
        """The id of a job that has run, which may have left the list since."""
        sql = "SELECT job FROM runs WHERE substr(job, 1, ?) = ? LIMIT 1"
        job_id: str | None = self._database.value(sql, (len(prefix), prefix))
        return job_id

    def costs(self, by: Literal["id", "job"]) -> dict[str, float]:
        """In dollars, over the runs that are kept."""
        sql = f"SELECT runs.{by}, total(cost) FROM ledger JOIN runs ON runs.id = session GROUP BY 1"
        return {row[0]: row[1] for row in self._database.rows(sql)}

    def show_progress(self, run: Run, text: str) -> None:
        self._move(run, "state = 'running'", "text = ?", text)

    def ask(self, run: Run, approval: Approval) -> bool:
        changes = "state = 'asking', text = ?, approval = ?, answer = NULL"
        return self._move(run, "state = 'running'", changes, approval.question, to_json(approval))

    def answer(self, approval_id: int, answer: Answer) -> bool:
        """Let a parked task go on. Returns False if none waits on that question."""
        with self._database.transaction(durable=True):
            if not (run := self.asking(approval_id)):
                return False
            Outbox(self._database).withdraw(run.question_key)
            self._announce()
            return self._move(run, _OPEN, "state = 'running', text = '', answer = ?", answer)

    def asking(self, approval_id: int) -> Run | None:
        """The task that is parked on this question."""
        parked = (each for each in self.open() if each.state == "asking")
        return next((each for each in parked if each.approval and each.approval.id == approval_id), None)

    def use_up_answer(self, run: Run) -> None:
        self._move(run, _OPEN, "approval = NULL, answer = NULL")

    def reopen(self, run: Run) -> None:
        self._move(run, "state = 'failed'", "state = 'running', text = ''")
        self._announce()

    def end(self, run: Run, state: State, text: str) -> bool:
        """Returns False if it had ended already."""
        Outbox(self._database).withdraw(run.question_key)
        return self._move(run, _OPEN, "state = ?, text = ?, approval = NULL, answer = NULL", state, text)

    def prune(self) -> None:
        old = f"FROM runs WHERE started < {time.time() - KEPT_SECONDS} AND NOT {_OPEN}"
        with self._database.transaction():
            self._database.execute(f"DELETE FROM sessions WHERE id IN (SELECT id {old})")
            self._database.execute(f"DELETE {old}")

    def _announce(self) -> None:
        self.doorbell.ring()
        self._scheduler.ring()

    def _move(self, run: Run, condition: str, changes: str, *values: object) -> bool:
        sql = f"UPDATE runs SET {changes} WHERE id = ? AND {condition}"
        moved = bool(self._database.execute(sql, (*values, run.id)).rowcount)
        self._scheduler.ring()  # Which tells the app.
        return moved

    def _select(self, condition: str, *parameters: object) -> list[Run]:
        rows = self._database.rows(f"SELECT * FROM runs WHERE {condition}", parameters)
        return [from_row(row, Run, "approval") for row in rows]
