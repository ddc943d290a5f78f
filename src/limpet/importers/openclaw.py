"""The workspace of OpenClaw, nanobot or Hermes."""

import re
from collections.abc import Iterator
from pathlib import Path

from limpet.errors import LimpetError
from limpet.importers.belongings import own_text, take_persona, take_skills
from limpet.importers.markdown import Piece, entries, front_matter
from limpet.importers.notes import Documents, readable
from limpet.importers.openclaw_settings import settings_in
from limpet.importers.servers import take_servers
from limpet.importers.sources import SourceError, is_own
from limpet.importers.transfer import Transfer, stable_id
from limpet.memory.records import Memory
from limpet.paths import PERSONA_FILES
from limpet.settings.loading import Tree

_SETTINGS_FILES = (
    "openclaw.json",
    "config.json",
    "config.yaml",
    "mcp.json",
    ".mcp.json",
    "config/mcporter.json",
)
_MEMORY_FOLDERS = ("memory", "memories")
_SIGNS = {name.lower() for name in (*PERSONA_FILES, "IDENTITY.md", "MEMORY.md", "skills", *_MEMORY_FOLDERS)}
_FILE_HEADING = re.compile(r"(long[- ]term )?memory(\.md\b.*)?", re.IGNORECASE)
"""It names the file, and says nothing of an entry."""
_SEPARATOR = re.compile(r"^[ \t]*§[ \t]*$", re.MULTILINE)
_NO_JOBS = "a scheduled task, which you can set up again with `limpet jobs add`"


async def import_openclaw(transfer: Transfer, path: Path) -> None:
    source = _Source(transfer, path)
    settings = [tree for file in source.paths(*_SETTINGS_FILES) if (tree := source.tree(file))]
    for tree in settings:
        transfer.hide_secrets_of(tree)
    source.take_persona()
    await transfer.keep("note", source.entries())
    await Documents(transfer).add(source.diaries())
    for folder in source.paths("skills"):
        take_skills(transfer, folder, source.top)
    for tree in settings:
        take_servers(transfer, tree)
    for file in source.paths("cron/jobs.json"):
        tasks = source.tree(file).get("jobs")
        for task in tasks if isinstance(tasks, list) else ():
            transfer.tally.skip(_NO_JOBS, task.get("name") if isinstance(task, dict) else None)


class _Source:
    """The owner may name the workspace or the folder above it, which holds the settings."""

    def __init__(self, transfer: Transfer, path: Path) -> None:
        self._transfer = transfer
        workspace = (path / "workspace").resolve() if _is_workspace(path / "workspace") else path
        above = path.name.startswith("workspace") and any(
            (path.parent / name).exists() for name in _SETTINGS_FILES
        )
        self.top = path.parent if above else path
        self._folders = list(dict.fromkeys((workspace, self.top)))
        if not (_is_workspace(workspace) or any((path / name).is_file() for name in _SETTINGS_FILES)):
            raise LimpetError(
                f"{path} holds no SOUL.md, MEMORY.md or skills. "
                "Name ~/.openclaw/workspace, ~/.nanobot/workspace or ~/.hermes."
            )

    def paths(self, *names: str) -> list[Path]:
        found = (folder / name for folder in self._folders for name in names)
        return [path for path in found if is_own(self._transfer, path, self.top)]

    def tree(self, file: Path) -> Tree:
        try:
            return settings_in(own_text(self._transfer, file, self.top), is_yaml=file.suffix == ".yaml")
        except SourceError as error:
            self._transfer.tally.skip_file(file, error)
            return {}

    def take_persona(self) -> None:
        for name in PERSONA_FILES:
            files = self._named(name) + (self._named("IDENTITY.md") if name == "SOUL.md" else [])
            texts = (_SEPARATOR.sub("", own_text(self._transfer, file, self.top)).strip() for file in files)
            take_persona(self._transfer, name, "\n\n".join(filter(None, texts)))

    def entries(self) -> Iterator[Memory]:
        for file in self._named("MEMORY.md"):
            text = own_text(self._transfer, file, self.top)
            separated = [Piece((), entry.strip()) for entry in _SEPARATOR.split(text)]
            is_hermes = len(separated) > 1
            for headings, entry in separated if is_hermes else entries(front_matter(text)[1]):
                title = headings[-1] if headings else ""
                if entry:
                    yield Memory(
                        id=stable_id("openclaw", title, entry),
                        kind="note",
                        text=entry,
                        title="" if _FILE_HEADING.fullmatch(title) else title,
                        time=file.stat().st_mtime,
                        source=str(file),
                    )

    def diaries(self) -> list[Path]:
        files = (file for folder in self.paths(*_MEMORY_FOLDERS) for file in readable(self._transfer, folder))
        taken = {file for name in (*PERSONA_FILES, "IDENTITY.md", "MEMORY.md") for file in self._named(name)}
        return [file for file in files if file not in taken]

    def _named(self, name: str) -> list[Path]:
        """In any case, and also in the memory folder, where nanobot and Hermes keep some."""
        folders = [folder / inner for folder in self._folders for inner in ("", *_MEMORY_FOLDERS)]
        files = (file for folder in folders if folder.is_dir() for file in sorted(folder.iterdir()))
        return [file for file in files if file.name.lower() == name.lower()]


def _is_workspace(folder: Path) -> bool:
    return folder.is_dir() and any(entry.name.lower() in _SIGNS for entry in folder.iterdir())
