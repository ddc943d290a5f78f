"""Saving documents, and knowing which files Limpet made."""

import hashlib
import os
import re
import time
import unicodedata
from itertools import count
from pathlib import Path

from filelock import FileLock

from limpet.core.messages import Label
from limpet.core.tool import ToolError
from limpet.database import Database
from limpet.documents import plain_text
from limpet.files import disk
from limpet.files.saving import save
from limpet.files.undo.log import UndoLog
from limpet.paths import Paths, private_folder
from limpet.writing.markdown import disarmed

FOLDER = "Documents"
MAX_CHARACTERS = 1_000_000
_NAME_BYTES = 100
# Names that Windows keeps for devices, and those that other programs obey.
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d|agents|claude|gemini|skill", re.IGNORECASE)


def readable_name(title: str) -> str:
    """A file's name, without its suffix, that every system takes."""
    words = re.sub(r"(?<![:/\\|])[:/\\|]+\s+", " - ", unicodedata.normalize("NFC", title))
    kept = "".join(each if each.isprintable() and each not in '<>:"/\\|?*#`$[]' else " " for each in words)
    name = re.sub(r"\.(md|pdf|docx)$", "", " ".join(kept.split()), flags=re.IGNORECASE).strip(" .-~")
    if len(name.encode()) > _NAME_BYTES:
        name = name.encode()[:_NAME_BYTES].decode(errors="ignore").rsplit(" ", 1)[0].strip(" .-,")
    return f"Document {name}".strip() if not name or _RESERVED.fullmatch(name.partition(".")[0]) else name


def place_for(workspace: Path, title: str) -> Path:
    """Where a new document goes, unless that name is taken."""
    return workspace.resolve() / FOLDER / f"{readable_name(title)}.md"


def move_documents(database: Database, old: Path, new: Path) -> None:
    """Have what is known of them follow a folder to its new place."""
    for column in ("path", "source"):
        database.execute(
            f"UPDATE OR REPLACE documents SET {column} = :new || substr({column}, length(:old) + 1) "
            f"WHERE instr({column}, :old) = 1",
            {"old": f"{old}{os.sep}", "new": f"{new}{os.sep}"},
        )


class Library:
    """Each write is a numbered change that can be undone, and takes the label that it is given."""

    def __init__(self, database: Database, paths: Paths) -> None:
        self._database = database
        self._undo_log = UndoLog(database, paths)
        self._naming = FileLock(private_folder(paths.run) / "documents.lock", mode=0o600)

    def save(self, workspace: Path, title: str, markdown: str, session_id: str, label: Label) -> Path:
        """Never over another. Saving the very same again gives the file that is there."""
        if not markdown.lstrip().startswith("# ") and markdown.strip():
            markdown = f"# {' '.join(title.split())}\n\n{markdown}"
        return self._add(place_for(workspace, title), _encoded(markdown, label), session_id, label)

    def revise(self, path: Path, markdown: str, session_id: str, label: Label) -> None:
        label |= self.label_of(path)
        self._write(path, _encoded(markdown, label), session_id, label)

    def export(self, source: Path, suffix: str, session_id: str, label: Label) -> Path:
        """Beside its source. It replaces only an earlier export that nobody has changed."""
        if suffix == ".pdf":
            from limpet.writing.pdf import as_pdf as convert
        else:
            from limpet.writing.word import as_word as convert
        data = convert(self.read(source))
        label |= self.label_of(source)
        return self._add(source.with_suffix(suffix), data, session_id, label, export_of=source)

    def read(self, path: Path) -> str:
        if path.suffix.lower() not in (".md", ".markdown", ".txt"):
            raise ToolError(f"{path.name} is not Markdown. Name the .md file that it was made from.")
        return _checked(plain_text(disk.content_of(path), path))

    def label_of(self, path: Path) -> Label:
        return Label(outside=self._undo_log.labels.is_outside(path), private=True)

    def is_known(self, path: Path) -> bool:
        return bool(self._database.value("SELECT 1 FROM documents WHERE path = ?", (str(path),)))

    def is_as_made(self, path: Path) -> bool:
        """Whether it holds exactly what Limpet last wrote there."""
        digest = self._database.value("SELECT digest FROM documents WHERE path = ?", (str(path),))
        return bool(digest and disk.status(path)) and digest == _digest(disk.content_of(path))

    def recent(self) -> list[Path]:
        """Those that still exist, newest first."""
        rows = self._database.rows("SELECT path FROM documents ORDER BY time DESC")
        return [Path(path) for (path,) in rows if Path(path).is_file()]

    def _add(
        self, wanted: Path, data: bytes, session_id: str, label: Label, export_of: Path | None = None
    ) -> Path:
        with self._naming:
            numbered = (wanted.with_stem(f"{wanted.stem} ({number})") for number in count(2))
            path = wanted
            while disk.status(path) and not self._may_replace(path, data, export_of):
                path = next(numbered)
            self._write(path, data, session_id, label, export_of)
        return path

    def _may_replace(self, path: Path, data: bytes, export_of: Path | None) -> bool:
        column, value = ("source", str(export_of)) if export_of else ("digest", _digest(data))
        same = f"SELECT 1 FROM documents WHERE path = ? AND {column} = ?"
        return bool(self._database.value(same, (str(path), value))) and self.is_as_made(path)

    def _write(
        self, path: Path, data: bytes, session_id: str, label: Label, export_of: Path | None = None
    ) -> None:
        # First, so that after a crash in between, the file is known and is not saved a second time.
        self._database.execute(
            "INSERT OR REPLACE INTO documents VALUES (?,?,?,?)",
            (str(path), _digest(data), time.time(), export_of and str(export_of)),
        )
        save(path, data, "save", self._undo_log, session_id, label)


def _encoded(markdown: str, label: Label) -> bytes:
    text = _checked(markdown).strip()
    return f"{disarmed(text) if label.outside else text}\n".encode()


def _checked(markdown: str) -> str:
    if not markdown.strip():
        raise ToolError("The document is empty. Give its text.")
    if len(markdown) > MAX_CHARACTERS:
        raise ToolError(f"A document has at most {MAX_CHARACTERS:,} characters. Split it.")
    return markdown


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
