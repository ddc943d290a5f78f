"""A crab's folder, as Limpet itself reads and writes it.

The crab's shell can leave a link or a pipe under any name here, so nothing in this file follows or opens one.
"""

import io
import os
import re
import secrets
import stat
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import BinaryIO

from limpet.documents import require_readable_size
from limpet.errors import LimpetError
from limpet.files import disk
from limpet.paths import Paths, private_folder

IDENTITY = "identity.json"
PLAN = "projects.md"
STREAM = "memory_stream.jsonl"
FOLDERS = ("projects", "research", "notes", "logs")

_LOG = re.compile(r"logs/\d{4}-\d\d-\d\d\.md")


def is_bookkeeping(name: str) -> bool:
    """Whether Limpet keeps this file up, so that it is neither a gift nor a report."""
    return name in (IDENTITY, PLAN, STREAM) or bool(_LOG.fullmatch(name))


class Box:
    """Names are relative, with "/" between their parts."""

    def __init__(self, paths: Paths, crab_id: str) -> None:
        crabs = paths.crabs.resolve()
        self.root = (crabs / f"{crab_id}_box").resolve()
        self.python = crabs / ".python" / crab_id
        """Its Python environment. It lies apart, so that installing, which has a network, sees no file."""

    def path(self, name: str) -> Path:
        relative = PurePosixPath(name)
        path = self.root / relative
        if ".." in path.parts or "\0" in name or not path.is_relative_to(self.root):
            raise LimpetError(f"{disk.shown(name)} is not in the box. Give a path within it.")
        return path

    def status(self, name: str) -> os.stat_result | None:
        with suppress(OSError):
            return disk.status(self.path(name))
        return None

    def read(self, name: str) -> bytes:
        try:
            with disk.open_file(self.path(name)) as file:
                require_readable_size(os.fstat(file.fileno()), Path(name))
                return file.read()
        except OSError as error:
            raise LimpetError(f"Cannot read {disk.shown(name)}: {error.strerror}.") from None

    def text(self, name: str) -> str:
        """Empty if there is none to be had."""
        with suppress(LimpetError):
            return io.TextIOWrapper(io.BytesIO(self.read(name)), "utf-8-sig", "replace").read()
        return ""

    def write(self, name: str, content: str | BinaryIO) -> None:
        data = io.BytesIO(content.encode()) if isinstance(content, str) else content
        disk.write_file(self._cleared(name), data, None)

    def append(self, name: str, text: str) -> None:
        disk.append_file(self._cleared(name), text.encode())

    def make_folder(self, name: str) -> None:
        folder = private_folder(self.root)
        for part in self.path(name).relative_to(self.root).parts:
            folder /= part
            _make_way(folder, stat.S_IFDIR)
            disk.make_folder(folder)

    def unused(self, name: str) -> str:
        """The name itself or, if that is taken, the like of "notes (2).txt"."""
        path, number = PurePosixPath(name), 1
        while self.status(name):
            number += 1
            name = str(path.with_stem(f"{path.stem} ({number})"))
        return name

    def _cleared(self, name: str) -> Path:
        self.make_folder(str(PurePosixPath(name).parent))
        _make_way(self.path(name), stat.S_IFREG)
        return self.path(name)


def _make_way(path: Path, kind: int) -> None:
    """Set aside whatever has the name and is another kind of thing."""
    if (found := disk.status(path)) and stat.S_IFMT(found.st_mode) != kind:
        disk.rename(path, f".{path.name}-{secrets.token_hex(3)}")
