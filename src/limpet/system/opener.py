"""Shows a file or a web page in the program that the desktop has for it."""

import asyncio
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from limpet.errors import LimpetError
from limpet.vault.keys import environment_without_keys

FAILURE_SECONDS = 1
"""An opener that is still running after this long has become the viewer."""


async def open_on_screen(target: Path | str) -> None:
    """A file, or an http(s) address. Opening can run a program, so the caller must vouch for a file."""
    if isinstance(target, str) and not re.match("https?://", target, re.IGNORECASE):
        raise LimpetError("Only an address that starts with https:// or http:// can be opened.")
    try:
        await asyncio.to_thread(_open, target)
    except OSError as error:
        raise LimpetError(f"Cannot open {target}: {error.strerror}. Open it yourself.") from None


def _open(target: Path | str) -> None:
    argument = str(target.absolute()) if isinstance(target, Path) else target  # Never starts like an option.
    if sys.platform == "win32":
        os.startfile(argument)
    elif sys.platform == "darwin":
        _launch("open", argument)
    elif os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"):
        _launch("xdg-open", argument)
    else:
        raise LimpetError(f"Limpet has no screen here. Open {argument} yourself.")


def _launch(program: str, argument: str) -> None:
    nothing = subprocess.DEVNULL
    try:
        child = subprocess.Popen(
            [program, argument],
            stdin=nothing,
            stdout=nothing,
            stderr=nothing,
            start_new_session=True,
            env=environment_without_keys(),
        )
    except FileNotFoundError:
        raise LimpetError(f"{program} is not installed. Install it, or open {argument} yourself.") from None
    with suppress(subprocess.TimeoutExpired):
        if child.wait(FAILURE_SECONDS):
            raise LimpetError(
                f"No program would open {argument}. Choose one for it in the desktop's settings."
            )
