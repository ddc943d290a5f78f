"""The keyword index: for each term, the memories that hold it and how often.

FTS5 is not used because it hands out matches a row at a time, and before SQLite 3.42 keeps deleted words
until the whole index is rewritten. Here a search reads a few packed arrays, and a deletion touches one block.
"""

import hashlib
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import filterfalse
from sqlite3 import Row

from limpet.database import Database
from limpet.memory.table import AMONG, listed

# An entry is 16 bits: a memory's place in its block, then the term's count.
PLACE_BITS = 12
COUNT_BITS = 4
MOST_COUNTED = (1 << COUNT_BITS) - 1
_BLOCK = 1 << PLACE_BITS
_HASH_BITS = 40


def digest(text: str, bits: int) -> int:
    """The same in every process, unlike `hash`."""
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=bits // 8).digest())


class Postings:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, terms_by_number: Mapping[int, Sequence[str]]) -> None:
        entries: dict[tuple[int, str], array[int]] = defaultdict(lambda: array("H"))
        for number, terms in terms_by_number.items():
            block, place = divmod(number, _BLOCK)
            for term, count in Counter(terms).items():
                entries[block, term].append(place << COUNT_BITS | min(count, MOST_COUNTED))
        self._database.connection.executemany(
            "INSERT INTO postings VALUES (?, ?)"
            " ON CONFLICT DO UPDATE SET entries = CAST(entries || excluded.entries AS BLOB)",
            sorted(
                (block << _HASH_BITS | digest(term, _HASH_BITS), new.tobytes())
                for (block, term), new in entries.items()
            ),
        )

    def remove(self, numbers: Iterable[int]) -> None:
        """Goes through whole blocks, so that nothing stays behind even if the stemmer has since changed."""
        by_block: dict[int, list[int]] = defaultdict(list)
        for number in numbers:
            by_block[number // _BLOCK].append(number)
        for block, unwanted in by_block.items():
            keys = (block << _HASH_BITS, (block + 1) << _HASH_BITS)
            self._strike(
                self._database.rows("SELECT * FROM postings WHERE key >= ? AND key < ?", keys), unwanted
            )

    def replace(self, number: int, old: Sequence[str], new: Sequence[str]) -> None:
        """Touches only the terms that differ, unless the old ones are not those that were stored."""
        before, after = Counter(old), Counter(new)
        stale = [term for term in before if before[term] != after[term]]
        keys = {number // _BLOCK << _HASH_BITS | digest(term, _HASH_BITS) for term in stale}
        if self._strike(self._rows(keys), [number]) == len(keys):
            self.add({number: [term for term in new if before[term] != after[term]]})
        else:
            self.remove([number])
            self.add({number: new})

    def read(self, term: str, last_number: int) -> list[tuple[int, bytes]]:
        """The first number and the entries of each block that holds the term."""
        hashed = digest(term, _HASH_BITS)
        keys = [block << _HASH_BITS | hashed for block in range(last_number // _BLOCK + 1)]
        return [((key >> _HASH_BITS) * _BLOCK, entries) for key, entries in self._rows(keys)]

    def _rows(self, keys: Iterable[int]) -> list[Row]:
        return self._database.rows(f"SELECT * FROM postings WHERE key {AMONG}", (listed(keys),))

    def _strike(self, rows: list[Row], numbers: list[int]) -> int:
        """Take memories out of rows of their block. Returns how many rows held any."""
        gone = {
            number % _BLOCK << COUNT_BITS | count for number in numbers for count in range(MOST_COUNTED + 1)
        }
        changed = 0
        for key, packed in rows:
            entries = array("H", packed)
            if found := gone.intersection(entries):
                changed += 1
                if kept := array("H", filterfalse(found.__contains__, entries)).tobytes():
                    self._database.execute("UPDATE postings SET entries = ? WHERE key = ?", (kept, key))
                else:
                    self._database.execute("DELETE FROM postings WHERE key = ?", (key,))
        return changed
