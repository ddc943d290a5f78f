"""Sends one message of any length: in pieces, at the platform's pace, and going on from where it stopped."""

import asyncio
import hashlib
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from limpet.channels.conversations import Correspondent
from limpet.channels.link import Link
from limpet.channels.platform import (
    MarkupRefusedError,
    Outgoing,
    Platform,
    RefusedError,
    RetryAfterError,
    Upload,
)
from limpet.channels.questions import answer_buttons, how_to_answer
from limpet.channels.text.pieces import Piece
from limpet.documents import DocumentError, media_type, read_bytes
from limpet.notifications import Notification
from limpet.system.threads import in_thread


class Sender:
    def __init__(self, link: Link) -> None:
        self._link = link
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._free_at: dict[str, float] = {}
        self._since = time.time()
        self._unfinished: set[str] = set()

    async def send(self, to: Correspondent, letter: Notification, record: Callable[[int], None]) -> None:
        """`record` hears how many pieces have gone."""
        platform, text, approval = await self._link.platform(), letter.text, letter.approval
        limits = platform.limits
        buttons = answer_buttons(approval) if approval and limits.buttons else ()
        if approval:
            text += f"\n\n{how_to_answer(approval, has_buttons=limits.buttons)}"
        words = await in_thread(lambda: platform.pieces(text))
        parts: list[Piece | Path] = [*words, *map(Path, letter.files)]
        # One from the future was posted before the clock was put back, perhaps by an earlier process.
        retried = not self._since <= letter.time <= time.time() or letter.id in self._unfinished
        self._unfinished.add(letter.id)
        for number, part in enumerate(parts[letter.progress :], start=letter.progress + 1):
            envelope = Outgoing(
                key=_key(f"{letter.id} {number}"),
                text="",
                buttons=buttons if number == len(words) else (),
                retried=retried and number == letter.progress + 1,
            )
            await self._paced(to, envelope, part)
            record(number)
        self._unfinished.remove(letter.id)

    async def send_once(self, to: Correspondent, line: str) -> None:
        """Past the outbox: for a stranger, of whom it is to keep nothing, or when the disk is full."""
        platform = await self._link.platform()
        envelope = Outgoing(key=_key(f"{to.address} {line}"), text="")
        await _send_piece(platform, to.address, envelope, platform.pieces(line)[0])

    async def _paced(self, to: Correspondent, envelope: Outgoing, part: Piece | Path) -> None:
        async with self._turns[to.address]:
            while True:
                await asyncio.sleep(self._free_at.get(to.address, 0) - time.monotonic())
                platform = await self._link.platform()
                pause = platform.limits.group_pause if to.is_group else platform.limits.pause
                try:
                    if isinstance(part, Path):
                        return await _send_file(platform, to.address, envelope.key, part)
                    return await _send_piece(platform, to.address, envelope, part)
                except RetryAfterError as error:
                    pause = max(pause, error.seconds)
                finally:
                    self._free_at[to.address] = time.monotonic() + pause


def _key(identity: str) -> str:
    return hashlib.sha256(identity.encode()).hexdigest()[:25]


async def _send_piece(platform: Platform[Any], address: str, envelope: Outgoing, piece: Piece) -> None:
    try:
        await platform.send(address, replace(envelope, text=piece.formatted))
    except MarkupRefusedError:
        try:
            await platform.send(address, replace(envelope, text=piece.plain, formatted=False))
        except MarkupRefusedError as error:
            raise RefusedError(str(error)) from None


async def _send_file(platform: Platform[Any], address: str, key: str, path: Path) -> None:
    """A file that cannot go is named, so that the reader does not wait for it."""
    most = platform.limits.upload_bytes
    try:
        data = await in_thread(lambda: read_bytes(path, most + 1))
        if len(data) > most:
            raise RefusedError(
                f"A bot here can send {f'{most / 1e6:.0f} MB at most' if most else 'no files'}."
            )
        await platform.upload(
            address, Upload(key=key, name=path.name, data=data, image_type=media_type(data))
        )
    except (RefusedError, DocumentError) as error:
        excuse = platform.markup.literal(f"I could not send {path.name}. {error}")
        await platform.send(address, Outgoing(key=key, text=excuse, formatted=False))
