"""Putting what is true now ahead of what was true once, unless the question is about the past."""

from limpet.database import Database
from limpet.memory.recall.mirror import Array
from limpet.memory.recall.search import Scores
from limpet.memory.table import AMONG, listed

_BEHIND = 0.9
_VERSIONS = f"""
    WITH RECURSIVE later(number, id) AS (
        SELECT number, superseded_by FROM memories WHERE number {AMONG} AND superseded_at IS NOT NULL
        UNION SELECT later.number, superseded_by FROM later JOIN memories USING (id)
    )
    SELECT DISTINCT old.number, current.number, told.number FROM later
    JOIN memories AS old USING (number)
    LEFT JOIN memories AS current ON current.id = later.id AND current.superseded_at IS NULL
    LEFT JOIN memories AS told ON told.message_id = old.message_id AND told.kind = 'turn'"""
_EARLIER = f"""
    SELECT old.number, new.number FROM memories AS new JOIN memories AS old ON old.superseded_by = new.id
    WHERE new.number {AMONG} ORDER BY old.superseded_at DESC"""


def favour_current(database: Database, scores: Scores, visible: Array) -> Scores:
    """A question may match only the old wording, so the current version takes the old one's place."""
    changed = dict(scores)
    for old, current, source_turn in database.rows(_VERSIONS, (listed(scores),)):
        stale = {number: scores[number] for number in (old, source_turn) if number in scores}
        changed |= {number: score * _BEHIND for number, score in stale.items()}
        if current and visible[current]:
            changed[current] = max(changed.get(current, 0), *stale.values())
    return changed


def favour_earlier(database: Database, scores: Scores, visible: Array) -> Scores:
    changed = dict(scores)
    for old, new in database.rows(_EARLIER, (listed(scores),)):
        if visible[old]:
            changed[old] = max(changed.get(old, 0), scores[new])
            changed[new] = scores[new] * _BEHIND
    return changed
