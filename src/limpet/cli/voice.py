"""Talking aloud from the terminal, which shows what is heard and takes what must be typed."""

import asyncio
import io
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import click

from limpet.cli.common import is_interactive, printable, say, with_assistant
from limpet.cli.hud import also_on_hud
from limpet.errors import UsageError

if TYPE_CHECKING:
    from limpet.assistant import Assistant
    from limpet.core.events import Answer, Approval, Event
    from limpet.voice.events import VoiceEvent
    from limpet.voice.session import Session


@click.command()
@click.option("--no-wake", is_flag=True, help="Answer whatever is said, without the wake phrase.")
@click.option(
    "--input",
    "recording",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Play this file in real time, in place of the microphone.",
)
@click.option("--output", type=click.File("wb", lazy=True), help="Record the loudspeaker here, as WAV.")
@with_assistant
async def voice(
    assistant: "Assistant", no_wake: bool, recording: Path | None, output: BinaryIO | None
) -> None:
    """Talk aloud. Say the wake phrase, or press Enter before and after you speak. Ctrl-C ends it."""
    from limpet.documents import read_bytes
    from limpet.voice import require_extra

    if output and not recording:
        raise UsageError("--output records the answer to a file. Give that file with --input.")
    if output and recording and _is_same_file(recording, Path(output.name)):
        raise UsageError(f"--output would overwrite the recording, {recording}. Name another file.")
    require_extra()
    from limpet.voice.audio import decode
    from limpet.voice.recordings import Recordings
    from limpet.voice.session import Session
    from limpet.voice.sound_card import SoundCard

    settings = assistant.parts.settings.voice
    console = _Console("Listening." if no_wake else f'Say "{settings.wake_phrase}", or press Enter to talk.')
    files = Recordings(decode(read_bytes(recording), str(recording))) if recording else None
    await assistant.home.choose_model()
    if output:
        output.flush()  # It opens now, so that a bad path is known before anything is said.
    async with also_on_hud(assistant.home.paths, console.show) as show:
        session = Session(
            assistant,
            files or SoundCard(settings, show),
            show,
            wake=not no_wake,
            screen=console.ask if is_interactive() else None,
            chat=assistant.session(channel="voice"),
            watch=console.watch,
        )
        typing = asyncio.create_task(console.read_keys(session))
        try:
            await session.run()
        finally:
            typing.cancel()
            await asyncio.wait([typing])
            if files and output:
                files.save(output)
    if files and not console.has_heard:
        hint = "" if no_wake else f' Begin it with "{settings.wake_phrase}", or add --no-wake.'
        if session.is_locked:
            hint = " Voice stayed locked. Say the passphrase alone first, or pipe it in."
        say(f"Limpet heard no request in {recording}.{hint}")
    if files and console.failure:
        raise click.exceptions.Exit(console.failure)


def _is_same_file(existing: Path, other: Path) -> bool:
    return other.exists() and existing.samefile(other)


class _Console:
    def __init__(self, greeting: str) -> None:
        self._greeting = greeting
        self._question: asyncio.Future[str] | None = None
        self._is_locked = self._is_pressed = False
        self.has_heard = False
        self.failure = 0
        """The exit status of the last turn that failed."""

    def show(self, event: "VoiceEvent") -> None:
        from limpet.voice.events import Notified, Problem, StateChanged, ToolRunning, Transcript

        match event:
            case StateChanged("locked") if not self._is_locked:
                self._is_locked = True
                say("Locked. Say the passphrase after the wake phrase, or type it here.")
            case StateChanged("waiting" | "listening") if self._greeting or self._is_locked:
                say(f"Unlocked. {self._greeting}".strip() if self._is_locked else self._greeting)
                self._greeting, self._is_locked = "", False
            case Transcript(text, final=True):
                self.has_heard = True
                say(f"> {text}")
            case ToolRunning(str(tool)):
                say(f"[{tool}]")
            case Notified(text) | Problem(text):
                say(text)

    def watch(self, event: "Event") -> None:
        from limpet.core.events import Done, Failed

        if isinstance(event, Done):
            click.echo(printable(event.text))
        elif isinstance(event, Failed) and event.kind != "cancelled":
            self.failure = event.as_error().exit_status

    async def ask(self, approval: "Approval") -> "Answer":
        from limpet.cli.approval import ANSWERS
        from limpet.cli.wording import approval_text

        say(approval_text(approval))
        self._question = asyncio.get_running_loop().create_future()
        return ANSWERS.get((await self._question).strip().lower(), "no")

    async def read_keys(self, session: "Session") -> None:
        from limpet.vault.passphrase import PassphraseError

        async for line in _lines():
            if self._question and not self._question.done():
                self._question.set_result(line)
            elif line.strip() and not session.is_locked:
                say("Typing is only for the passphrase and approvals. Say it aloud, or use `limpet chat`.")
            elif line.strip():
                try:
                    await session.unlock(line)
                except PassphraseError as error:
                    say(str(error))
            elif is_interactive():
                self._is_pressed = not self._is_pressed
                (session.press if self._is_pressed else session.release)()
                say("Talk, then press Enter again." if self._is_pressed else "Got it.")


async def _lines() -> AsyncIterator[str]:
    from limpet.system.threads import in_thread

    # Unbuffered: a thread that waits inside `sys.stdin` would hold its lock through the exit.
    with _unseen_typing(), io.FileIO(sys.stdin.fileno(), closefd=False) as keys:
        while line := await in_thread(keys.readline):
            yield line.decode(errors="replace")


@contextmanager
def _unseen_typing() -> Iterator[None]:
    """A line may be the passphrase."""
    if sys.platform != "win32" and sys.stdin.isatty():
        import termios

        usual = termios.tcgetattr(sys.stdin)
        termios.tcsetattr(sys.stdin, termios.TCSANOW, [*usual[:3], usual[3] & ~termios.ECHO, *usual[4:]])
        try:
            yield
        finally:
            termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)
    else:
        yield
