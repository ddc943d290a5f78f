"""Keeps a command from leaving behind something that is later run outside the sandbox.

Mounts can freeze a repository's hooks and settings, but not a name that is yet to be created, and Landlock
can freeze nothing inside a writable folder. So after each command, what slipped through is set aside.
"""

import io
import os
import re
import stat
from collections.abc import Iterable, Set
from contextlib import suppress
from functools import cached_property
from itertools import count
from pathlib import Path

from limpet.core.places import RUNS_LATER
from limpet.errors import LimpetError
from limpet.files import disk
from limpet.files.scanning import GIT_SETTINGS
from limpet.files.undo.copies import Copies
from limpet.files.undo.snapshots import Snapshot

_MAX_CONFIG_BYTES = 100_000
_SECTION = re.compile(r'\[(\w+)(?: "[\w./@+-]+")?\]', re.ASCII)
# What `git init`, `git clone` and naming an author write. None of it names a program or another file.
_HARMLESS = {
    "core": r"(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode) = \w+",
    "extensions": r"(objectformat|refstorage) = \w+",
    "user": r"(name|email) = [\w .,'@+-]+",
    "remote": r"url = (https://|git@)\w[\w./:~-]+|fetch = [\w./:*+-]+",
    "branch": r"(remote|merge) = \w[\w./@+-]*",
}


def repositories(snapshot: Snapshot) -> set[str]:
    """The folders that git would take for a repository's own: by name, or by what they hold."""
    names = {(folder, name.casefold()) for folder, name in map(os.path.split, snapshot.scan.notable)}
    by_content = {
        folder
        for folder, name in names
        if name == "head" and ((folder, "objects") in names or (folder, "commondir") in names)
    }
    return by_content | {
        path for path in snapshot.scan.notable if _name(path) == ".git" and snapshot.version(path).is_folder
    }


def guarded_paths(snapshot: Snapshot, obeyed: Set[str] = frozenset()) -> set[str]:
    """What must stay as it is, with whatever it links to."""
    folders = repositories(snapshot)
    named = {
        path
        for path in snapshot.scan.notable
        if (_name(path) in RUNS_LATER and not (_name(path) == ".git" and path in folders))
        or (_name(path) in GIT_SETTINGS and os.path.split(path)[0] in folders)
    }
    inside = next(iter(snapshot.scan.stamps), "") + os.sep  # A scan begins with its root.
    targets = {target for link, target in snapshot.links.items() if named & _with_folders([link])}
    return named | {target for target in targets | obeyed if target.startswith(inside)}


def set_aside(path: Path) -> Path:
    """Rename it, or the link on the way to it. It is not deleted, since the owner may have just made it."""
    path = next((folder for folder in reversed(path.parents) if folder.is_symlink()), path)
    names = (path.with_name(f"{path.name}.blocked{number or ''}") for number in count())
    disk.rename(path, next(name for name in names if disk.status(name) is None).name)
    return path


def blocked_note(paths: list[Path]) -> str:
    return (
        "A command may not change what is later run outside the sandbox, so these were put back or "
        f"set aside as NAME.blocked: {disk.listed(paths)}."
    )


class Guard:
    def __init__(self, old: Snapshot, new: Snapshot, copies: Copies) -> None:
        self._old, self._new, self._copies = old, new, copies

    def enforce(self, changed: list[str], obeyed: Set[str]) -> list[Path]:
        """Returns the paths that had to be put back or set aside."""
        known = guarded_paths(self._old, obeyed)
        # The target of a new link is not the command's doing; the link is.
        added = (guarded_paths(self._new) - known) & set(self._new.scan.notable)
        planted = {top for top in added if not self._is_moved(top, known) and not self._is_harmless(top)}
        altered = known & _with_folders(changed)
        altered |= {top for top in known if not _with_folders([top]).isdisjoint(self._new_links)}
        known |= {top for top in planted if _name(top) == ".git" and self._old.version(top).is_folder}
        blocked: list[Path] = []
        for top in sorted(planted | altered):
            path = Path(top)
            if any(map(path.is_relative_to, blocked)) or not os.path.lexists(path.parent):
                continue  # It was dealt with, or went, with its folder.
            if os.path.lexists(path) or os.path.realpath(path.parent) != str(path.parent):
                set_aside(path)
            with suppress(OSError, LimpetError):  # Set aside, it does no harm.
                if top in known:
                    self._put_back(top)
                else:
                    self._keep_harmless_lines(top)
            blocked.append(path)
        return blocked

    @cached_property
    def _new_links(self) -> Set[str]:
        return self._new.links.keys() - self._old.links.keys()

    def _is_moved(self, top: str, known: set[str]) -> bool:
        """Whether it is one of the owner's, unchanged, in a folder that was renamed."""
        inode = self._new.scan.stamps[top][4]
        return any(
            other in self._old.scan.stamps
            and self._old.scan.stamps[other][4] == inode
            and _name(other) == _name(top)
            and other not in self._new.scan.stamps
            and top not in self._new.links
            and _contents(self._old, other) == _contents(self._new, top)
            for other in known
        )

    def _is_harmless(self, top: str) -> bool:
        if _name(top) == "hooks" and self._new.version(top).is_folder:
            return all(rest.endswith(".sample") for rest in _contents(self._new, top) if rest)
        text = self._config(top)
        return text is not None and text == _harmless_lines(text)

    def _config(self, top: str) -> str | None:
        mode, size, *_ = self._new.scan.stamps[top]
        version = self._new.version(top)
        if (
            _name(top) != "config"
            or not stat.S_ISREG(mode)
            or size > _MAX_CONFIG_BYTES
            or not version.is_copied
        ):
            return None
        return (self._copies.folder / version.digest).read_bytes().decode(errors="replace")

    def _keep_harmless_lines(self, top: str) -> None:
        if (text := self._config(top)) is not None:
            disk.write_file(Path(top), io.BytesIO(_harmless_lines(text).encode()), None)

    def _put_back(self, top: str) -> None:
        for rest in sorted(_contents(self._old, top)):
            self._copies.restore(Path(top + rest), self._old.version(top + rest))


def _harmless_lines(config: str) -> str:
    kept, allowed = [], None
    for line in config.split("\n"):
        if line.lstrip().startswith("["):
            section = _SECTION.fullmatch(line)
            allowed = _HARMLESS.get(section[1]) if section else None
            kept += [line] if allowed else []
        elif not line or (allowed and re.fullmatch(allowed, line.lstrip("\t "))):
            kept.append(line)
    return "\n".join(kept)


def _contents(snapshot: Snapshot, top: str) -> dict[str, object]:
    """A path and all that lies in it, each by the rest of its name."""
    paths = (
        snapshot.scan.stamps.keys()
        if snapshot.version(top).is_folder
        else snapshot.scan.stamps.keys() & {top}
    )
    inside = top + os.sep
    return {
        path.removeprefix(top): snapshot.version(path)
        for path in paths
        if path == top or path.startswith(inside)
    }


def _with_folders(paths: Iterable[str]) -> set[str]:
    """The paths, and every folder above them."""
    found = set()
    for path in paths:
        while path not in found:
            found.add(path)
            path = os.path.split(path)[0]
    return found


def _name(path: str) -> str:
    return os.path.split(path)[1].casefold()
