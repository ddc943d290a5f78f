"""Turns a validation failure into the line that is wrong and the nearest thing that is right."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from msgspec import inspect

from limpet.settings.schema import Settings

_TYPE_NAMES = {
    "`int`": "a whole number",
    "`float`": "a number",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": 'a list such as ["a", "b"]',
    "`object`": "a table",
}


def explain(failure: str, source: str, text: str) -> str:
    problem, _, place = failure.partition(" - at `$")
    path = re.findall(r"\.(\w+)", place)
    if unknown := re.search(r"unknown field `(.*)`", problem):
        problem = _unknown_key(path, unknown[1])
        path.append(unknown[1])
    elif wrong := re.match(r"Invalid enum value '?(.*?)'?$", problem):
        choices = _choices(_type_at(path))
        problem = f"{'.'.join(path)} cannot be {wrong[1]!r}. Use one of: {', '.join(choices)}."
    else:
        problem = re.sub(
            r"`\w+`", lambda name: _TYPE_NAMES.get(name[0], name[0]), problem.replace(" | null", "")
        )
        problem = f"{'.'.join(path)}: {problem[0].lower()}{problem[1:]}."
    line = _line_of(path, text)
    return f"{source}, line {line}: {problem}" if line else f"{source}: {problem}"


def _unknown_key(table: list[str], key: str) -> str:
    problem = f"unknown setting {'.'.join([*table, key])!r}."
    if key == "api_key":
        return f"{problem} Keys are kept apart from settings: delete the line and run `limpet keys set`."
    siblings = _fields(_type_at(table))
    if nearest := _nearest(key, siblings):
        return f"{problem} Did you mean {nearest!r}?"
    homes = {name: home for home, kind in _fields(_type_at([])).items() for name in _fields(kind)}
    if nearest := _nearest(key, homes):
        return f"{problem} Did you mean {nearest!r}, under [{homes[nearest]}]?"
    return f"{problem} Remove it, or use one of: {', '.join(siblings)}."


def _nearest(word: str, known: Iterable[str]) -> str | None:
    return next(iter(get_close_matches(word.lower(), list(known), n=1)), None)


def _type_at(path: list[str]) -> inspect.Type:
    kind = inspect.type_info(Settings)
    for key in path:
        kind = _fields(kind)[key]
    return kind


def _fields(kind: inspect.Type) -> dict[str, inspect.Type]:
    match kind:
        case inspect.StructType():
            return {field.name: field.type for field in kind.fields}
        case inspect.VarTupleType():
            return _fields(kind.item_type)
        case inspect.DictType():
            return _fields(kind.value_type)
    return {}


def _choices(kind: inspect.Type) -> list[str]:
    if isinstance(kind, inspect.UnionType):
        return [choice for member in kind.types for choice in _choices(member)]
    return [str(value) for value in kind.values] if isinstance(kind, inspect.LiteralType) else []


def _line_of(path: list[str], text: str) -> int | None:
    """tomllib keeps no positions, so find the path's names in order, each as a key or in a header."""
    position = None
    for name in path:
        pattern = re.compile(rf"""^[^#\n]*?(?<![\w-])["']?{re.escape(name)}["']?\s*[=.\]]""", re.MULTILINE)
        if found := pattern.search(text, position or 0):
            position = found.start()
    return None if position is None else text.count("\n", 0, position) + 1
