"""The files that have systemd or launchd run the service for this user."""

import os
import plistlib
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs

from limpet.errors import LimpetError

LABEL = "org.limpet.service"
UNIT_MARK = "LIMPET_UNIT"
"""Set in a service that the system started, so that an update asks the system to start it again."""
_KEPT_VARIABLES = ("LIMPET_HOME", "PATH", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_CACHE_HOME")


class Unit(NamedTuple):
    path: Path
    text: str
    enable: str
    disable: str
    start: list[str]


def user_unit(platform: str) -> Unit:
    command = [sys.executable, "-P", "-m", "limpet", "serve", "--no-browser"]
    variables = {name: os.environ[name] for name in _KEPT_VARIABLES if os.environ.get(name)}
    if "LIMPET_HOME" in variables:
        variables["LIMPET_HOME"] = str(Path(variables["LIMPET_HOME"]).expanduser().resolve())
    variables[UNIT_MARK] = platform
    if platform == "linux":
        return _systemd(command, variables)
    if platform == "darwin":
        return _launchd(command, variables)
    raise LimpetError("Only systemd and launchd are supported. Have your system run `limpet start` at login.")


def _systemd(command: list[str], variables: dict[str, str]) -> Unit:
    lines = [
        "[Unit]",
        "Description=Limpet",
        "",
        "[Service]",
        f"ExecStart={' '.join(map(_quoted, command))}",
        *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
        # Standard output holds a sign-in link, which does not belong in the journal.
        "StandardOutput=null",
        "Restart=on-failure",
        "RestartSec=5",
        "",
        "[Install]",
        "WantedBy=default.target",
        "",
    ]
    path = platformdirs.user_config_path("systemd") / "user" / "limpet.service"
    enable, disable = "systemctl --user enable --now limpet", "systemctl --user stop limpet"
    return Unit(path, "\n".join(lines), enable, disable, ["systemctl", "--user", "start", "limpet"])


def _launchd(command: list[str], variables: dict[str, str]) -> Unit:
    job = {
        "Label": LABEL,
        "ProgramArguments": command,
        "EnvironmentVariables": variables,
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
    enable = f"launchctl bootstrap gui/$(id -u) {shlex.quote(str(path))}"
    disable = f"launchctl bootout gui/$(id -u)/{LABEL}"
    return Unit(path, plistlib.dumps(job).decode(), enable, disable, ["launchctl", "start", LABEL])


def _quoted(word: str) -> str:
    """By the rules of systemd.syntax(7), where % starts a specifier."""
    return '"' + word.translate({ord("\\"): "\\\\", ord('"'): '\\"', ord("%"): "%%", ord("\n"): "\\n"}) + '"'
