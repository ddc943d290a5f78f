"""A folder at one moment. Only files that changed since the last snapshot are read."""

import marshal
import os
import stat
import time
from collections.abc import Set
from dataclasses import dataclass
from pathlib import Path

from limpet.core.places import runs_later
from limpet.errors import LimpetError
from limpet.files.disk import name_for
from limpet.files.labels import looks_received
from limpet.files.scanning import CLOCK_TICK_NS, Scan, scan
from limpet.files.undo.copies import ABSENT, Copies, Version
from limpet.paths import private_folder

MAX_FILES = 50_000
MAX_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Snapshot:
    scan: Scan
    digests: dict[str, str]
    """Of the files that have a copy."""
    received: set[str]
    """Downloads and saved mail."""
    fresh: set[str]
    """Files that changed so lately that they could change again and keep their stamp."""
    links: dict[str, str]
    """Where each link leads."""
    is_complete: bool

    def version(self, path: str) -> Version:
        if (stamp := self.scan.stamps.get(path)) is None:
            return ABSENT
        if stat.S_ISDIR(stamp[0]) or path in self.digests:
            return Version(stamp[0], self.digests.get(path, ""))
        return Version.uncopied(*stamp[:3])

    def changed_in(self, later: "Snapshot") -> list[str]:
        if later is self:
            return []
        old, new = self.scan.stamps, later.scan.stamps
        touched = {path for path, stamp in new.items() if old.get(path) != stamp} | (old.keys() - new.keys())
        touched |= self.fresh & self.digests.keys() & later.digests.keys()
        # With no copy to compare, a new stamp is a change: size and time modified can be forged.
        return sorted(
            path
            for path in touched
            if not self.version(path).is_copied or self.version(path) != later.version(path)
        )


_NOTHING = Snapshot(Scan({}, [], []), {}, set(), set(), {}, is_complete=False)


class Snapshots:
    def __init__(self, copies: Copies) -> None:
        self._copies = copies
        self.folder = copies.home / "snapshots"
        self._latest: dict[Path, Snapshot] = {}
        self._saved: dict[Path, Snapshot] = {}

    def fits(self, root: Path, skipped: Set[str]) -> bool:
        """Whether a snapshot would be complete. A yes may be out of date."""
        return self._latest.get(root, _NOTHING).is_complete or _fits(scan(str(root), skipped))

    def resume(self, root: Path) -> Snapshot | None:
        """Pick up the saved snapshot, and keep it from being pruned for now."""
        try:
            os.utime(self._file(root))
            if root not in self._saved:
                self._latest[root] = self._saved[root] = load(self._file(root))
        except FileNotFoundError:  # Its copies may have been pruned with it.
            self._latest.pop(root, None)
            self._saved.pop(root, None)
        return self._saved.get(root)

    def take(
        self,
        root: Path,
        skipped: Set[str],
        *,
        unlock_since: int | None = None,
        precious: Set[str] = frozenset(),
    ) -> Snapshot:
        """What is `precious` is copied even where the folder is too large to copy."""
        settled = time.time_ns() - CLOCK_TICK_NS
        found = scan(str(root), skipped, unlock_since=unlock_since)
        last = self._latest.get(root, _NOTHING)
        if found == last.scan and last.is_complete and not last.fresh:
            return last
        stamps, known = found.stamps, last.scan.stamps
        stale = {path for path, stamp in stamps.items() if known.get(path) != stamp} | (
            last.fresh & stamps.keys()
        )
        gone = stale | (known.keys() - stamps.keys())
        digests = last.digests.copy()
        for path in gone:
            digests.pop(path, None)
        fits = _fits(found)
        copied_all = self._copy(_worth_copying(found, digests, precious, fits=fits), digests)
        links = (last.links.keys() - gone) | {path for path in stale if stat.S_ISLNK(stamps[path][0])}
        self._latest[root] = Snapshot(
            found,
            digests,
            received=(last.received - gone) | set(filter(looks_received, stale)),
            fresh={path for path in stale if stamps[path][3] >= settled},
            links={path: os.path.realpath(path) for path in links},
            is_complete=fits and copied_all,
        )
        return self._latest[root]

    def save(self, root: Path) -> None:
        """A saved snapshot spares the next process the copying, and keeps its copies from being pruned."""
        snapshot = self._latest[root]
        if root in self._saved and self._saved[root].digests == snapshot.digests:
            return
        fields = (
            (snapshot.scan.stamps, snapshot.scan.notable, snapshot.scan.rebuilt),
            snapshot.digests,
            snapshot.received,
            snapshot.fresh,
            snapshot.links,
            snapshot.is_complete,
        )
        draft = private_folder(self.folder) / f"{os.urandom(6).hex()}.draft"
        # marshal is quick, and takes file names that are not valid text.
        draft.write_bytes(marshal.dumps(fields))
        draft.replace(self._file(root))
        self._saved[root] = snapshot

    def _copy(self, paths: list[str], digests: dict[str, str]) -> bool:
        """Adds to the digests. False if the disk refused: the rest of the books must be kept all the same."""
        for path in paths:
            try:
                version = self._copies.keep(Path(path))
            except (FileNotFoundError, PermissionError, LimpetError):  # It went, or is no longer a file.
                continue
            except OSError:
                return False
            if version.digest and version.is_copied:
                digests[path] = version.digest
        return True

    def _file(self, root: Path) -> Path:
        return self.folder / name_for(root)


def load(file: Path) -> Snapshot:
    try:
        found, *rest = marshal.loads(file.read_bytes())
        return Snapshot(Scan(*found), *rest)
    except (EOFError, ValueError, TypeError):  # Cut short by a crash. The next snapshot starts afresh.
        return _NOTHING


def _fits(found: Scan) -> bool:
    return len(found.stamps) <= MAX_FILES and sum(stamp[1] for stamp in found.stamps.values()) <= MAX_BYTES


def _worth_copying(found: Scan, digests: dict[str, str], precious: Set[str], *, fits: bool) -> list[str]:
    """The files that lack a copy. In too large a folder: what the sandbox guards, then the smallest."""
    stamps = found.stamps
    lacking = [path for path in stamps.keys() - digests.keys() if not stat.S_ISDIR(stamps[path][0])]
    if fits:
        return lacking
    tops = [
        path for path in found.notable if runs_later(Path(path)) and not path.endswith((".git", "objects"))
    ]
    named, starts = {*found.notable, *precious}, tuple(path + os.sep for path in (*tops, *precious))
    chosen = {path for path in lacking if path in named or path.startswith(starts)}
    if len(stamps) <= MAX_FILES:
        room = MAX_BYTES - sum(stamps[path][1] for path in digests)
        for path in sorted(lacking, key=lambda path: stamps[path][1]):
            if (room := room - stamps[path][1]) >= 0:
                chosen.add(path)
    return list(chosen)
