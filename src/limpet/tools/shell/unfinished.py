"""A record on disk of each command that is running, so that its books can be closed if Limpet is killed."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import msgspec

from limpet.files.disk import name_for
from limpet.paths import Paths, private_folder


class Unfinished(msgspec.Struct, frozen=True, kw_only=True):
    """A command, and one of the folders that it could write. Whoever holds that folder's lock may use it."""

    root: str
    borders: frozenset[str]
    absent: list[str]
    obeyed: frozenset[str]
    session: str
    command: str
    outside: bool
    since: int
    until: int
    """In nanoseconds: when it began, and when it would have been stopped."""

    def save(self, paths: Paths) -> None:
        with suppress(OSError):  # On a full disk, the command may be the one that makes room.
            # The standard library's JSON takes file names that are not valid text.
            file = private_folder(_folder(paths)) / name_for(self.root)
            file.write_text(json.dumps(msgspec.structs.asdict(self), default=list))

    def remove(self, paths: Paths) -> None:
        (_folder(paths) / name_for(self.root)).unlink(missing_ok=True)


def unfinished(paths: Paths) -> Iterator[Unfinished]:
    for file in list(_folder(paths).glob("*")):
        with suppress(FileNotFoundError, ValueError):  # If it is cut short, its command has not begun.
            yield msgspec.convert(json.loads(file.read_text()), Unfinished)


def _folder(paths: Paths) -> Path:
    return paths.data / "undo" / "unfinished"
