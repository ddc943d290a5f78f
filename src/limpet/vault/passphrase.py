"""The optional passphrase. It is kept only as hashes, with a count of misses that outlasts a restart."""

import hashlib
import hmac
import math
import re
import secrets
import time
import unicodedata
from collections.abc import Iterator
from functools import cache
from itertools import accumulate
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from limpet.errors import LimpetError, UsageError
from limpet.paths import Paths, private_folder, write_private

MISSES_ALLOWED = 3
LOCK_SECONDS = 60
MIN_LENGTH, MAX_LENGTH = 6, 500
HINTS = 4096
LONGEST_NUMBER_WORDS = 30
HIDDEN = "[hidden passphrase]"

_SMALL = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
_SCALES = {"hundred": 100, "thousand": 1000, "million": 1_000_000}


class PassphraseError(LimpetError):
    def __init__(self, locked_for: float) -> None:
        self.locked = locked_for > 0
        lock = f"{MISSES_ALLOWED} wrong passphrases. Try again in {math.ceil(locked_for)} s."
        super().__init__(lock if self.locked else "Wrong passphrase. Try again.")


class _Record(msgspec.Struct):
    salt: bytes
    digest: bytes
    misses: int = 0
    locked_at: float = 0
    length: int = 0
    hint: int = 0
    """With the length, this says which few stretches of a text are worth the slow hash."""


class Piece(NamedTuple):
    """A word or a number in its spoken form, and where it stands in the text."""

    form: str
    start: int
    end: int


class Passphrase:
    def __init__(self, paths: Paths) -> None:
        self._paths = paths
        self._file = paths.passphrase

    @property
    def is_set(self) -> bool:
        return self._file.exists()

    @property
    def version(self) -> bytes:
        """Changes with the passphrase, so that sign-ins made under the old one can be ended."""
        return self._read().salt if self.is_set else b""

    def set(self, phrase: str) -> None:
        if not MIN_LENGTH <= len(spoken_form(phrase)) <= MAX_LENGTH:
            raise UsageError(
                f"A passphrase takes {MIN_LENGTH} to {MAX_LENGTH} letters or digits. Choose another."
            )
        salt = secrets.token_bytes(16)
        form = spoken_form(phrase)
        self._write(_Record(salt, _digest(form, salt), length=len(form), hint=_hint(form, salt)))

    def remove(self) -> None:
        self._file.unlink(missing_ok=True)

    def check(self, phrase: str) -> None:
        """Returns only if it is right. Tries take turns, so that guessing in parallel gains nothing."""
        from filelock import FileLock

        form = spoken_form(phrase)
        with FileLock(private_folder(self._paths.run) / "passphrase.lock", mode=0o600):
            record = self._read()
            if 0 < (wait := record.locked_at + LOCK_SECONDS - time.time()) <= LOCK_SECONDS:
                raise PassphraseError(wait)
            # The miss is on disk first, so that killing the process mid-check does not spare it.
            misses = record.misses % MISSES_ALLOWED + 1
            locked = misses == MISSES_ALLOWED
            self._write(replace(record, misses=misses, locked_at=time.time() * locked))
            if not hmac.compare_digest(_digest(form, record.salt), record.digest):
                raise PassphraseError(LOCK_SECONDS * locked)
            self._write(_Record(record.salt, record.digest, length=len(form), hint=_hint(form, record.salt)))

    def hide(self, text: str) -> str:
        """The owner's words without the passphrase, however it is spaced or cased. This counts as no try."""
        if not self.is_set:
            return text
        record, kept, position = self._read(), [], 0
        is_it = cache(lambda form: hmac.compare_digest(_digest(form, record.salt), record.digest))
        for form, start, end in _stretches(pieces(text), record.length):
            if _hint(form, record.salt) == record.hint and is_it(form):
                kept += [text[position:start], HIDDEN]
                position = end
        return "".join([*kept, text[position:]])

    def _read(self) -> _Record:
        try:
            return msgspec.json.decode(self._file.read_bytes(), type=_Record)
        except msgspec.DecodeError:
            raise LimpetError(f"{self._file} is damaged. Delete it and set the passphrase again.") from None

    def _write(self, record: _Record) -> None:
        write_private(self._file, msgspec.json.encode(record))


def spoken_form(phrase: str) -> str:
    """The same typed or spoken: without case, accents, spaces or punctuation, and numbers as digits."""
    return "".join(each.form for each in pieces(phrase[: 10 * MAX_LENGTH]))


def pieces(text: str) -> list[Piece]:
    words = [Piece(form, *run.span()) for run in re.finditer(r"\S+", text) for form in _plain_words(run[0])]
    forms, found, position = [each.form for each in words], [], 0
    while position < len(words):
        number, length = _number_at(forms[position : position + LONGEST_NUMBER_WORDS])
        first = words[position]
        found.append(Piece(str(number), first.start, words[position + length - 1].end) if length else first)
        position += length or 1
    return found


def _plain_words(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.casefold().replace("&", " and "))
    return re.findall(r"[^\W_]+", "".join(each for each in plain if not unicodedata.combining(each)))


def _stretches(words: list[Piece], length: int) -> Iterator[Piece]:
    """Each run of whole words that has this many letters."""
    letters = "".join(each.form for each in words)
    offsets = [0, *accumulate(len(each.form) for each in words)]
    ending_at = dict(zip(offsets[1:], words, strict=True))
    for offset, first in zip(offsets, words, strict=False):
        if last := ending_at.get(offset + length):
            yield Piece(letters[offset : offset + length], first.start, last.end)


def _number_at(words: list[str]) -> tuple[int, int]:
    """The number that the words start with, and how many words it takes."""
    total = group = length = 0
    room = 100  # The next small number must be below this: "twenty" leaves room for "one", not for "twelve".
    for index, word in enumerate(words):
        if word in _VALUES and _VALUES[word] < room and (_VALUES[word] or not length):
            group += _VALUES[word]
            room = 10 if _VALUES[word] >= 20 else 0
        elif word in _SCALES:
            group, room = (group or 1) * _SCALES[word], 100
            if word != "hundred":
                total, group = total + group, 0
        elif (word == "and" and length and room == 100) or (
            word == "a" and words[1:2] and words[1] in _SCALES
        ):
            continue
        else:
            break
        length = index + 1
    return total + group, length


def _digest(form: str, salt: bytes) -> bytes:
    return hashlib.scrypt(form.encode(), salt=salt, n=2**15, r=8, p=3, maxmem=2**26)


def _hint(form: str, salt: bytes) -> int:
    return int.from_bytes(hashlib.blake2b(form.encode(), digest_size=2, salt=salt).digest(), "big") % HINTS
