"""A crab's own Python environment.

Its shell can only read the environment, and installing cannot see the box. So the one step that has a network
runs nothing that the crab wrote, and has no file to send.
"""

import asyncio
import re
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import urlsplit

import pip

from limpet.core.tool import ToolError
from limpet.paths import Paths, private_folder
from limpet.settings import Settings
from limpet.tools.sandbox import UNCONFINED, best_sandbox, run
from limpet.tools.sandbox.process import Limits, Outcome
from limpet.tools.sandbox.reach import Reach

MAX_PACKAGES = 10
_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
_ARCHIVE = re.compile(r".*\.(whl|zip|tar|gz|bz2|xz|tgz)", re.IGNORECASE)


class Environment:
    def __init__(self, folder: Path, settings: Settings, paths: Paths) -> None:
        self.folder = folder
        self._settings = settings
        self._paths = paths
        self._python = folder / "bin" / "python"

    def activated(self, command: str) -> str:
        folder = shlex.quote(str(self.folder))
        return f'export VIRTUAL_ENV={folder} PATH={folder}/bin:"$PATH"; {command}'

    async def ensure(self) -> None:
        if not self._python.exists():
            made = await self._run(
                [_real(sys.executable), "-I", "-m", "venv", "--without-pip", "--clear", "."]
            )
            if made.failed:
                raise ToolError(f"Cannot make your Python environment: {made.output}")

    async def install(self, names: Sequence[str]) -> Outcome:
        if not 0 < len(names) <= MAX_PACKAGES or not all(map(_is_name, names)):
            raise ToolError(
                f"Give 1 to {MAX_PACKAGES} package names, with no version, option, path or address."
            )
        await self.ensure()
        folder = Path(_real(pip.__file__)).parent
        index = self._settings.crab.package_index
        options = ["--quiet", "--no-input", "--no-cache-dir", "--disable-pip-version-check", "--retries=1"]
        if index:
            options.append(f"--index-url={index}")
            if index.startswith("http://"):  # The owner chose it, and pip would silently pass it over.
                options.append(f"--trusted-host={urlsplit(index).hostname}")
        runner = str(folder / "__pip-runner__.py")
        command = [str(self._python), "-I", runner, "install", *options, "--", *names]
        return await self._run(command, (folder,), self._settings.sandbox.hosts)

    async def _run(
        self, command: Sequence[str], readable: tuple[Path, ...] = (), hosts: Sequence[str] | None = None
    ) -> Outcome:
        sandbox = await asyncio.to_thread(best_sandbox, self._paths)
        if sandbox is UNCONFINED or (hosts is not None and not sandbox.has_proxy):
            raise ToolError("This machine's sandbox cannot do that safely. Use the standard library.")
        reach = Reach(
            private_folder(self.folder), (self.folder,), readable, (self._paths.data, self._paths.config)
        )
        return await run(sandbox, shlex.join(command), reach, Limits.of(self._settings), hosts, self._paths)


def _real(path: str) -> str:
    return str(Path(path).resolve())


def _is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name) and not _ARCHIVE.fullmatch(name))
