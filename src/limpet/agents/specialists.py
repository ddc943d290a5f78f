"""A specialist is data: instructions, tools, example requests, perhaps a model.

Built-ins come first, then the owner's files, then the settings; the later of two with one name wins.
"""

import logging
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec

from limpet.errors import LimpetError, UsageError, one_line
from limpet.paths import Paths, write_private
from limpet.settings.loading import MAX_FILE_BYTES, SettingsError, read_toml, validate
from limpet.settings.schema import AgentDefinition, Settings

BUILT_IN = Path(__file__).parent / "builtin"
MAX_STEPS = 20

_FILE_NAME = re.compile(r"[^\W_](?:[\w -]{0,38}[^\W_])?")
_WINDOWS_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)

log = logging.getLogger(__name__)


class Defined(NamedTuple):
    definition: AgentDefinition
    source: Literal["built-in", "file", "settings"]
    path: Path


class Specialists:
    def __init__(self, paths: Paths, settings: Settings) -> None:
        self._paths = paths
        self._gateway = settings.gateway

    def all(self) -> list[AgentDefinition]:
        return [entry.definition for entry in self._entries.values()]

    def get(self, name: str) -> AgentDefinition:
        return self.entry(name).definition

    def entry(self, name: str) -> Defined:
        """The specialist, whatever the name's case, and where it is defined."""
        if found := self._entries.get(_key(name)):
            return found
        known = ", ".join(each.name for each in self.all())
        raise UsageError(f"There is no agent named {name!r}. Use one of: {known}.")

    def problems(self) -> list[str]:
        """What is wrong with each file that was skipped."""
        return self._files[1]

    def pipelines(self) -> dict[str, tuple[str, ...]]:
        return dict(self._gateway.pipelines)

    def steps(self, agents: str | Sequence[str]) -> list[str]:
        """The specialists in a named pipeline, in "a,b" or in a list, all of which exist."""
        if isinstance(agents, str):
            named = {_key(name): steps for name, steps in self._gateway.pipelines.items()}
            agents = named.get(_key(agents), agents.split(","))
        names = [name for name in agents if name.strip()]
        if not 0 < len(names) <= MAX_STEPS:
            raise UsageError(f"A pipeline takes 1 to {MAX_STEPS} agents, as in research,writer.")
        return [self.get(name).name for name in names]

    def save(self, definition: AgentDefinition) -> None:
        """Write the owner's file for this specialist, which takes the place of a built-in of that name."""
        name = definition.name
        if not _FILE_NAME.fullmatch(name) or _WINDOWS_DEVICE.fullmatch(name):
            raise UsageError(
                f"{name[:50]!r} cannot name an agent's file. Use up to 40 letters, digits and dashes."
            )
        path = self._own_file(name) or self._paths.agents / f"{name.casefold()}.toml"
        if path.exists() and not self._own_file(name):
            raise UsageError(f"{path} is broken or holds another agent. Mend or remove it first.")
        content = as_toml(definition, named=name != path.stem).encode(errors="replace")
        if len(content) > MAX_FILE_BYTES:
            raise UsageError("An agent's definition takes 1 MB at most. Shorten it.")
        write_private(path, content)
        self._reload()

    def delete(self, name: str) -> None:
        """Remove the owner's file. A built-in of that name comes back."""
        found = self.get(name)
        if not (path := self._own_file(name)):
            raise UsageError(f"{found.name} is built in, so it can be changed but not deleted.")
        path.unlink(missing_ok=True)
        self._reload()

    def _own_file(self, name: str) -> Path | None:
        entry = self._entries.get(_key(name))
        if entry and entry.source == "settings":
            raise UsageError(f"{name} is set under [[gateway.agents]] in {entry.path}. Change it there.")
        return entry.path if entry and entry.source == "file" else None

    def _reload(self) -> None:
        del self._entries, self._files

    @cached_property
    def _entries(self) -> dict[str, Defined]:
        configured = [Defined(each, "settings", self._paths.settings) for each in self._gateway.agents]
        entries: dict[str, Defined] = {}
        for entry in (*_built_in(), *self._files[0], *configured):
            below = entries.get(key := _key(entry.definition.name))
            entries[key] = (
                entry._replace(definition=_over(below.definition, entry.definition)) if below else entry
            )
        return entries

    @cached_property
    def _files(self) -> tuple[list[Defined], list[str]]:
        entries, problems = [], []
        for path in _toml_files(self._paths.agents):
            try:
                entries.append(Defined(_read(path), "file", path))
            except (LimpetError, OSError) as error:
                problems.append(one_line(error))
                _warn_once(problems[-1])
        return entries, problems


def as_toml(definition: AgentDefinition, *, named: bool) -> str:
    """Without its name, a copy of the file is a new specialist."""
    import tomlkit

    fields = msgspec.structs.asdict(definition) | {"name": definition.name if named else None}
    document = tomlkit.document()
    document.update({key: value for key, value in fields.items() if value is not None})
    document["examples"].multiline(True)
    return tomlkit.dumps(document)


def _key(name: str) -> str:
    return name.strip().casefold()


def _over(below: AgentDefinition, above: AgentDefinition) -> AgentDefinition:
    """One that does not say what it is for only adjusts its namesake, as to give `coding` another model."""
    if above.description or above.instructions:
        return above
    tools = below.tools if above.tools is None else above.tools
    examples = (*below.examples, *above.examples)
    return msgspec.structs.replace(below, tools=tools, model=above.model or below.model, examples=examples)


@cache
def _built_in() -> tuple[Defined, ...]:
    return tuple(Defined(_read(path), "built-in", path) for path in _toml_files(BUILT_IN))


def _toml_files(folder: Path) -> Iterator[Path]:
    # Editors and macOS leave hidden copies beside a file.
    return (path for path in sorted(folder.glob("[!.]*")) if path.suffix.lower() == ".toml")


def _read(path: Path) -> AgentDefinition:
    """The file holds what a [[gateway.agents]] table does, and its own name stands in for `name`."""
    tree, text = read_toml(path)
    try:
        settings = validate(
            {"gateway": {"agents": [{"name": path.stem} | tree]}}, source=str(path), text=text
        )
    except SettingsError as error:
        raise SettingsError(str(error).replace("gateway.agents.", "")) from None
    (definition,) = settings.gateway.agents
    if not definition.name.strip():
        raise SettingsError(f"{path}: the name is empty. Remove that line, and the file's name is used.")
    return definition


@cache
def _warn_once(problem: str) -> None:
    log.warning("Skipped an agent. %s", problem)
