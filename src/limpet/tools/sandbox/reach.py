"""What a sandboxed command sees of the disk, in terms that every sandbox can enforce."""

import os
from collections.abc import Container, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, Self

from limpet.core.places import obeyed_paths, program_folders, runs_later, secret_paths
from limpet.core.tool import ToolContext
from limpet.paths import Paths

Access = Literal["hide", "read", "write"]

_TOOLCHAINS = (".local/share/uv/python", ".pyenv/versions", ".nvm/versions")
"""What a project's .venv or node_modules runs on. A list, since a command could rewrite the .venv's links."""


class Layer(NamedTuple):
    path: Path
    access: Access


@dataclass(frozen=True)
class Reach:
    start: Path
    writable: tuple[Path, ...] = ()
    readable: tuple[Path, ...] = ()
    """Besides the writable ones."""
    hidden: tuple[Path, ...] = ()
    frozen: tuple[Path, ...] = ()
    """Read-only, although they lie in a writable folder."""
    pinned: tuple[Path, ...] = ()
    """Writable folders that may not be moved or replaced."""
    obeyed: tuple[Path, ...] = ()
    """Later run outside the sandbox, whatever their names. They need not exist yet."""
    programs: tuple[Path, ...] = ()
    """Limpet's own code: read-only, but too large to keep copies of."""

    @classmethod
    def of(cls, context: ToolContext, paths: Paths) -> Self:
        hidden = (*context.protected, *secret_paths())
        obeyed, programs = obeyed_paths(paths), program_folders()
        fixed = {*obeyed, *programs}

        def usable(folders: Iterable[Path]) -> list[Path]:
            # An earlier command may have put a link where a granted folder was.
            return [
                each for each in folders if each not in hidden and each.exists() and each.resolve() == each
            ]

        def may_change(folder: Path) -> bool:
            return not runs_later(folder) and fixed.isdisjoint((folder, *folder.parents))

        writable = _outermost(list(filter(may_change, usable(context.writable))), hidden)
        toolchains = [Path.home().resolve() / each for each in _TOOLCHAINS if context.origin.project]
        granted = usable((*context.readable, *context.writable, *toolchains))
        readable = _outermost([*writable, *granted], hidden)
        readable = tuple(each for each in readable if each not in writable)
        return cls(
            context.origin.workspace.resolve(), writable, readable, hidden, obeyed=obeyed, programs=programs
        )

    @cached_property
    def borders(self) -> frozenset[str]:
        """Where the scan of one granted folder stops."""
        return frozenset(map(str, self._edges))

    @cached_property
    def _edges(self) -> frozenset[Path]:
        return frozenset((*self.writable, *self.hidden))

    def could_create(self, hidden: Path) -> bool:
        return self._is_writable(hidden) and not os.path.lexists(hidden)

    def _is_writable(self, path: Path) -> bool:
        """Whether the folder around it is."""
        return _innermost(path, self._edges) in self.writable

    def layers(self, system: Iterable[Path]) -> list[Layer]:
        """Outermost first, so that a later layer overrides an earlier. What none covers is hidden."""
        wanted: dict[Path, Access] = dict.fromkeys((*system, *self.readable), "read")
        wanted |= dict.fromkeys(self.writable, "write")
        frozen = (*self.frozen, *self.programs)
        wanted |= {path: "read" for path in frozen if self._is_writable(path) and not path.is_symlink()}
        wanted |= dict.fromkeys(self.hidden, "hide")
        layers: dict[Path, Access] = {}
        for path, access in sorted(wanted.items(), key=lambda each: each[0].parts):
            around = _innermost(path, layers)
            if access != (layers[around] if around else "hide") and os.path.lexists(path):
                layers[path] = access
        return [Layer(*each) for each in layers.items()]

    def immovable(self) -> set[Path]:
        """Writable folders to hold in place. Moving one would bring what is hidden in it out from cover."""
        above = {
            folder
            for covered in (*self.hidden, *self.programs)
            if (root := _innermost(covered, self._edges)) in self.writable and covered.exists()
            for folder in covered.parents
            if root in folder.parents
        }
        frozen = set(self.frozen)
        free = {folder for folder in self.pinned if frozen.isdisjoint((folder, *folder.parents))}
        return (above | free) - set(self.writable)


def _innermost(path: Path, folders: Container[Path]) -> Path | None:
    """The nearest of the folders that lies above the path."""
    return next((folder for folder in path.parents if folder in folders), None)


def _outermost(folders: list[Path], hidden: tuple[Path, ...]) -> tuple[Path, ...]:
    """Without those that another of them already reaches."""
    return tuple(
        each for each in dict.fromkeys(folders) if _innermost(each, {*folders, *hidden}) not in folders
    )
