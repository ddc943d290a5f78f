"""Runs the system's own programs: with no shell, and without Limpet's keys."""

import subprocess
from tempfile import TemporaryFile

from limpet.core.tool import ToolError
from limpet.vault.keys import environment_without_keys

SECONDS = 60
"""Long enough to answer the question that macOS asks the first time."""
MAX_OUTPUT_BYTES = 1_000_000

_PACKAGES = {
    "gio": "libglib2.0-bin",
    "pactl": "pulseaudio-utils",
    "wl-copy": "wl-clipboard",
    "wl-paste": "wl-clipboard",
}


class ProgramError(ToolError):
    """It ran, and failed."""


def run(program: str, *arguments: str, text: str = "", **variables: str) -> str:
    """What it prints, given `text` to read and `variables` in its environment."""
    # Files, not pipes: a launched app or the clipboard's keeper holds them open long after the call.
    with TemporaryFile() as output, TemporaryFile() as errors:
        try:
            status = subprocess.run(
                [program, *arguments],
                input=text.encode(),
                stdout=output,
                stderr=errors,
                env=environment_without_keys() | variables,
                timeout=SECONDS,
                start_new_session=True,
            ).returncode
        except FileNotFoundError:
            raise ToolError(f"This needs {program}. Install {_PACKAGES.get(program, program)}.") from None
        except subprocess.TimeoutExpired:
            raise ToolError(f"{program} did not answer. A dialog may be waiting on the screen.") from None
        said = errors if status else output
        said.seek(0)
        printed = said.read(MAX_OUTPUT_BYTES).decode(errors="replace")
    if status:
        raise ProgramError(f"{program} failed: {' '.join(printed.split())[:300] or 'it gave no reason'}")
    return printed
