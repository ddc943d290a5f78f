"""The commands with which pip, pipx or `uv tool` replaces the Limpet that it installed."""

import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

from limpet.installation.programs import PIP_INSTALL
from limpet.installation.source import Source

_UV_RECEIPT = "uv-receipt.toml"


class Installer(NamedTuple):
    commands: list[list[str]]
    variables: dict[str, str]


def installer(environment: Path, source: Source, extras: list[str]) -> Installer:
    """The version number may not have changed, so each is told to install in any case."""
    target = source.arguments("limpet", extras)
    if (environment / _UV_RECEIPT).exists():
        options = [
            "--quiet",
            "--compile-bytecode",
            "--python",
            sys.executable,
            "--reinstall-package",
            "limpet",
        ]
        command = ["uv", "tool", "install", *options, *_added_with_uv(environment), *target]
        return Installer([command], {"UV_TOOL_DIR": str(environment.parent)})
    if (environment / "pipx_metadata.json").exists():
        suffix = environment.name.removeprefix("limpet")
        command = ["pipx", "install", "--quiet", "--force", *[f"--suffix={suffix}"] * bool(suffix), *target]
        return Installer([command], {"PIPX_HOME": str(environment.parent.parent)})
    return Installer([[*PIP_INSTALL, "--force-reinstall", "--no-deps", *target], [*PIP_INSTALL, *target]], {})


def _added_with_uv(environment: Path) -> list[str]:
    """uv removes whatever is not named again, such as a plugin's library."""
    receipt = tomllib.loads((environment / _UV_RECEIPT).read_text(encoding="utf-8"))
    options = []
    for each in receipt["tool"]["requirements"][1:]:
        name, extras = each["name"], each.get("extras", [])
        if "marker" not in each and (source := Source.of(name)):
            options += [
                "--with-editable" if source.editable else "--with",
                source.arguments(name, extras)[-1],
            ]
        else:
            requirement = f"{name}[{','.join(extras)}]{each.get('specifier', '')};{each.get('marker', '')}"
            options += ["--with", requirement.removesuffix(";")]
    return options
