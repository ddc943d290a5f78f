"""One memory as a Markdown file with front matter, and back, however an editor has left it."""

import re
from contextlib import suppress
from datetime import MAXYEAR, datetime, tzinfo
from typing import NamedTuple, Self, get_args

import msgspec
from msgspec.structs import replace

from limpet.core.messages import Label
from limpet.core.origin import OWNER_SCOPE
from limpet.memory.quoting import day, moment
from limpet.memory.records import Memory, Wing

_FIELDS = ("id", "title", "kind", "time", "wing", "importance", "source", "scope", "outside", "until")
_FIELD = re.compile(rf"({'|'.join(_FIELDS)})\s*:(.*)", re.IGNORECASE)
_ANY_FIELD = re.compile(r"[\w-]+:(\s.*)?|\s+\S.*|- .*|#.*|")
_PLAIN_VALUE = re.compile(r"\w([\w .+/-]|:\d)*")
_FENCE = re.compile(r"-{2,}\s*")
_SLUG_BYTES = 60


def file_name(memory: Memory, zone: tzinfo) -> str:
    slug = "-".join(re.findall(r"[^\W_]+", (memory.title or memory.text)[:200].lower())[:7])
    slug = slug.encode()[:_SLUG_BYTES].decode(errors="ignore").rstrip("-") or memory.kind
    return f"{day(memory.time, zone)}/{slug}{name_ending(memory)}"


def name_ending(memory: Memory) -> str:
    return f"-{''.join(filter(str.isalnum, memory.id))[:8]}.md"


def render(memory: Memory, zone: tzinfo, foreign: list[str]) -> str:
    fields = {
        "id": memory.id,
        "title": memory.title,
        "kind": memory.kind,
        "time": moment(memory.time, zone),
        "wing": memory.wing,
        "importance": str(memory.importance),
        "source": memory.source,
        "scope": memory.scope if memory.scope != OWNER_SCOPE else None,
        "outside": "true" if memory.label.outside else None,
        "until": moment(memory.superseded_at, zone) if memory.superseded_at else None,
    }
    lines = [f"{name}: {_quoted(value)}" for name, value in fields.items() if value]
    return "\n".join(["---", *lines, *foreign, "---", "", memory.text, ""])


class NoteFile(NamedTuple):
    fields: dict[str, str]
    foreign: list[str]
    """The lines of front matter that are another program's, such as tags."""
    text: str

    @classmethod
    def parse(cls, content: str) -> Self:
        lines = content.strip().replace("\r", "\n").split("\n")
        start = int(bool(_FENCE.fullmatch(lines[0])))
        end = next((n for n in range(start, len(lines)) if _FENCE.fullmatch(lines[n])), start)
        if not (start and end > start and _looks_like_front_matter(lines[start:end])):
            # With a fence gone, only Limpet's own lines count, and only if the id is among them.
            end = next((n for n in range(start, len(lines)) if not _FIELD.fullmatch(lines[n])), len(lines))
            if not any(line.startswith("id:") for line in lines[start:end]):
                return cls({}, [], "\n".join(lines))
        header, body = lines[start:end], lines[end:]
        found = filter(None, map(_FIELD.fullmatch, header))
        return cls(
            {match[1].lower(): _unquoted(match[2].strip()) for match in found},
            [line for line in header if line.strip() and not _FIELD.fullmatch(line)],
            "\n".join(body[1:] if body and _FENCE.fullmatch(body[0]) else body).strip(),
        )

    def applied_to(self, memory: Memory) -> Memory:
        """The text, title, wing and importance are the owner's to change. What makes no sense is kept."""
        wing, importance = self.fields.get("wing", "").lower(), self.fields.get("importance", "")
        return replace(
            memory,
            text=self.text,
            title=self.fields.get("title", "" if "id" in self.fields else memory.title),
            wing=wing if wing in get_args(Wing) else memory.wing,
            importance=min(max(int(importance[:3]), 1), 10) if importance.isdecimal() else memory.importance,
        )

    def as_new(self, modified: float, zone: tzinfo) -> Memory:
        """For a file that was written by hand, or copied from another home."""
        return self.applied_to(
            Memory(
                kind="fact" if self.fields.get("kind") == "fact" else "note",
                text="",
                time=self._time("time", zone) or modified,
                scope=self.fields.get("scope") or OWNER_SCOPE,
                label=Label(outside=self.fields.get("outside") == "true", private=True),
                source=self.fields.get("source") or "a file in notes/",
                superseded_at=self._time("until", zone),
            )
        )

    def _time(self, name: str, zone: tzinfo) -> float | None:
        with suppress(ValueError, OverflowError):
            written = datetime.fromisoformat(self.fields.get(name, ""))
            if written.year < MAXYEAR:  # It stands for "never".
                return max(0, written.replace(tzinfo=written.tzinfo or zone).timestamp())
        return None


def _looks_like_front_matter(lines: list[str]) -> bool:
    """A rule further down is no closing fence. One mangled line does not make Limpet's own fields text."""
    if any(line.startswith("id:") for line in lines) and all(map(str.strip, lines)):
        return True
    return ":" in lines[0] and all(map(_ANY_FIELD.fullmatch, lines))


def _quoted(value: str) -> str:
    return value if _PLAIN_VALUE.fullmatch(value) else msgspec.json.encode(value).decode()


def _unquoted(value: str) -> str:
    try:
        return msgspec.json.decode(value, type=str)
    except msgspec.DecodeError:
        return value[1:-1] if re.fullmatch(r"""(['"]).*\1""", value) else value
