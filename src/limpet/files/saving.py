"""Writing a file as a numbered change, which can be undone and carries a label."""

import errno
import hashlib
import io
import os
import stat
from itertools import takewhile
from pathlib import Path

from limpet.core.messages import Label
from limpet.files import disk
from limpet.files.undo.copies import ABSENT, Version
from limpet.files.undo.log import Edit, UndoLog


def save(path: Path, data: bytes, verb: str, undo_log: UndoLog, session_id: str, label: Label) -> int | None:
    """Returns the number of the change, if there was one."""
    digest = hashlib.sha256(data).hexdigest()
    old = undo_log.copies.keep(path)
    if old != ABSENT and not (old.mode & stat.S_IWUSR and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "it is read-only")
    was_outside = old != ABSENT and undo_log.labels.is_outside(path)
    outside = label.outside or (was_outside and verb == "edit")
    if old.digest == digest and (outside or not was_outside):
        return None
    folders = list(takewhile(lambda folder: disk.status(folder) is None, path.parents))[::-1]
    if outside:  # Before the text is there, so that a crash cannot leave it unmarked.
        undo_log.labels.set([*folders, path], outside=True)
    for folder in folders:
        disk.make_folder(folder)
    disk.write_file(path, io.BytesIO(data), old.mode or None)

    edits = [Edit(folder, ABSENT, undo_log.copies.keep(folder), was_outside=False) for folder in folders]
    edits.append(Edit(path, old, Version(path.lstat().st_mode, digest), was_outside))
    with undo_log.database.transaction():
        undo_log.labels.set([path], outside=outside)
        change = undo_log.record(session_id, f"{verb} {path}", edits, outside=outside)
    undo_log.prune()
    return change
