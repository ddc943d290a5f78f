"""Keeps track of a box: what the crab made, what the owner dropped in, and how full it is.

Only the process that holds the crab's lock may use it. Everything here blocks.
"""

import os
import re
import stat
import time
from collections.abc import Collection, Iterable

from limpet.colony.box import is_bookkeeping
from limpet.colony.files import stamp_of
from limpet.colony.keeping import Colony
from limpet.colony.reports import is_report
from limpet.colony.roster import Crab
from limpet.crab.citations import FetchedPages
from limpet.crab.dropping import birth_ns, is_open_for_writing
from limpet.files.scanning import CLOCK_TICK_NS, Stamp, scan
from limpet.writing.citations import without_unread

SETTLE_SECONDS = 2.0
"""A file counts as fully written when it has not changed for this long, and nobody has it open to write."""
READ_AT_ONCE = 20
"""Of more files than this, dropped together, the rest are only named."""
_NAMED_AT_ONCE = 50
_REST_FACTOR = 100
_QUICK_SECONDS = 0.002
_PASSING = re.compile(
    r"(^|/)(\.|~\$|#|Thumbs\.db$|desktop\.ini$)|(~|\.(part|partial|crdownload|download|tmp))$"
)


class Survey:
    def __init__(self, colony: Colony, crab: Crab) -> None:
        self._colony = colony
        self._crab = crab
        self._box = colony.box(crab)
        self._accounted: dict[str, Stamp | None] = dict.fromkeys(colony.files.names(crab))
        self._touched: set[str] = set()
        """Gifts that changed during one of its commands."""
        self._inodes: set[int] = set()
        """Of all that was in the box at the last look."""
        self._scanned: dict[str, Stamp] = {}
        self._rests_until = 0.0
        self._package_folders: list[str] = []
        self._package_bytes: int | None = None
        self._file_bytes = 0
        self.unsettled: set[str] = set()
        """Gifts that are still being written."""

    @property
    def megabytes(self) -> float:
        return (self._file_bytes + (self._package_bytes or 0)) / 1e6

    @property
    def is_due(self) -> bool:
        """A large box is looked through less often, so that watching it takes 1% of a processor."""
        return time.monotonic() >= self._rests_until

    def latest(self, count: int) -> list[str]:
        stamps = {name: stamp[2] for name, stamp in self._accounted.items() if stamp}
        return sorted(stamps, key=stamps.__getitem__, reverse=True)[:count]

    def look(self) -> None:
        """Announce the files that are new or changed, and fully written."""
        found = self._scan()
        self._inodes = {stamp[4] for stamp in self._scanned.values()}
        crab = self._colony.roster.find(self._crab.id)
        strange = self._strange(found)
        if crab.writing_until:  # Limpet was killed while a tool was at work.
            self.claim(name for name in strange if crab.writing_since <= found[name][3] <= crab.writing_until)
            strange = self._strange(found := self._scan())
        self.unsettled = {name for name in strange if not self._is_settled(name, found[name])}
        self._receive({name: found[name] for name in sorted(strange - self.unsettled)})
        self._forget(self._accounted.keys() - found.keys())

    def measure(self) -> None:
        """Bring `megabytes` up to date, installed packages included."""
        self._package_bytes = None
        self._scan()

    def begin_writing(self) -> None:
        self._colony.roster.update(self._crab, writing_since=time.time_ns() - CLOCK_TICK_NS)
        self.still_writing()

    def still_writing(self) -> None:
        self._colony.roster.update(self._crab, writing_until=time.time_ns() + int(SETTLE_SECONDS * 1e9))

    def claim_changes(self) -> list[str]:
        """After a command that `look` came before. Returns the links that were taken out of reports."""
        self._package_bytes = None
        found = self._scan()
        since, strange = self._colony.roster.find(self._crab.id).writing_since, self._strange(found)
        self.unsettled |= {name for name in strange if self._was_dropped(name, found[name], since)}
        self._touched |= self.unsettled
        unread = self.claim(strange - self.unsettled)
        self._forget(self._accounted.keys() - found.keys())
        return unread

    def claim(self, names: Iterable[str]) -> list[str]:
        """Take files for the crab's own work. Returns the links that were taken out of reports."""
        unread = [link for name in names if _counts(name) for link in self._claim(name)]
        self._colony.roster.update(self._crab, writing_since=0, writing_until=0)
        return unread

    def _claim(self, name: str) -> list[str]:
        colony, crab, box = self._colony, self._crab, self._box
        unread: list[str] = []
        given = colony.files.is_given(crab, name) or self._is_moved_gift(name)
        if is_report(name) and (not given or colony.shelf.holds(crab, name)) and (text := box.text(name)):
            if not given:
                text, unread = without_unread(text, FetchedPages(colony.database, crab).holds)
            if unread:
                box.write(name, text)
            colony.shelf.put(crab, name, text, time.time())
            colony.feed.add(crab, "report", name)
        if status := box.status(name):
            colony.files.note(crab, name, stamp_of(status.st_size, status.st_mtime_ns), given=given)
            self._accounted[name] = (0, status.st_size, status.st_mtime_ns, 0, 0)
            self._file_bytes += status.st_size
        return unread

    def _was_dropped(self, name: str, stamp: Stamp, since: int) -> bool:
        """A command can move nothing into the box, and none of its processes is left to write."""
        path = self._box.path(name)
        is_moved_in = stamp[4] not in self._inodes and (birth_ns(path) or since) < since
        return is_moved_in or is_open_for_writing(path)

    def _is_moved_gift(self, name: str) -> bool:
        status = self._box.status(name)
        stamp = stamp_of(status.st_size, status.st_mtime_ns) if status else ""
        return self._colony.files.is_stamp_of_gift(self._crab, stamp)

    def _strange(self, found: dict[str, Stamp]) -> set[str]:
        """What differs from the last look is checked in the database, where other processes note theirs."""
        strange = set()
        for name, stamp in found.items():
            if self._accounted.get(name) == stamp:
                continue
            if self._colony.files.stamp(self._crab, name) == stamp_of(*stamp[1:3]):
                self._accounted[name] = stamp
            else:
                strange.add(name)
        return strange

    def _receive(self, gifts: dict[str, Stamp]) -> None:
        if not gifts:
            return
        colony, crab, names = self._colony, self._crab, list(gifts)
        with colony.database.transaction():
            for name, stamp in gifts.items():
                colony.files.note(crab, name, stamp_of(*stamp[1:3]), given=True)
                if colony.shelf.holds(crab, name):
                    colony.shelf.put(crab, name, self._box.text(name), time.time())
            for name in names[:READ_AT_ONCE]:
                colony.announce(crab, name, None if name in self._touched else gifts[name][3])
            if rest := names[READ_AT_ONCE:]:
                named = ", ".join(rest[:_NAMED_AT_ONCE])
                colony.mail.post(crab, "topic", f"{len(rest):,} more files from your owner, such as {named}")
        self._accounted |= gifts
        self._touched -= gifts.keys()

    def _forget(self, names: Collection[str]) -> None:
        for name in names:
            self._colony.files.drop(self._crab, name)
            self._colony.shelf.remove(self._crab, name)
            del self._accounted[name]

    def _is_settled(self, name: str, stamp: Stamp) -> bool:
        age = abs(time.time_ns() - stamp[3]) / 1e9
        return age >= SETTLE_SECONDS and not is_open_for_writing(self._box.path(name))

    def _scan(self) -> dict[str, Stamp]:
        started, root = time.thread_time(), str(self._box.root)
        found = scan(root, frozenset())
        self._scanned = found.stamps
        self._file_bytes = sum(stamp[1] for stamp in found.stamps.values())
        files = {
            name: stamp
            for path, stamp in found.stamps.items()
            if stat.S_ISREG(stamp[0]) and _counts(name := path[len(root) + 1 :].replace(os.sep, "/"))
        }
        took = time.thread_time() - started
        self._rests_until = time.monotonic() + _REST_FACTOR * took * (took > _QUICK_SECONDS)
        if self._package_bytes is None or found.rebuilt != self._package_folders:
            self._package_folders = found.rebuilt
            self._package_bytes = _bytes_under([str(self._box.python), *found.rebuilt])
        return files


def _counts(name: str) -> bool:
    """Not Limpet's own, and not what editors and browsers leave lying about."""
    return not (_PASSING.search(name) or is_bookkeeping(name) or re.search("[\ud800-\udfff]", name))


def _bytes_under(folders: list[str]) -> int:
    total = 0
    for folder in folders:
        found = scan(folder, frozenset())
        folders += found.rebuilt
        total += sum(stamp[1] for stamp in found.stamps.values())
    return total
