"""Turns waiting mail into what the crab is shown: every message, and files a page at a time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from limpet.colony.box import Box
from limpet.colony.mail import CrabLetter
from limpet.core.messages import MAX_IMAGE_BYTES, Image, Note, Part
from limpet.core.tokens import IMAGE_TOKENS, clip, text_tokens
from limpet.documents import document_text, media_type
from limpet.errors import LimpetError
from limpet.prompts import prompt

MAX_PAGED_CHARACTERS = 1_000_000
"""Past this, reading every page would use up days of allowance. The crab reads on with its tools."""
_CUE_TOKENS = 100


@dataclass
class Bundle:
    parts: list[Part] = field(default_factory=list)
    progress: list[tuple[CrabLetter, int | None]] = field(default_factory=list)
    """For each letter, where to read on; None at its end."""
    cue: str = ""
    owner_text: str = ""
    """What surely came from the owner, whose links may therefore be followed."""
    problems: list[str] = field(default_factory=list)

    def holds(self, kind: str) -> bool:
        return any(letter.kind == kind for letter, _ in self.progress)


class Reader:
    def __init__(self, box: Box, scrub: Callable[[str], str]) -> None:
        self._box = box
        self._scrub = scrub
        self._open: tuple[int, str, bool] | None = None
        """The letter being paged through, its text, and whether that is as the owner left it."""

    def bundle(self, letters: Sequence[CrabLetter], tokens: int) -> Bundle:
        """It blocks. `tokens` is the size of a page."""
        bundle = Bundle()
        messages = [each for each in letters if each.kind == "message"]
        self._add_files([each for each in letters if each.kind == "file"], tokens, bundle, alone=not messages)
        if messages:
            said = "\n".join(each.text for each in messages)
            bundle.parts.append(Note(prompt("crab/voice", messages=said), "attachment"))
            bundle.progress += [(each, None) for each in messages]
            bundle.cue = said
            bundle.owner_text += f"\n{said}"
        if not bundle.progress:
            topic = letters[0]
            bundle.parts.append(Note(prompt("crab/topic", topic=topic.text), "task"))
            bundle.progress.append((topic, None))
            bundle.cue = topic.text
        return bundle

    def _add_files(self, letters: Sequence[CrabLetter], tokens: int, bundle: Bundle, *, alone: bool) -> None:
        room = tokens
        for letter in letters:
            try:
                page, image, read_to = self._page(letter, room, bundle)
                if image and 2 * tokens < IMAGE_TOKENS:
                    raise LimpetError(f"{letter.text} does not fit this model's window.")
            except LimpetError as error:
                bundle.problems.append(str(error))
                page, image, read_to = f"[{letter.text}] {error} Your shell may make more of it.", None, None
            if image and room < IMAGE_TOKENS and (bundle.parts or not alone):
                break  # It gets the next cycle to itself.
            bundle.parts += [Note(page, "status"), *([image] if image else [])]
            bundle.progress.append((letter, read_to))
            bundle.cue = bundle.cue or clip(page, _CUE_TOKENS)
            room -= text_tokens(page)
            if image or read_to or room < tokens // 2:
                break
        if bundle.progress:
            step = prompt("crab/gift_goes_on" if bundle.progress[-1][1] else "crab/gift_ends")
            bundle.parts.append(Note(prompt("crab/gift", next=step), "guidance"))

    def _page(self, letter: CrabLetter, tokens: int, bundle: Bundle) -> tuple[str, Image | None, int | None]:
        name, start = letter.text, letter.read_to
        if not self._open or self._open[0] != letter.id:
            data, status = self._box.read(name), self._box.status(name)
            if kind := media_type(data):
                if len(data) > MAX_IMAGE_BYTES:
                    raise LimpetError(
                        f"{name} is over {MAX_IMAGE_BYTES / 1e6} MB, the most that models take."
                    )
                return f"[{name}]", Image(kind, data), None
            text = self._scrub(document_text(data, Path(name))[: 2 * MAX_PAGED_CHARACTERS])
            self._open = (letter.id, text, bool(status and status.st_ctime_ns == letter.changed))
        _, text, is_untouched = self._open
        page = clip(text[start : start + 4 * tokens], tokens)
        if start + len(page) < len(text) and (line_end := page.rfind("\n")) > len(page) // 2:
            page = page[: line_end + 1]
        end = start + len(page)
        bundle.owner_text += f"\n{page}" * is_untouched
        heading = f"[{name}, characters {start:,} to {end:,}]"
        if end < min(len(text), MAX_PAGED_CHARACTERS):
            return f"{heading}\n{page}", None, end
        self._open = None
        ending = (
            "[The end.]" if end >= len(text) else "[Too long to show whole. Use your shell for the rest.]"
        )
        return f"{heading}\n{page}\n{ending}", None, None
