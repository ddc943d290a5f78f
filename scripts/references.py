"""Writes the manual's command and settings references from the code: `python scripts/references.py`."""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path

import click
import msgspec
from msgspec import inspect as types

from limpet.cli.main import COMMANDS, cli
from limpet.settings import Settings

DOCS = Path(__file__).resolve().parent.parent / "docs"
MARK = "<!-- scripts/references.py writes the rest of this page. -->\n"


def page(name):
    """The page as it should be: its own opening, then the reference."""
    opening = (DOCS / name).read_text(encoding="utf-8").partition(MARK)[0]
    return opening + MARK + "\n" + "\n\n".join(REFERENCES[name]()) + "\n"


def commands():
    root = click.Context(cli, info_name="limpet")
    for title, section in COMMANDS.items():
        yield f"## {title}"
        for name in section:
            yield from _command(name, root)


def _command(name, parent):
    command = parent.command.get_command(parent, name)
    context = click.Context(command, parent, name)
    if command.hidden:
        return
    is_group = isinstance(command, click.Group)
    if not is_group or command.invoke_without_command:
        arguments = [piece for each in command.params for piece in each.get_usage_pieces(context)]
        yield f"### `{' '.join([context.command_path, *arguments])}`"
        yield from map(_paragraph, inspect.cleandoc(command.help).split("\n\n"))
        options = [each.get_help_record(context) for each in command.params if isinstance(each, click.Option)]
        if rows := [(f"`{flag}`", meaning) for flag, meaning in filter(None, options)]:
            yield _table(("Option", "Meaning"), rows)
    for child in command.list_commands(context) if is_group else ():
        yield from _command(child, context)


def _paragraph(text):
    """Click leaves the lines of a paragraph as they are if it starts with \\b."""
    return f"```text{text[1:]}\n```" if text.startswith("\b") else text


def settings():
    for field in types.type_info(Settings).fields:
        yield from _section(field.name, field.type)


def _section(path, kind):
    match kind:
        case types.DictType():
            yield from _section(f"{path}.NAME", kind.value_type)
        case types.VarTupleType():
            yield from _section(f"[{path}]", kind.item_type)
        case types.UnionType():
            yield from _section(path, kind.types[0])
        case types.StructType():
            meanings = _meanings(kind.cls)
            if rows := [_row(each, meanings[each.name]) for each in kind.fields if each.name in meanings]:
                yield from (f"## `[{path}]`", kind.cls.__doc__, _table(("Key", "Default", "Meaning"), rows))
            for inner in (each for each in kind.fields if each.name not in meanings):
                yield from _section(f"{path}.{inner.name}", inner.type)
        case _:
            raise SystemExit(f"Say what {path} means, in a docstring below it.")


def _meanings(table):
    """The docstring below each field, inherited ones too."""
    owners = [each for each in table.__mro__ if each.__module__.startswith("limpet.")]
    return {
        field.target.id: " ".join(below.value.value.split())
        for owner in owners
        for field, below in pairwise(ast.parse(inspect.getsource(owner)).body[0].body)
        if isinstance(field, ast.AnnAssign) and isinstance(below, ast.Expr)
    }


def _row(field, meaning):
    is_empty = field.default in (msgspec.NODEFAULT, None, "", ())
    default = "" if is_empty else f"`{json.dumps(field.default)}`"
    return f"`{field.name}`", default, f"{meaning} {_allowed(field.type)}".strip()


def _allowed(kind):
    match kind:
        case types.UnionType():
            return _allowed(kind.types[0])
        case types.LiteralType():
            return f"One of {', '.join(f'`{value}`' for value in kind.values)}."
        case types.IntType() | types.FloatType() if kind.le:
            return f"Up to {kind.le:,g}."
        case types.IntType() if (kind.ge or 0) > 1:
            return f"At least {kind.ge:,}."
    return ""


def _table(header, rows):
    lines = [" | ".join(cell.replace("|", r"\|") for cell in row) for row in (header, *rows)]
    return "\n".join([f"| {lines[0]} |", "|---" * len(header) + "|", *(f"| {line} |" for line in lines[1:])])


REFERENCES = {"commands.md": commands, "settings.md": settings}

if __name__ == "__main__":
    for each in REFERENCES:
        (DOCS / each).write_text(page(each), encoding="utf-8")
