"""Running pip, git and the like."""

import os
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from limpet.errors import LimpetError

PIP_INSTALL = (sys.executable, "-P", "-m", "pip", "install", "--quiet", "--disable-pip-version-check")


def run(*command: str | Path, variables: Mapping[str, str] | None = None) -> str:
    """Returns what it printed. What it has to complain of goes straight to the owner."""
    name = command[3] if command[1:3] == ("-P", "-m") else command[0]
    try:
        done = subprocess.run(
            command,
            env={**os.environ, **(variables or {})},
            stdout=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            check=True,
        )
    except FileNotFoundError:
        raise LimpetError(f"This needs {name}. Put it on the PATH.") from None
    except subprocess.CalledProcessError as error:
        sys.stderr.write(error.stdout)
        raise LimpetError(f"{name} failed, for the reason above.") from None
    return done.stdout.strip()
