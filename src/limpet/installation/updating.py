"""Replacing Limpet with a newer one, all or nothing.

This process's own files change under it, so whatever needs more of Limpet runs in another.
"""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import metadata
from pathlib import Path

from limpet.errors import LimpetError
from limpet.installation import extras
from limpet.installation.checkout import fetch_news, moved_forward
from limpet.installation.installers import installer
from limpet.installation.programs import PIP_INSTALL, run
from limpet.installation.source import PINS, Source

LIMPET = (sys.executable, "-P", "-m", "limpet")


class Update:
    def __init__(self, source: Source, scratch: Path) -> None:
        self._source = source
        self._scratch = scratch
        self._environment = Path(sys.prefix)
        self._installer = installer(self._environment, source, extras.installed())
        self._folder = source.path if source.path and source.path.is_dir() else None
        self._has_news = False

    def prepare(self) -> bool:
        """Fetch the new version, and say whether it differs from this one. Nothing changes yet."""
        self._require_replaceable()
        if self._source.path and not self._source.path.exists():
            raise LimpetError(f"{self._source} is gone. Name a newer wheel or git URL: limpet update SOURCE")
        self._has_news = bool(self._folder and fetch_news(self._folder))
        if self._has_news:
            return True
        if self._folder and self._source.editable:
            return _has_changed_since_installing(self._folder)
        staged = self._scratch / "staged"
        run(
            *PIP_INSTALL,
            "--no-deps",
            "--no-compile",
            "--target",
            staged,
            *self._source.arguments("limpet", []),
        )
        (new,) = metadata.distributions(path=[str(staged)])
        return self._source != Source.of("limpet") or _contents(new) != _contents(
            metadata.distribution("limpet")
        )

    def apply(self, backup: Path | None) -> None:
        with ExitStack() as undone_on_failure:
            undone_on_failure.enter_context(_kept_aside(self._environment))
            if self._folder and self._has_news:
                undone_on_failure.enter_context(moved_forward(self._folder))
            for command in self._installer.commands:
                run(*command, variables=self._installer.variables | self._pinned())
            self._try_out(backup)

    def _require_replaceable(self) -> None:
        if sys.platform == "win32":
            cause, join = "Windows cannot replace a running program", subprocess.list2cmdline
        elif sys.prefix == sys.base_prefix or not os.access(self._environment.parent, os.W_OK):
            cause, join = f"{self._environment} is not a virtual environment of your own", shlex.join
        else:
            return
        commands = " and ".join(f"`{join(command)}`" for command in self._installer.commands)
        raise LimpetError(f"{cause}. Run `limpet stop` and `limpet export FILE`, then {commands}.")

    def _pinned(self) -> dict[str, str]:
        """As variables, since pipx would remember an option and later miss its file."""
        pins = (self._folder or self._scratch / "staged" / "limpet") / PINS
        return dict.fromkeys(("PIP_CONSTRAINT", "UV_CONSTRAINT"), pins.as_uri()) if pins.exists() else {}

    def _try_out(self, backup: Path | None) -> None:
        """In homes of its own: once it has opened the owner's, the old version may not be able to."""
        # The service is tried on an empty one, where it has no job to run and no chat app to answer.
        empty = {"LIMPET_HOME": str(self._scratch / "empty"), "LIMPET_VOICE": "false"}
        with ExitStack() as stack:
            stack.callback(_quietly, "stop", variables=empty)
            _quietly("start", "--host", "127.0.0.1", "--port", "0", variables=empty)
        if backup:
            copy = {"LIMPET_HOME": str(self._scratch / "copy")}
            _quietly("restore", backup, variables=copy)
            _quietly("sessions", "--json", variables=copy)


def _quietly(*arguments: str | Path, variables: dict[str, str]) -> None:
    done = subprocess.run([*LIMPET, *arguments], env=os.environ | variables, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2].removeprefix("limpet: ")
        raise LimpetError(f"The new version failed at `limpet {arguments[0]}`: {said.rstrip('.')}.")


def _has_changed_since_installing(checkout: Path) -> bool:
    """As after a `git pull` by hand, which brings no libraries and restarts no service."""
    (record,) = (file for file in metadata.files("limpet") or () if file.name == "direct_url.json")
    installed = Path(record.locate()).stat().st_mtime
    files = (checkout / "pyproject.toml", checkout / PINS, *checkout.glob("src/**/*.py"))
    return any(file.stat().st_mtime > installed for file in files)


def _contents(package: metadata.Distribution) -> dict[str, str]:
    ours = (file for file in package.files or () if file.parts[0] == "limpet" or file.name == "METADATA")
    return {str(file): file.hash.value for file in ours if file.hash and file.suffix != ".pyc"}


@contextmanager
def _kept_aside(environment: Path) -> Iterator[None]:
    """No installer can take back what it did to the libraries, so a copy of them all waits next door."""
    copy = environment.with_name(f"{environment.name}-before-update")
    shutil.rmtree(copy, ignore_errors=True)
    try:
        shutil.copytree(environment, copy, symlinks=True)
    except BaseException:
        shutil.rmtree(copy, ignore_errors=True)
        raise
    try:
        yield
    except BaseException:
        shutil.rmtree(environment, ignore_errors=True)
        copy.rename(environment)
        raise
    shutil.rmtree(copy, ignore_errors=True)
