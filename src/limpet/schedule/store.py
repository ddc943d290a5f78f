"""The list of jobs."""

import math
import secrets
import time
from collections.abc import Callable, Sequence

from msgspec import Struct

from limpet.core.messages import PLAIN, Label
from limpet.database import Database
from limpet.errors import LimpetError, UsageError
from limpet.rows import from_row, to_json
from limpet.schedule.runs import Runs
from limpet.schedule.timing import DAY, ClockWatch, Every, Once, Timing
from limpet.schedule.watchers import Watcher
from limpet.schedule.work import Work
from limpet.settings.schema import BudgetSettings
from limpet.system.doorbell import Doorbell

MAX_JOBS = 100_000
MAX_CHARACTERS = 20_000
SAME_REQUEST_SECONDS = 20


class Job(Struct, frozen=True):
    id: str
    work: Work
    timing: Timing
    chat: str | None
    """The chat that asked, which hears what comes of it."""
    label: Label
    due: float | None
    paused: str | None
    """Why, if it is."""


class Schedule:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.doorbell = Doorbell(database, "jobs")
        self.runs = Runs(database)
        self._clock = ClockWatch()
        self._followed_zone: str | None = None

    def add(
        self,
        work: Work,
        timing: Timing,
        *,
        chat: str | None = None,
        label: Label = PLAIN,
        job_id: str | None = None,
    ) -> Job:
        """Asking again for the same thing at the same time gives the job that is there."""
        if not 0 < len(str(work).strip()) <= MAX_CHARACTERS:
            raise UsageError(f"Say what the job is for, in at most {MAX_CHARACTERS:,} characters.")
        now = time.time()
        # A watcher looks at once, to have something to compare with.
        due = now if isinstance(work, Watcher) else timing.after(now) or now
        with self._database.transaction(durable=True):
            for twin in self._select("WHERE work = ? AND chat IS ? AND paused IS NULL", to_json(work), chat):
                if _is_same(twin.timing, timing, now):
                    return twin
            if self.count() >= MAX_JOBS:
                raise LimpetError(f"There are {MAX_JOBS:,} jobs already. Remove some first.")
            job = Job(job_id or self._new_id(), work, timing, chat, label, due, None)
            self._database.execute(
                "INSERT INTO jobs (id, created, work, timing, chat, label, due) VALUES (?,?,?,?,?,?,?)",
                (job.id, now, to_json(work), to_json(timing), chat, to_json(label), due),
            )
            self.doorbell.ring()
        return job

    def get(self, job_id: str) -> Job | None:
        return next(iter(self._select("WHERE id = ?", job_id)), None)

    def twin(self, work: Work, chat: str) -> Job | None:
        return next(iter(self._select("WHERE work = ? AND chat = ?", to_json(work), chat)), None)

    def find(self, prefix: str) -> Job:
        matches = self._select("WHERE substr(id, 1, ?) = ? LIMIT 2", len(prefix), prefix) if prefix else []
        if prefix and not matches and (over := self.runs.job_starting(prefix)):
            raise LimpetError(f"That job is over. `limpet jobs history {over}` shows what came of it.")
        if len(matches) != 1:
            problem = "More than one job's id starts" if matches else "No job's id starts"
            raise LimpetError(f"{problem} with {prefix!r}. `limpet jobs list` shows them.")
        return matches[0]

    def listed(self, limit: int = MAX_JOBS, offset: int = 0) -> list[Job]:
        """Those that are paused or on their last run, then the soonest."""
        return self._select("ORDER BY due LIMIT ? OFFSET ?", limit, offset)

    def count(self) -> int:
        count: int = self._database.value("SELECT count(*) FROM jobs")
        return count

    def due(self, now: float, limit: int, kinds: Sequence[str] = ()) -> list[Job]:
        """Of these kinds, or of any."""
        wanted = "(? = '' OR instr(?, json_extract(work, '$.type')))"
        names = " ".join(kinds)
        return self._select(f"WHERE due <= ? AND {wanted} ORDER BY due LIMIT ?", now, names, names, limit)

    def next_due(self) -> float | None:
        soonest: float | None = self._database.value("SELECT min(due) FROM jobs")
        return soonest

    def put_off(self, job: Job, until: float | None, capped: BudgetSettings | None = None) -> None:
        """If caps are the cause, a change to them ends the wait."""
        self._change(job, "due = iif(paused IS NULL, ?, NULL), capped = ?", until, capped and to_json(capped))

    def wake_capped(self, caps: Callable[[], BudgetSettings]) -> None:
        """Make due whatever was stopped by other caps than those that hold now."""
        if stopped_by := self._database.rows("SELECT DISTINCT capped FROM jobs WHERE capped IS NOT NULL"):
            for outdated in {row[0] for row in stopped_by} - {to_json(caps())}:
                self._database.execute(
                    "UPDATE jobs SET due = min(due, ?), capped = NULL WHERE capped = ?",
                    (time.time(), outdated),
                )

    def follow_clock(self) -> None:
        """If the clock has been put back, recurring jobs must not wait until it has caught up."""
        now = time.time()
        if not self._clock.went_back(now):
            return
        # A clock that reads earlier than a job was made is more likely wrong now than it was then.
        recurring = "WHERE json_extract(timing, '$.type') != 'once' AND capped IS NULL AND created < ?"
        for job in self._select(f"{recurring} AND due > ?", now, now):
            if isinstance(job.timing, Every) and job.timing.seconds % DAY:
                latest = instead = job.timing.after(now + job.timing.seconds)
            else:  # A time of day that comes round again within a day has had its run.
                latest, instead = job.timing.after(now + DAY) or math.inf, job.timing.after(now) or now
            if (job.due or 0) > latest:
                self.put_off(job, instead)

    def follow_zone(self, zone: str) -> None:
        """The owner's. A run that is overdue, or waits for a cap, stays due when it was."""
        if zone == self._followed_zone:
            return
        behind = "WHERE json_extract(timing, '$.follows_owner') AND json_extract(timing, '$.zone') != ?"
        changes, now = "timing = ?, due = iif(due > ? AND capped IS NULL, ?, due)", time.time()
        if self._select(f"{behind} LIMIT 1", zone):
            with self._database.transaction():
                for job in self._select(behind, zone):
                    if not isinstance(job.timing, Once):
                        timing = job.timing.in_zone(zone)
                        self._change(job, changes, to_json(timing), now, timing.after(now))
                self.doorbell.ring()
        self._followed_zone = zone

    def pause(self, job: Job, why: str = "You paused it.") -> None:
        self._change(job, "due = NULL, paused = ?", why)
        self.doorbell.ring()

    def resume(self, job: Job) -> None:
        now = time.time()
        if job.paused:
            self._change(job, "due = ?, paused = NULL", job.timing.after(now) or now)
            self.doorbell.ring()

    def claim(self, job: Job) -> None:
        """The run that begins now is its last, so it is no longer due or paused."""
        self._change(job, "due = NULL, paused = NULL")

    def set_work(self, job: Job, work: Work) -> None:
        self._change(job, "work = ?", to_json(work))

    def seen(self, job: Job) -> str | None:
        seen: str | None = self._database.value("SELECT seen FROM jobs WHERE id = ?", (job.id,))
        return seen

    def note_seen(self, job: Job, seen: str) -> None:
        self._change(job, "seen = ?, failures = 0", seen)

    def note_failure(self, job: Job) -> int:
        """How many checks in a row have now failed."""
        sql = "UPDATE jobs SET failures = failures + 1 WHERE id = ? RETURNING failures"
        return self._database.value(sql, (job.id,)) or 0

    def cancel(self, job: Job) -> bool:
        """Stop the run that is going on, if there is one."""
        with self._database.transaction():
            if run := self.runs.open_of(job.id):
                self.runs.end(run, "cancelled", "")
                self.retire_if_over(job)
                self.runs.doorbell.ring()
        return run is not None

    def remove(self, job: Job) -> None:
        with self._database.transaction(durable=True):
            self.cancel(job)
            self._database.execute("DELETE FROM jobs WHERE id = ?", (job.id,))
            self.doorbell.ring()

    def retire_if_over(self, job: Job) -> None:
        self._database.execute("DELETE FROM jobs WHERE id = ? AND due IS NULL AND paused IS NULL", (job.id,))

    def _new_id(self) -> str:
        job_id = secrets.token_hex(4)
        return self._new_id() if self.get(job_id) else job_id

    def _change(self, job: Job, changes: str, *values: object) -> None:
        self._database.execute(f"UPDATE jobs SET {changes} WHERE id = ?", (*values, job.id))

    def _select(self, clause: str, *parameters: object) -> list[Job]:
        columns = ", ".join(Job.__struct_fields__)
        rows = self._database.rows(f"SELECT {columns} FROM jobs {clause}", parameters)
        return [from_row(row, Job, "work", "timing", "label") for row in rows]


def _is_same(one: Timing, other: Timing, now: float) -> bool:
    first, second = one.after(now), other.after(now)
    if first is None or second is None or str(one) != str(other):
        return False
    return abs(first - second) < SAME_REQUEST_SECONDS
