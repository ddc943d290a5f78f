"""The passphrase, as voice asks for it and then keeps it out of all that is passed on."""

from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from limpet.paths import Paths
from limpet.system.threads import in_thread
from limpet.vault.passphrase import Passphrase, pieces, spoken_form

RESEMBLANCE = 0.8
"""Misheard, it still gives much away."""
FRAGMENT_LETTERS = 4


class Lock:
    def __init__(self, paths: Paths) -> None:
        self._passphrase = Passphrase(paths)
        self._opened = b""
        self.phrase = ""
        """As it was given. It is held in memory while it keeps the lock open."""
        self.is_locked = False
        self.look()

    def look(self) -> None:
        """Notice a passphrase that has been set, changed or removed."""
        version = self._passphrase.version
        self.is_locked = version not in (b"", self._opened)
        if version != self._opened:
            self.phrase = ""

    def close(self) -> None:
        self._opened = b""
        self.look()

    async def open(self, phrase: str) -> None:
        """Raises `PassphraseError` if it is wrong."""
        if self._passphrase.is_set:
            await in_thread(lambda: self._passphrase.check(phrase))
            self._opened, self.phrase = self._passphrase.version, phrase.strip()
        self.look()

    def is_in(self, words: str) -> bool:
        """Whether the words hold the passphrase, anywhere."""
        if not (secret := spoken_form(self.phrase)):
            return False
        forms = _forms(words)
        runs = (run for start in range(len(forms)) for run in _joined(forms[start:], 2 * len(secret)))
        return secret in "".join(forms) or any(_resembles(run, secret) for run in runs)

    def may_go_on(self, words: str) -> bool:
        """Whether the words end as the passphrase begins, or are a piece of it."""
        return self._begun(words) > 0 or self._is_fragment(words)

    def is_given_away(self, words: str, after: str) -> bool:
        """Whether the words, if they are all, tell too much of it. `after` is what was said before."""
        return (
            self.is_in(words)
            or self._is_fragment(words)
            or self._begun(words) >= 1 / 2
            or self._quotes_half(words)
            or (self.is_in(f"{after} {words}") and not self.is_in(after))
        )

    def is_suspect(self, words: str, after: str) -> bool:
        """Whether words that may not be all must stay unseen for now."""
        return self.may_go_on(words) or self.is_given_away(words, after)

    def _is_fragment(self, words: str) -> bool:
        heard = spoken_form(words)
        return len(heard) >= FRAGMENT_LETTERS and heard in spoken_form(self.phrase)

    def _quotes_half(self, words: str) -> bool:
        """Whether two or more words in a row, anywhere, make half of it."""
        secret, forms = spoken_form(self.phrase), _forms(words)
        return any(
            run != first and 2 * len(run) >= len(secret) and run in secret
            for start, first in enumerate(forms)
            for run in _joined(forms[start:], len(secret))
        )

    def _begun(self, words: str) -> float:
        """The share of the passphrase that the words end in."""
        if not (secret := spoken_form(self.phrase)):
            return 0
        forms = _forms(words)[-len(secret) :]
        endings = ("".join(forms[start:]) for start in range(len(forms)))
        lengths = (len(each) for each in endings if _resembles(each, secret[: len(each)]))
        return max(lengths, default=0) / len(secret)


def _forms(words: str) -> list[str]:
    return [each.form for each in pieces(words)]


def _joined(forms: list[str], longest: int) -> Iterator[str]:
    """The first word, the first two, and so on."""
    for run in accumulate(forms):
        if len(run) > longest:
            return
        yield run


def _resembles(heard: str, secret: str) -> bool:
    matcher = SequenceMatcher(None, heard, secret, autojunk=False)
    return all(
        ratio() >= RESEMBLANCE for ratio in (matcher.real_quick_ratio, matcher.quick_ratio, matcher.ratio)
    )
