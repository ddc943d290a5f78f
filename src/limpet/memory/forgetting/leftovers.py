"""What forgetting leaves alone, because it is the owner's to change: it is named instead."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from limpet.database import Database
from limpet.documents import read_bytes
from limpet.errors import LimpetError
from limpet.memory.forgetting.trace import Trace
from limpet.memory.records import Memory

MOST_NAMED = 10
_READ_BYTES = 1_000_000
_JOBS = """SELECT jobs.id, json_extract(work, '$.type'), value FROM jobs, json_each(work)
    WHERE key IN ('text', 'prompt', 'question')"""


def leftovers(database: Database, forgotten: Sequence[Memory]) -> list[str]:
    """A sentence for each place that still says the same, with the cure."""
    return list(islice(_places(database, forgotten), MOST_NAMED))


def _places(database: Database, forgotten: Sequence[Memory]) -> Iterator[str]:
    trace = Trace(each.text for each in forgotten)
    for job, kind, text in database.rows(_JOBS):
        if trace.mentions(text) != text:
            yield f"A {kind} still says it: `limpet jobs remove {job}` removes that."
    swept = {each.scope for each in forgotten}
    for (scope,) in database.rows("SELECT DISTINCT scope FROM memories"):
        if scope not in swept and (twin := _first_repetition(database, scope, trace)):
            yield f"The separate memory of {scope} still holds it: `limpet forget {twin}` removes that."
    for (path,) in database.rows("SELECT path FROM documents WHERE source IS NULL ORDER BY time DESC"):
        with suppress(LimpetError):  # The owner has moved or deleted it.
            text = read_bytes(Path(path), _READ_BYTES).decode(errors="replace")
            if trace.repeats(text) != text:
                yield f"A document still says it: edit or delete {path}."


def _first_repetition(database: Database, scope: str, trace: Trace) -> str | None:
    rows = database.rows("SELECT id, text FROM memories WHERE scope = ?", (scope,))
    return next((memory_id for memory_id, text in rows if trace.repeats(text) != text), None)
