"""Reads the arguments of a tool call, as models really write them."""

import json
import re
from typing import Any

import msgspec

_DEEPEST = 100
# Atomic groups, since `(...)*+` matches wrongly before Python 3.11.5, and Debian 12 has 3.11.2.
_SLIP = re.compile(
    r"""
      (?P<text> "(?>(?:[^"\\]|\\.)*)" | '(?>(?:[^'\\]|\\.)*)' )
    | (?P<cut> ["'] )
    | (?P<key> \w++ (?=\s*+:) )
    | (?P<word> \w++ )
    | (?P<spare> //[^\n]*+ | ,(?=(?>(?:\s|//[^\n]*+)*)[}\]]) )
    """,
    re.DOTALL | re.VERBOSE,
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}
_ESCAPE_OR_QUOTE = re.compile(r"""\\(?:u[0-9a-fA-F]{4}|.)|["']""", re.DOTALL)
_CONTROLS = {rf"\{letter}" for letter in "bfnrt"}


def parse_arguments(text: str) -> dict[str, Any] | None:
    """The object that `text` spells, or None.

    Slips such as a trailing comma are mended, where that needs no guess and changes no value. Text that was
    cut short is not: half a command or half a file must never run.
    """
    try:
        value = _decoded(text.strip() or "{}")
        if isinstance(value, str):  # Some servers encode the object twice.
            value = _decoded(value)
    except (ValueError, RecursionError):
        return None
    if value is None:
        return {}
    return value if isinstance(value, dict) and not _is_too_deep(value) else None


def _decoded(text: str) -> Any:
    try:
        return msgspec.json.decode(text)
    except ValueError:
        if not (text.startswith("{") and text.endswith("}")):
            raise
        return msgspec.json.decode(_SLIP.sub(_mended, text))


def _mended(slip: re.Match[str]) -> str:
    match slip.lastgroup:
        case "text":
            return _as_json(slip[0])
        case "cut":
            raise ValueError("A quotation is never closed.")
        case "key":
            return f'"{slip[0]}"'
        case "word":
            return _PYTHON_WORDS.get(slip[0], slip[0])
    return ""


def _as_json(quoted: str) -> str:
    r"""It may have single quotes, real line breaks, or a backslash that stands for itself, as in \d."""
    inside = quoted[1:-1]
    marks = set(_ESCAPE_OR_QUOTE.findall(inside))
    literal = {mark for mark in marks if len(mark) == 2 and mark[1] not in "\"'\\/"} - _CONTROLS
    if literal and marks & _CONTROLS:
        raise ValueError(r"In C:\new\dir, the \n may or may not be a line break.")
    spellings = {'"': r"\"", r"\'": "'"} | {mark: f"\\{mark}" for mark in literal}
    inside = _ESCAPE_OR_QUOTE.sub(lambda mark: spellings.get(mark[0], mark[0]), inside)
    return json.dumps(json.loads(f'"{inside}"', strict=False))


def _is_too_deep(value: object) -> bool:
    """What only just decodes here would overflow the stack later, each time that the chat is read."""
    level = [value]
    for _ in range(_DEEPEST):
        holders = [each for each in level if isinstance(each, dict | list)]
        level = [item for each in holders for item in (each.values() if isinstance(each, dict) else each)]
    return bool(level)
