"""A crab's reports. Their passages are in the owner's memory as outside text, found only on request."""

import re
from pathlib import PurePosixPath

from msgspec import Struct

from limpet.colony.box import is_bookkeeping
from limpet.colony.roster import Crab, one_line_of
from limpet.core.messages import OUTSIDE, PRIVATE
from limpet.database import Database
from limpet.memory.records import Memory
from limpet.memory.store import MemoryStore

MAX_INDEXED_CHARACTERS = 200_000
_PASSAGE = re.compile(r"\S(?:.{0,1500}(?=\n\n|\Z)|.{0,1500}(?=\s)|.{0,1500})", re.DOTALL)
_HEADING = re.compile(r"^#+ +(\S.*)", re.MULTILINE)
_TITLE_CHARACTERS = 120


class CrabReport(Struct, frozen=True):
    path: str
    title: str
    time: float
    words: int


def is_report(name: str) -> bool:
    """Prose, outside the notes, where it may jot down what it has yet to read."""
    path = PurePosixPath(name.lower())
    is_prose = path.suffix in (".md", ".markdown") or (path.suffix == ".txt" and path.parts[0] == "research")
    return is_prose and path.parts[0] != "notes" and not is_bookkeeping(name)


class ReportShelf:
    def __init__(self, database: Database, store: MemoryStore) -> None:
        self._database = database
        self._store = store

    def reports(self, crab: Crab) -> list[CrabReport]:
        """Newest first."""
        rows = self._database.rows(
            "SELECT path, title, time, words FROM crab_reports WHERE crab = ? ORDER BY time DESC", (crab.id,)
        )
        return [CrabReport(*row) for row in rows]

    def holds(self, crab: Crab, name: str) -> bool:
        return bool(
            self._database.value("SELECT 1 FROM crab_reports WHERE (crab, path) = (?,?)", (crab.id, name))
        )

    def put(self, crab: Crab, name: str, text: str, time: float) -> None:
        heading = _HEADING.search(text[:2000])
        title = one_line_of(heading[1] if heading else PurePosixPath(name).stem)[:_TITLE_CHARACTERS]
        passages = [
            Memory(
                kind="document",
                text=passage,
                title=f"{title} ({crab.name}'s report {name})",
                time=time,
                label=OUTSIDE | PRIVATE,
                thread=_thread(crab, name),
                source=f"{crab.id}_box/{name}",
            )
            for passage in _PASSAGE.findall(text[:MAX_INDEXED_CHARACTERS])
        ]
        with self._database.transaction():
            self.remove(crab, name)
            self._database.execute(
                "INSERT INTO crab_reports VALUES (?,?,?,?,?)", (crab.id, name, title, time, len(text.split()))
            )
            self._store.add(passages)

    def remove(self, crab: Crab, name: str) -> None:
        with self._database.transaction():
            if self._database.execute(
                "DELETE FROM crab_reports WHERE (crab, path) = (?,?)", (crab.id, name)
            ).rowcount:
                self._store.remove(each.id for each in self._store.list(thread=_thread(crab, name)))


def _thread(crab: Crab, name: str) -> str:
    return f"{crab.scope}/{name}"
