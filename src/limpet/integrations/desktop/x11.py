"""Windows, keys and browser tabs under X11, through wmctrl and xdotool."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from limpet.core.tool import ToolError
from limpet.integrations.desktop.interface import Tab
from limpet.integrations.desktop.programs import ProgramError, run

MAX_TABS_IN_WINDOW = 100
FOCUS_SECONDS = 3
TITLE_SECONDS = 0.5

_BROWSER = re.compile(r"firefox|librewolf|chromium|google-chrome|brave|microsoft-edge|vivaldi")
_BROWSER_IN_TITLE = re.compile(r" [-—] (?:Mozilla Firefox|LibreWolf|Chromium|Google Chrome|Brave|Vivaldi)$")
_ALIKE_IN_A_ROW = 3


class OpenWindow(NamedTuple):
    id: str
    kind: str
    """Its instance and class, with a point between them. Either may hold points too."""

    def is_of(self, classes: tuple[str, ...]) -> bool:
        return any(self.kind.startswith(f"{each}.") or self.kind.endswith(f".{each}") for each in classes)


def is_wayland() -> bool:
    return bool(os.environ.get("WAYLAND_DISPLAY"))


def require() -> None:
    """Under Wayland these programs would reach only old apps, and say nothing of the others."""
    if is_wayland():
        raise ToolError(
            "Wayland lets no program see the screen or other apps' windows and tabs, close them, click or "
            "type. Do it yourself, or log in to an X11 (Xorg) session."
        )


def xdotool(*arguments: str, text: str = "") -> str:
    require()
    return run("xdotool", *arguments, text=text, LC_ALL="C.UTF-8").strip()


def windows() -> list[OpenWindow]:
    """Oldest first."""
    require()
    try:
        listing = run("wmctrl", "-lx")
    except ProgramError as error:
        if "client list" in str(error):  # What wmctrl says of an empty desktop.
            return []
        raise
    found = re.findall(r"^(0x[0-9a-f]+) +-?\d+ (.+?)  ", listing, re.MULTILINE)
    return [OpenWindow(str(int(number, 16)), kind.casefold()) for number, kind in found]


def active() -> str | None:
    with suppress(ProgramError):
        return xdotool("getactivewindow")
    return None


def focus(window: str) -> None:
    """Keys go to whatever is in front, so nothing is sent unless this has worked."""
    xdotool("windowactivate", window)
    if not _soon(lambda: active() == window, FOCUS_SECONDS):
        raise ToolError("The window would not come to the front. A dialog or the lock screen may cover it.")


def tabs() -> list[Tab]:
    browsers = [each.id for each in windows() if _BROWSER.search(each.kind)]
    before = active()
    found = [Tab(title, "", window) for window in browsers for title in _leaf_through(window)]
    if before and browsers:
        focus(before)
    return found


def show_tab(tab: Tab) -> None:
    is_shown = tab.title in _leaf_through(tab.window)
    # A busy browser may still have a key to act on, and the next key could close the wrong tab.
    if not is_shown or _soon(lambda: _title(tab.window) != tab.title, TITLE_SECONDS):
        raise ToolError("That tab has gone, or has changed its title. List the tabs again.")


def _leaf_through(window: str) -> Iterator[str]:
    """Each tab's title while it is in front, ending where it began. A browser shows X11 no other."""

    def following(current: str) -> str:
        for _ in range(_ALIKE_IN_A_ROW):
            if active() != window:
                raise ToolError("Another window came to the front, so Limpet stopped. Try again.")
            xdotool("key", "--clearmodifiers", "ctrl+Next")
            if _soon(lambda: _title(window) != current, TITLE_SECONDS):
                break
        return _title(window)

    focus(window)
    first = current = _title(window)
    for _ in range(MAX_TABS_IN_WINDOW):
        yield current
        before, current = current, following(current)
        if current in (first, before):
            return


def _title(window: str) -> str:
    return _BROWSER_IN_TITLE.sub("", xdotool("getwindowname", window))


def _soon(is_so: Callable[[], bool], seconds: float) -> bool:
    deadline = time.monotonic() + seconds
    while not is_so():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.02)
    return True
