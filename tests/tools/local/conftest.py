"""The file tools and the shell, on a workspace of their own."""

import asyncio
from dataclasses import replace

import pytest

from limpet.files import labels
from limpet.settings.schema import Settings
from limpet.tools import sandbox
from limpet.tools.files import file_tools
from limpet.tools.shell import running, shell_tools
from tests.fakes.context import make_context


class Hands:
    """Calls tools as the core does. Keywords that name a context field change the context."""

    def __init__(self, database, paths, workspace):
        self.database, self.paths, self.workspace = database, paths, workspace
        self.context = make_context(workspace, protected=(paths.data,))
        self.restart()

    def restart(self, **settings):
        made = file_tools(self.database, self.paths) + shell_tools(
            self.database, Settings(**settings), self.paths
        )
        self.tools = {each.name: each for each in made}

    def judge(self, name, **given):
        changes = {key: given.pop(key) for key in list(given) if hasattr(self.context, key)}
        context, arguments = replace(self.context, **changes), self.tools[name].validate(given)
        return arguments, replace(context, action=self.tools[name].action(arguments, context))

    async def __call__(self, name, **given):
        return await self.tools[name].run(*await asyncio.to_thread(self.judge, name, **given))

    async def sh(self, command, **given):
        return await self("run_shell", command=command, **given)

    def put(self, name, content="text\n"):
        path = self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path


@pytest.fixture
def owner(tmp_path, monkeypatch):
    """A home folder of the test's own."""
    home = tmp_path / "owner"
    home.mkdir()
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(labels, "_downloads_folder", lambda: home / "Downloads")
    return home


@pytest.fixture
def hands(database, paths, tmp_path, owner):
    return Hands(database, paths, tmp_path / "work")


@pytest.fixture
def use_sandbox(paths, monkeypatch):
    def use(name):
        found = next(
            (each for each in [*sandbox.candidates(), sandbox.UNCONFINED] if each.name == name), None
        )
        if found is None or not sandbox.works(found, paths):
            pytest.skip(f"{name} does not work here")
        monkeypatch.setattr(running, "best_sandbox", lambda paths: found)
        return name

    return use


@pytest.fixture(params=["bubblewrap", "landlock"])
def walls(request, use_sandbox):
    return use_sandbox(request.param)


@pytest.fixture
def bubblewrap(use_sandbox):
    return use_sandbox("bubblewrap")
