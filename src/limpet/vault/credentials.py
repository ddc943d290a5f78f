"""Telling the secrets in a tree of settings from the rest, and taking them out."""

import re
from collections.abc import MutableMapping, MutableSequence
from typing import Any

Table = MutableMapping[str, Any]

_SECRET_WORD = (
    r"(?:key|token|secret|passw(?:or)?d|pass(?:phrase)?|pwd|credentials?|auth(?:orization)?|cookie)"
)
_SECRET_NAME = re.compile(rf"(?:{_SECRET_WORD}|\b(?:pat|pin)|_(?:pat|pin))(?![a-z])", re.IGNORECASE)
_PLAIN_NAME = re.compile(
    r"(?:region|host|port|user|name|email|level|model|env|tz|zone|lang|type|accept|version|url|uri)$",
    re.IGNORECASE,
)
_PATH = re.compile(r"(?:~|\.{0,2})/|[A-Za-z]:[\\/]")
_SWITCH = re.compile(r"\d{0,3}|true|false|yes|no|on|off", re.IGNORECASE)
_FLAG = re.compile(rf"--?[\w-]*{_SECRET_WORD}", re.IGNORECASE)
_IN_TEXT = re.compile(
    rf"""
      ://[^\s/:@]*:(?P<in_address>[^\s/"']+)(?=@)
    | \b(?:Bearer|Basic)\ (?P<in_header>[\w.~+/=-]{{8,}})
    | {_SECRET_WORD}["']?(?:=|\s*[=:]\s*(?=["'])|:\ (?=\S{{8,}}$))
      ["']?(?!Bearer|Basic)(?P<assigned>[^\s"'&;\\]+)
    | (?<![\w.-])(?P<prefixed>(?:sk|gh[pousr]|github_pat|glpat|xox.|xapp|tvly)[-_][\w-]{{12,}})
    | (?<![\w-])(?P<random>(?=[\w-]{{0,200}}?(?=[a-z]{{0,40}}\d)(?=\d{{0,40}}[a-z])[a-z\d]{{20}})[\w-]+)
    | (?P<uuid>\b[\da-f]{{8}}(?:-[\da-f]{{4}}){{3}}-[\da-f]{{12}}\b)
    """,
    re.IGNORECASE | re.VERBOSE,
)
_LONGER_THAN_A_WORD = 16
_NEVER_SECRET = (
    "allow",
    "app_id",
    "bot_id",
    "client_id",
    "instructions",
    "system_prompt",
    "description",
    "examples",
)


class Secrets:
    """Leaves `${NAME}` in the place of each secret, which is how an MCP server's settings refer to a key."""

    def __init__(self, *, when_in_doubt: bool = True) -> None:
        """`when_in_doubt` takes every variable and header that is not plainly harmless."""
        self.found: dict[str, str] = {}
        self._when_in_doubt = when_in_doubt
        self._named: set[str] = set()

    @property
    def beyond_doubt(self) -> list[str]:
        """Those that may be struck from any text. A guess, or a plain word, would take real text with it."""
        return [each for each in self._named if len(each) >= _LONGER_THAN_A_WORD or re.search(r"\d", each)]

    def take_from(self, table: Table, owner: str = "") -> None:
        for key, value in list(table.items()):
            if isinstance(value, MutableMapping) and key in ("env", "headers"):
                self._take_variables(value, owner)
            elif isinstance(value, MutableMapping):
                self.take_from(value, f"{owner} {key}")
            elif key in _NEVER_SECRET:
                continue
            elif isinstance(value, MutableSequence):
                self._take_items(value, owner, key)
            elif isinstance(value, str) and _is_named_secret(key, value):
                self._reference(value, owner, key)
                del table[key]
            elif isinstance(value, str):
                _put(table, key, self.take_within(value, owner, key))

    def take_within(self, text: str, *name: str) -> str:
        def replaced(match: re.Match[str]) -> str:
            secret = match[match.lastgroup or 0]
            if "${" in secret:
                return match[0]
            guessed = match.lastgroup in ("random", "uuid")
            return match[0].removesuffix(secret) + self._reference(secret, *name, guessed=guessed)

        return text if _PATH.match(text) else _IN_TEXT.sub(replaced, text)

    def _take_variables(self, variables: Table, owner: str) -> None:
        for key, value in list(variables.items()):
            text = str(value)
            plain = _SWITCH.fullmatch(text) or _PATH.match(text) or _PLAIN_NAME.search(key)
            named = _is_named_secret(key, text)
            if named or (self._when_in_doubt and not (plain or "${" in text)):
                scheme = "Bearer " if text.startswith("Bearer ") else ""
                secret = text.removeprefix(scheme)
                variables[key] = scheme + self._reference(secret, owner, key, guessed=not named)
            elif isinstance(value, str):
                _put(variables, key, self.take_within(text, owner, key))

    def _take_items(self, items: MutableSequence[Any], owner: str, key: str) -> None:
        for index, item in enumerate(list(items)):
            if isinstance(item, MutableMapping):
                self.take_from(item, owner)
            elif isinstance(item, str):
                flag = str(items[index - 1]) if index else ""
                if _FLAG.fullmatch(flag) and _is_named_secret(flag, item) and not item.startswith("--"):
                    items[index] = self._reference(item, owner, flag)
                else:
                    _put(items, index, self.take_within(item, owner, key))

    def _reference(self, secret: str, *words: str, guessed: bool = False) -> str:
        if not guessed:
            self._named.add(str(secret))
        name = stem = "_".join(re.findall(r"[A-Z\d]+", " ".join(words).upper()))
        number = 1
        while self.found.setdefault(name, str(secret)) != secret:
            number += 1
            name = f"{stem}_{number}"
        return f"${{{name}}}"


def _is_named_secret(name: str, value: str) -> bool:
    is_file = _PATH.match(value) and "." in value[1:]
    refers = "${" in value or is_file or name == "tls_key"
    return bool(value and _SECRET_NAME.search(name) and not refers)


def _put(holder: Any, key: str | int, value: str) -> None:
    """An untouched value keeps its quoting in a TOML document."""
    if holder[key] != value:
        holder[key] = value
