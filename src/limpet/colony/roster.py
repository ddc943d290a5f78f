"""The list of crabs."""

import hashlib
import re
import time
import unicodedata
from typing import Literal

import msgspec
from msgspec import Struct

from limpet.colony.genome import Traits
from limpet.database import Database
from limpet.errors import LimpetError, UsageError
from limpet.system.doorbell import Doorbell

MAX_CRABS = 100
MAX_NAME_CHARACTERS = 200
MAX_INTEREST_CHARACTERS = 1000
SCOPE_PREFIX = "crab:"
_LONGEST_STEM = 40
_BOOKKEEPING = ("unreflected", "exposed", "failures", "writing_since", "writing_until")

State = Literal["idle", "thinking", "reflecting", "planning", "talking", "new_file", "asleep"]
Activity = Literal["shell", "python", "searching", "writing", "reading"]
Location = Literal["desk", "bookshelf", "window", "bed", "rug"]


class Crab(Struct, frozen=True, kw_only=True):
    id: str
    name: str
    genome: str
    traits: Traits
    born: float
    interest: str
    paused: bool
    focus: bool
    state: State
    activity: Activity | None
    location: Location
    reason: str
    """Why it sleeps."""
    cycles: int
    unreflected: int
    """The summed importance of its memories since it last reflected."""
    exposed: bool
    """Outside text or a file has reached it. Its memory and plan carry that on, so it lasts for life."""
    rests_until: float
    failures: int
    """Cycles in a row that no model answered."""
    writing_since: int
    writing_until: int
    """In nanoseconds: when a tool was changing the box, if its changes are not yet accounted for."""

    @property
    def scope(self) -> str:
        """Names its memory, and also the chat on whose bill its work goes."""
        return SCOPE_PREFIX + self.id

    @property
    def subjects(self) -> str:
        return self.interest or "; ".join(self.traits.domains)

    @property
    def shown(self) -> dict[str, object]:
        """As the protocol gives it."""
        return {name: getattr(self, name) for name in self.__struct_fields__ if name not in _BOOKKEEPING}


def crab_id(name: str) -> str:
    """The lower-case name, safe as a folder's. Where more than spaces had to go, a hash tells names apart."""
    plain = "_".join(unicodedata.normalize("NFC", name).lower().split())
    stem = re.sub(r"[^\w-]+", "", plain).lstrip("-")
    digest = hashlib.sha256(plain.encode(errors="replace")).hexdigest()[:6]
    return plain if stem == plain and len(stem) <= _LONGEST_STEM else f"{stem[:30] or 'crab'}-{digest}"


class Roster:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.orders = Doorbell(database, "crab-orders")
        """Rung when a crab may have something to do."""
        self.news = Doorbell(database, "crab-news")
        """Rung when there is something to show."""

    def all(self) -> list[Crab]:
        return self._select("ORDER BY born, id")

    def get(self, name: str) -> Crab | None:
        return next(iter(self._select("WHERE id = ?", crab_id(name))), None)

    def find(self, name: str) -> Crab:
        if crab := self.get(name):
            return crab
        raise LimpetError(f"There is no crab named {name!r}. `limpet crab list` shows them.")

    def require_free(self, name: str) -> None:
        if not 0 < len(one_line_of(name)) <= MAX_NAME_CHARACTERS:
            raise UsageError(f"A crab's name takes 1 to {MAX_NAME_CHARACTERS} characters. Choose another.")
        if known := self.get(one_line_of(name)):
            raise LimpetError(f"There is already a crab named {known.name}. Choose another name.")
        if self._database.value("SELECT count(*) FROM crabs") >= MAX_CRABS:
            raise LimpetError(f"There are {MAX_CRABS} crabs already. Let one go with `limpet crab release`.")

    def add(self, name: str, genome: str, traits: Traits, interest: str, born: float | None = None) -> Crab:
        with self._database.transaction():
            self.require_free(name)
            name = one_line_of(name)
            self._database.execute(
                "INSERT INTO crabs (id, name, genome, traits, born, interest) VALUES (?,?,?,?,?,?)",
                (
                    crab_id(name),
                    name,
                    genome,
                    msgspec.json.encode(traits).decode(),
                    born or time.time(),
                    checked_interest(interest),
                ),
            )
        self.orders.ring()
        self.news.ring()
        return self.find(name)

    def update(self, crab: Crab, **changes: object) -> None:
        columns = ", ".join(f"{column} = ?" for column in changes)
        self._database.execute(f"UPDATE crabs SET {columns} WHERE id = ?", (*changes.values(), crab.id))
        self.news.ring()

    def retry_failed(self) -> None:
        self._database.execute("UPDATE crabs SET rests_until = 0 WHERE failures")

    def end_rests_after(self, moment: float) -> None:
        self._database.execute("UPDATE crabs SET rests_until = 0 WHERE rests_until > ?", (moment,))

    def add_importance(self, crab: Crab, importance: int) -> None:
        self._database.execute(
            "UPDATE crabs SET unreflected = unreflected + ? WHERE id = ?", (importance, crab.id)
        )

    def _select(self, clause: str, *parameters: object) -> list[Crab]:
        return [
            msgspec.convert(dict(row) | {"traits": msgspec.json.decode(row["traits"])}, Crab, strict=False)
            for row in self._database.rows(f"SELECT * FROM crabs {clause}", parameters)
        ]


def checked_interest(interest: str) -> str:
    if len(interest) > MAX_INTEREST_CHARACTERS:
        raise UsageError(
            f"An interest takes {MAX_INTEREST_CHARACTERS:,} characters at most. Drop the rest as a file."
        )
    return one_line_of(interest)


def one_line_of(text: str) -> str:
    """Without control characters, and without what is not valid text."""
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]", " ", text).split())
