"""Tools for apps, and for the keys that are sent to them."""

from typing import Annotated

from msgspec import Meta

from limpet.core.effects import Action, Effect
from limpet.core.messages import PRIVATE
from limpet.core.tool import Arguments, Tool, ToolContext, ToolError, ToolResult, tool
from limpet.integrations.desktop.interface import App, missing
from limpet.integrations.desktop.keys import read_chord
from limpet.integrations.desktop.names import app_named
from limpet.integrations.desktop.rights import harmless_if_clean, if_able
from limpet.integrations.desktop.system import desktop

MAX_TYPED = 2000


def _installed(name: str) -> App:
    return app_named(name, desktop().installed())


def _opening(arguments: Arguments, context: ToolContext) -> Action:
    if context.origin.guest:  # It will be denied, and must not learn from an error what is installed.
        return Action(Effect.DESKTOP)
    path = _installed(arguments["app"]).path
    # Where Limpet can write, a model could have made the "app", to have it run outside the sandbox.
    places = (path.parent.resolve(), path.resolve())
    could_be_planted = any(each.is_relative_to(folder) for each in places for folder in context.writable)
    return Action(Effect.CONTROL if could_be_planted else Effect.DESKTOP, (str(path),))


@tool(
    effect=Effect.DESKTOP,
    assess=_opening,
    missing=missing,
    fits=if_able(lambda arguments: _installed(arguments["app"])),
)
def open_app(context: ToolContext, app: str) -> str:
    """Open or launch an installed application, or switch to its window."""
    found = _installed(app)
    if context.action and context.action.targets != (str(found.path),):
        raise ToolError("The installed apps have just changed. Try again.")
    desktop().open(found)
    return f"Opened {found.name}."


@tool(
    effect=Effect.DESKTOP,
    assess=harmless_if_clean("app"),
    missing=missing,
    fits=if_able(lambda arguments: desktop().running([_installed(arguments["app"])])),
)
def close_app(app: str) -> str:
    """Close or quit an application. It is never forced, so it may offer to save."""
    found = _installed(app)
    desktop().close(found)
    return f"Asked {found.name} to close."


@tool(effect=Effect.READ, missing=missing)
def list_apps(running: bool = False) -> ToolResult:
    """List the installed applications, or those that are running."""
    apps = desktop().installed()
    names = {app.name for app in (desktop().running(apps) if running else apps)}
    return ToolResult(", ".join(sorted(names, key=str.casefold)) or "There are none.", label=PRIVATE)


# Both name their app: after an approval, the window in front is the one in which the owner answered.
@tool(effect=Effect.CONTROL, target="app", missing=missing)
def type_text(app: str, text: Annotated[str, Meta(max_length=MAX_TYPED)]) -> str:
    """Type text on the keyboard into a running application."""
    if not text.replace("\n", "").replace("\t", "").isprintable():
        raise ToolError("The text holds characters that cannot be seen. For keys, use press_keys.")
    found = _installed(app)
    desktop().type(found, text)
    return f"Typed it into {found.name}."


@tool(effect=Effect.CONTROL, target="app", missing=missing)
def press_keys(app: str, keys: str) -> str:
    """Press a key or keyboard shortcut in a running application: enter, pagedown, ctrl+s, cmd+t."""
    found = _installed(app)
    desktop().press(found, read_chord(keys))
    return f"Pressed {keys} in {found.name}."


def app_tools() -> list[Tool]:
    return [open_app, close_app, list_apps, type_text, press_keys]
