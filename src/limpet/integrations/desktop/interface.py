"""What the tools ask of a desktop. Every method blocks, and raises `ToolError` with the cause and cure."""

import os
import sys
from pathlib import Path
from typing import Literal, NamedTuple, Protocol

PLATFORM = sys.platform

Button = Literal["left", "right"]
Transport = Literal["play", "pause", "next", "previous"]


class App(NamedTuple):
    name: str
    path: Path
    """Its desktop entry or its bundle."""
    window_classes: tuple[str, ...] = ()
    """What its windows are known by under X11."""


class Tab(NamedTuple):
    title: str
    url: str
    """Empty where the system does not tell."""
    window: str


class Volume(NamedTuple):
    percent: int
    muted: bool


class Track(NamedTuple):
    player: str
    playing: bool
    title: str


class Chord(NamedTuple):
    modifiers: tuple[str, ...]
    key: str
    """One character, or a name from `keys.NAMED`."""


class Desktop(Protocol):
    def installed(self) -> list[App]: ...
    def running(self, apps: list[App]) -> list[App]: ...
    def open(self, app: App) -> None:
        """Start it, or bring it to the front."""

    def close(self, app: App) -> None:
        """Ask it to, so that it can offer to save."""

    def tabs(self) -> list[Tab]: ...
    def show_tab(self, tab: Tab) -> None: ...
    def close_tab(self, tab: Tab) -> None: ...

    def volume(self) -> Volume: ...
    def set_volume(self, percent: int) -> None: ...
    def set_muted(self, muted: bool) -> None: ...
    def tracks(self) -> list[Track]:
        """What each player has loaded."""

    def control(self, player: str | None, action: Transport) -> None: ...
    def play_from_library(self, query: str) -> bool:
        """Whether Apple Music had it."""

    def clipboard(self) -> str: ...
    def copy(self, text: str) -> None: ...

    def require_screen(self) -> None:
        """Raises if a screenshot would not show what the owner sees."""

    def click(self, x: int, y: int, button: Button, times: int) -> None: ...
    def type(self, app: App, text: str) -> None: ...
    def press(self, app: App, chord: Chord) -> None: ...


def missing() -> str | None:
    if PLATFORM == "win32":
        return "On Windows, Limpet opens web pages and documents, but cannot work the rest of the desktop."
    if PLATFORM != "darwin" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return "Limpet has no desktop here. Start it from a desktop session, where DISPLAY is set."
    return None
