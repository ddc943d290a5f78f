"""Copies of files as they were, each stored once, under the digest of its content."""

import hashlib
import io
import os
import stat
import tempfile
from pathlib import Path
from typing import BinaryIO, NamedTuple

from limpet.errors import LimpetError
from limpet.files import disk
from limpet.paths import Paths, private_folder

MAX_COPY_BYTES = 1_000_000_000
_UNCOPIED = "~"


class Version(NamedTuple):
    """A file, link or folder at one moment."""

    mode: int
    digest: str = ""

    @classmethod
    def uncopied(cls, mode: int, size: int, modified: int) -> "Version":
        """Enough to tell whether it changed, but not to bring it back."""
        return cls(mode, f"{_UNCOPIED}{size}-{modified}")

    @property
    def is_copied(self) -> bool:
        return not self.digest.startswith(_UNCOPIED)

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)


ABSENT = Version(0)


class Copies:
    def __init__(self, paths: Paths) -> None:
        self.home = paths.data / "undo"
        self.folder = self.home / "copies"
        self.bytes_added = 0

    def keep(self, path: Path) -> Version:
        """What is at a path now, with a copy of it if one can be made."""
        status = disk.status(path)
        if status is None:
            return ABSENT
        if stat.S_ISDIR(status.st_mode):
            return Version(status.st_mode)
        if stat.S_ISLNK(status.st_mode):
            return Version(status.st_mode, self._store(io.BytesIO(disk.read_link(path))))
        if stat.S_ISREG(status.st_mode) and status.st_size <= MAX_COPY_BYTES and os.access(path, os.R_OK):
            with disk.open_file(path) as file:
                return Version(status.st_mode, self._store(file))
        return Version.uncopied(status.st_mode, status.st_size, status.st_mtime_ns)

    def restore(self, path: Path, version: Version) -> None:
        """Put a version in place. A folder is left open to its owner, so that it can be filled."""
        if version.is_folder:
            disk.make_folder(path)
            disk.set_folder_mode(path, version.mode | stat.S_IRWXU)
            return
        if not self.has(version):
            raise LimpetError(f"There is no copy of {path}.")
        with (self.folder / version.digest).open("rb") as copy:
            if stat.S_ISLNK(version.mode):
                disk.write_link(path, copy.read())
            else:
                disk.write_file(path, copy, version.mode)

    def has(self, version: Version) -> bool:
        """Whether it can be brought back. Copies are not synced to disk, so a power cut can spoil one."""
        if not version.digest:
            return True
        try:
            with (self.folder / version.digest).open("rb") as copy:
                return hashlib.file_digest(copy, "sha256").hexdigest() == version.digest
        except FileNotFoundError:
            return False

    def _store(self, content: BinaryIO) -> str:
        digest = hashlib.sha256()
        descriptor, draft = tempfile.mkstemp(dir=private_folder(self.folder))
        try:
            with os.fdopen(descriptor, "wb") as copy:
                while chunk := content.read(1 << 20):
                    digest.update(chunk)
                    self.bytes_added += copy.write(chunk)
            # Replacing an equal copy renews its date, which keeps it from a prune that is under way.
            Path(draft).replace(self.folder / digest.hexdigest())
        except BaseException:
            Path(draft).unlink()
            raise
        return digest.hexdigest()
