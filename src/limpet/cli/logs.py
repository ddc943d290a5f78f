"""Warnings go to standard error; the rest goes to the log file. Keys reach neither."""

import logging
import os
import sys
from contextlib import suppress

from limpet.errors import LimpetError, UsageError
from limpet.paths import Paths, private_folder
from limpet.vault.keys import Keys

MAX_LOG_BYTES = 2_000_000


def start_logging() -> None:
    name = os.environ.get("LIMPET_LOG_LEVEL", "").upper() or "INFO"
    if name not in logging.getLevelNamesMapping():
        raise UsageError(f"LIMPET_LOG_LEVEL cannot be {name!r}. Use debug, info, warning or error.")
    logging.getLogger("limpet").setLevel(name)
    logging.getLogger().handlers = [_Handler(Paths.discover())]


class _Handler(logging.Handler):
    """Opens the file for each record, which is safe from several processes and costs a quiet run nothing."""

    def __init__(self, paths: Paths) -> None:
        super().__init__()
        self.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(name)s: %(message)s"))
        self._file = paths.log
        self._keys = Keys(paths)
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError, LimpetError):  # A full disk is reported by whatever else it breaks.
            if record.levelno >= logging.WARNING and record.name.startswith("limpet"):
                self._say(self._keys.redact(record.getMessage()))
            self._write(self._keys.redact(self.format(record)))

    def _say(self, warning: str) -> None:
        if warning not in self._said:
            self._said.add(warning)
            print(warning, file=sys.stderr)

    def _write(self, entry: str) -> None:
        if self._file.exists() and self._file.stat().st_size > MAX_LOG_BYTES:
            self._file.replace(self._file.with_suffix(".log.1"))
        private_folder(self._file.parent)
        self._file.touch(mode=0o600)
        with self._file.open("a", encoding="utf-8", errors="replace") as file:
            file.write(f"{entry}\n")
