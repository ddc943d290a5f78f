"""`limpet hud`: the app's HUD page in a window of its own, and what feeds it from the terminal."""

import asyncio
import os
import shutil
import subprocess
import sys
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import TYPE_CHECKING

import click

from limpet.cli.common import say
from limpet.errors import LimpetError
from limpet.paths import Paths
from limpet.server.links import new_link
from limpet.system.presence import find_service

if TYPE_CHECKING:
    from limpet.voice.events import Show, VoiceEvent

WINDOW_SECONDS = 20
POLL_SECONDS = 0.2
BROWSERS = (
    *("chromium", "chromium-browser", "google-chrome", "microsoft-edge", "brave-browser"),
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
)
"""Those that open a page in a bare window."""


@click.command()
@click.option("--no-browser", is_flag=True, help="Only print the sign-in link.")
def hud(no_browser: bool) -> None:
    """Show what voice is doing, in a small window that stays on top where the desktop allows."""
    paths = Paths.discover()
    if not (service := find_service(paths)):
        raise LimpetError("The HUD needs the service. Start it with `limpet start --voice`.")
    link = f"{new_link(paths, service.url)}#/hud"
    has_screen = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if no_browser or not has_screen:
        say("This link opens the HUD and signs you in, once:")
        click.echo(link)
    elif browser := next(filter(None, map(shutil.which, BROWSERS)), None):
        say(_open_window(browser, link))
    else:
        from limpet.system.opener import open_on_screen

        asyncio.run(open_on_screen(link))
        say("The HUD is open in a tab, not on top. A window of its own needs Chrome, Chromium or Edge.")


def _open_window(browser: str, link: str) -> str:
    """Only X11 lets one program keep another's window on top."""
    is_x11 = sys.platform == "linux" and not os.environ.get("WAYLAND_DISPLAY")
    before = _windows() if is_x11 and shutil.which("wmctrl") else None
    nothing = subprocess.DEVNULL
    child = subprocess.Popen(
        [browser, f"--app={link}"], stdin=nothing, stdout=nothing, stderr=nothing, start_new_session=True
    )
    if before is None:
        cure = "install wmctrl, or press" if is_x11 else "press"
        return f'The HUD is open, but not on top. For that, {cure} "Keep on top" in it.'
    deadline = time.monotonic() + WINDOW_SECONDS
    while not (opened := _windows() - before):
        if child.poll() or time.monotonic() > deadline:
            raise LimpetError(f"{browser} opened no window. `limpet hud --no-browser` prints a link instead.")
        time.sleep(POLL_SECONDS)
    _wmctrl("-i", "-r", opened.pop(), "-b", "add,above")
    return "The HUD is open, on top of other windows."


def _windows() -> set[str]:
    """A bare window's class is made from the address that it was opened at."""
    rows = (line.split() for line in _wmctrl("-lx").splitlines())
    return {row[0] for row in rows if "__signin" in row[2]}


def _wmctrl(*arguments: str) -> str:
    command = ["wmctrl", *arguments]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False).stdout


@asynccontextmanager
async def also_on_hud(paths: Paths, show: "Show") -> AsyncIterator["Show"]:
    """A `show` that passes each event on to the service too, if one is running."""
    from concurrent.futures import ThreadPoolExecutor

    from limpet.cli.remote import RemoteAssistant
    from limpet.progress import silent
    from limpet.voice.events import Asking

    def send(event: "VoiceEvent") -> None:
        with suppress(LimpetError):
            if service := find_service(paths):
                RemoteAssistant(service, silent).tell({"type": "show_voice", "event": event})

    def both(event: "VoiceEvent") -> None:
        show(event)
        if not isinstance(event, Asking):  # It is answered in the terminal.
            in_order.submit(send, event)

    in_order = ThreadPoolExecutor(1, "hud")
    try:
        yield both
    finally:
        await asyncio.to_thread(in_order.shutdown)
