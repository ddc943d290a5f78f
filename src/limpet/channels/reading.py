"""Makes a chat's message of what came from a chat app, fetching its files."""

import asyncio
import re
import secrets
from functools import partial
from io import BytesIO
from pathlib import Path

from limpet.attachments import MAX_ATTACHMENTS, owner_message
from limpet.channels.downloads import MAX_DOWNLOAD_BYTES, TOO_LARGE
from limpet.channels.link import Link
from limpet.channels.platform import Incoming, PlatformError, RefusedError, RemoteFile
from limpet.channels.voice_notes import heard, is_sound
from limpet.core.messages import OUTSIDE, PLAIN, PRIVATE, Message, Note, Part, Text
from limpet.core.origin import Origin
from limpet.errors import LimpetError
from limpet.files import disk
from limpet.files.labels import FileLabels
from limpet.home import Home
from limpet.system.threads import in_thread

DOWNLOAD_PAUSES = (1.0, 5.0)


async def read_message(home: Home, link: Link, origin: Origin, incoming: Incoming) -> Message:
    attached: list[Part] = []
    if incoming.quoted:
        attached.append(Note(f"[Forwarded or quoted]\n{incoming.quoted}", "attachment", "Quoted message"))
    for file in incoming.files[:MAX_ATTACHMENTS]:
        try:
            data = await _download(link, file)
            attached += await _parts(home, origin, file, data)
        except PlatformError as error:
            attached.append(_unread(file.name, f"It did not arrive. {home.scrub(str(error))}"))
    for file in incoming.files[MAX_ATTACHMENTS:]:
        attached.append(_unread(file.name, f"One message takes {MAX_ATTACHMENTS} files. Send it again."))
    spoken = [part.text for part in attached if isinstance(part, Text)]
    attached = [part for part in attached if not isinstance(part, Text)]
    text = "\n".join((*spoken, incoming.text)).strip()
    if origin.guest:
        speaker = " ".join(incoming.sender_name.split()) or incoming.sender
        return Message("user", (*attached, Text(f"{speaker}: {text}")), OUTSIDE)
    words = [Text(text)] if text else []
    return Message("user", (*attached, *words), OUTSIDE | PRIVATE if attached else PLAIN)


async def _download(link: Link, file: RemoteFile) -> bytes:
    if file.size > MAX_DOWNLOAD_BYTES:
        raise RefusedError(TOO_LARGE)
    for pause in DOWNLOAD_PAUSES:
        try:
            return await (await link.platform()).download(file)
        except RefusedError:
            raise
        except PlatformError:
            await asyncio.sleep(pause)
    return await (await link.platform()).download(file)


async def _parts(home: Home, origin: Origin, file: RemoteFile, data: bytes) -> tuple[Part, ...]:
    """A file that the model cannot take is kept where its tools can."""
    try:
        if is_sound(file):
            return (await heard(home, file, data),)
        return (await in_thread(partial(owner_message, "", [(file.name, data)], home.scrub))).parts
    except LimpetError as error:
        path = await in_thread(partial(_keep, home, origin, file.name, data))
        return (_unread(file.name, f"{error} It is saved as {path}"),)


def _keep(home: Home, origin: Origin, name: str, data: bytes) -> Path:
    harmless = re.sub(r"[^\w.-]+", "_", name)[-60:]
    path = origin.workspace.resolve() / f"received-{secrets.token_hex(3)}-{harmless}"
    FileLabels(home.database).set([path], outside=True)
    disk.write_file(path, BytesIO(data), 0o600)
    return path


def _unread(name: str, why: str) -> Note:
    return Note(f"[Attached, but not read: {name}. {why}]", "attachment", name)
