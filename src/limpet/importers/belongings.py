"""What moves in besides memories: persona files and skills. What the owner already has is never replaced."""

import os
import tempfile
from pathlib import Path

from limpet.documents import DocumentError, read_bytes
from limpet.importers.sources import files_in, is_own, text_of
from limpet.importers.transfer import Transfer
from limpet.paths import private_folder, write_private


def own_text(transfer: Transfer, path: Path, folder: Path) -> str:
    return (is_own(transfer, path, folder) and text_of(transfer, path)) or ""


def take_persona(transfer: Transfer, name: str, text: str) -> None:
    target, text = transfer.home.paths.config / name, transfer.scrub(text).strip()
    if not text:
        return
    present = target.read_text(encoding="utf-8-sig", errors="replace").strip() if target.exists() else ""
    if present == text:
        transfer.tally.known["persona file"] += 1
    elif present or (name == "SOUL.md" and transfer.parts.settings.agent.system_prompt):
        transfer.tally.skip("you have your own, which was kept; copy over what you want by hand", name)
    else:
        write_private(target, f"{text}\n")
        transfer.tally.taken["persona file"] += 1


def take_skills(transfer: Transfer, folder: Path, source: Path) -> None:
    """Skills may be grouped in folders, as Hermes does. Nothing in one is run."""
    if not is_own(transfer, folder, source):
        return
    files = list(files_in(transfer, folder))
    marks = {file.parent: file for file in files if file.name.lower() == "skill.md"}
    skills: dict[Path, list[Path]] = {}
    for file in files:
        if skill := next((parent for parent in reversed(file.parents) if parent in marks), None):
            skills.setdefault(skill, []).append(file)
    present = {skill.name.lower() for skill in transfer.parts.skills.list()}
    for skill, contents in skills.items():
        target = transfer.home.paths.skills / skill.name
        try:
            if not (os.path.lexists(target) or skill.name.lower() in present):
                _copy_skill(transfer, skill, contents, target)
                transfer.tally.taken["skill"] += 1
            elif (own := target / marks[skill].name).is_file() and own.read_bytes() == _content(
                transfer, marks[skill]
            ):
                transfer.tally.known["skill"] += 1
            else:
                transfer.tally.skip("you have a skill of that name, which was kept", skill.name)
        except DocumentError as error:
            transfer.tally.skip(str(error).rstrip("."), skill.name)


def _copy_skill(transfer: Transfer, skill: Path, contents: list[Path], target: Path) -> None:
    """It appears whole or not at all."""
    with tempfile.TemporaryDirectory(dir=private_folder(target.parent), prefix=".") as folder:
        draft = Path(folder, target.name)
        for file in contents:
            copy = draft / file.relative_to(skill)
            private_folder(copy.parent)
            copy.write_bytes(_content(transfer, file))
            copy.chmod(0o600 | file.stat().st_mode & 0o100)
        draft.rename(target)


def _content(transfer: Transfer, file: Path) -> bytes:
    data = read_bytes(file)
    try:
        return transfer.scrub(data.decode()).encode()
    except UnicodeDecodeError:
        return data
