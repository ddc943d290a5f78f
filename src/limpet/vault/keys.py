"""Secrets: from the environment, the system keyring, or else a file that only the owner can read."""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from limpet.errors import LimpetError, UsageError
from limpet.paths import Paths, write_private

KNOWN_KEYS = (
    "ANTHROPIC_API_KEY",
    "OPENAI_API_KEY",
    "DEEPSEEK_API_KEY",
    "OPENROUTER_API_KEY",
    "GEMINI_API_KEY",
    "LIMPET_API_KEY",
    "LIMPET_SERVER_KEY",
    "TAVILY_API_KEY",
    "OLLAMA_API_KEY",
    "GITHUB_TOKEN",
    "DEEPGRAM_API_KEY",
    "CARTESIA_API_KEY",
)
HIDDEN = "[hidden key]"
# Servers that need no key are often given a dummy such as "none", which must not vanish from chats.
_SHORTEST_SECRET = 10
_SECRET_ENDINGS = ("_KEY", "_PASSWORD", "_SECRET", "_TOKEN")
_kept_elsewhere: defaultdict[Path, set[str]] = defaultdict(set)
"""By home, so that what one part of the process hides is hidden in all of them, the log included."""


def environment_without_keys() -> dict[str, str]:
    """For a program that runs as the owner."""
    return {
        name: value
        for name, value in os.environ.items()
        if name not in KNOWN_KEYS and not name.startswith("LIMPET_")
    }


class _Entry(msgspec.Struct, omit_defaults=True):
    value: str | None = None
    """None when the keyring holds it."""
    address: str | None = None


class Keys:
    """Keys go by their environment variable's name. The file lists them all, so the slow keyring is
    opened only when it holds one."""

    def __init__(self, paths: Paths) -> None:
        self._file = paths.keys
        self._service = f"limpet:{paths.config}"
        self._also_hidden = _kept_elsewhere[paths.keys]
        self._from_keyring: dict[tuple[str, int], str | None] = {}

    def get(self, name: str, address: str | None = None) -> str | None:
        """A key that was stored for one address is never given out for another."""
        if value := os.environ.get(name, "").strip():
            return value
        entry = self._read().get(name)
        if entry is None or (entry.address and entry.address != (address or "").rstrip("/")):
            return None
        return self._value(name, entry)

    def set(self, name: str, value: str, address: str | None = None) -> None:
        import keyring

        value = value.strip()
        if not (value and value.isascii() and value.isprintable()):
            raise UsageError("That is not a key: it is empty or holds unusual characters. Paste it again.")
        entry = _Entry(address=address.rstrip("/") if address else None)
        try:
            keyring.set_password(self._service, name, value)
        except keyring.errors.KeyringError:
            entry.value = value
        self._write(self._read() | {name: entry})

    def delete(self, name: str) -> bool:
        entries = self._read()
        entry = entries.pop(name, None)
        if entry is None:
            return False
        if entry.value is None:
            import keyring

            with suppress(keyring.errors.PasswordDeleteError):
                keyring.delete_password(self._service, name)
        self._write(entries)
        return True

    def places(self) -> dict[str, str]:
        """Where each key that is set is kept, by name."""
        stored = {name: "file" if entry.value else "keyring" for name, entry in self._read().items()}
        return stored | {name: "environment" for name in (*KNOWN_KEYS, *stored) if os.environ.get(name)}

    def hide(self, *secrets: str | None) -> None:
        """Have `redact` cover secrets that are kept elsewhere."""
        self._also_hidden.update(filter(None, secrets))

    def redact(self, text: str) -> str:
        return self.redactor()(text)

    def redactor(self) -> Callable[[str], str]:
        """`redact` for many texts: it gathers the secrets once."""
        stored = self._read()
        own = [name for name in os.environ if name.startswith("LIMPET_") and name.endswith(_SECRET_ENDINGS)]
        secrets = {os.environ.get(name, "").strip() for name in (*KNOWN_KEYS, *stored, *own)}
        secrets |= self._also_hidden | {self._value(name, entry) or "" for name, entry in stored.items()}
        longest_first = sorted(
            (each for each in secrets if len(each) >= _SHORTEST_SECRET), key=len, reverse=True
        )

        def redact(text: str) -> str:
            # Bytes that are not text, as a command line can hold, would break every encoder further on.
            text = text.encode(errors="replace").decode()
            for secret in longest_first:
                text = text.replace(secret, HIDDEN)
            return text

        return redact

    def _value(self, name: str, entry: _Entry) -> str | None:
        if entry.value:
            return entry.value
        version = (name, self._file.stat().st_mtime_ns)
        if version not in self._from_keyring:
            import keyring

            try:
                self._from_keyring[version] = keyring.get_password(self._service, name)
            except keyring.errors.KeyringError:
                return None
        return self._from_keyring[version]

    def _read(self) -> dict[str, _Entry]:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=dict[str, _Entry])
        except FileNotFoundError:
            return {}
        except msgspec.DecodeError:
            raise LimpetError(
                f"{self._file} is damaged. Delete it and run `limpet keys set` again."
            ) from None

    def _write(self, entries: dict[str, _Entry]) -> None:
        write_private(self._file, msgspec.json.encode(entries))
