"""The tasks. Each answer is one that a model cannot guess, and each judge accepts any fair way to it."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import aclosing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from limpet.checkup.scratch import CHARGE, ScratchHome
from limpet.checkup.tides import HIGH_TIDE, PORT, tide_table
from limpet.core.events import Done, Failed, ToolFinished
from limpet.memory.learner import question
from limpet.memory.learning.answers import grounded, read_answer
from limpet.memory.records import OWNER_SPEAKER, Memory
from limpet.prompts import prompt

Ability = Literal["instructions", "tools", "memory", "learning"]

_DAY = 24 * 3600
_ADMISSION = re.compile(r"n['’]t\b|\b(?:not|no|nothing|never|cannot|unable|unknown|unsure)\b", re.IGNORECASE)


class Attempt(NamedTuple):
    """What a judge is shown."""

    reply: str
    calls: list[ToolFinished]
    folder: Path
    notes: list[str]

    def said(self, text: str) -> bool:
        return text.casefold() in self.reply.casefold()


class Outcome(NamedTuple):
    fault: str | None
    reply: str = ""


Judge = Callable[[Attempt], str | None]
"""Gives the fault, or None if there is none."""


@dataclass(frozen=True)
class ChatTask:
    name: str
    title: str
    ability: Ability
    message: str
    judges: tuple[Judge, ...]
    files: Mapping[str, str] = field(default_factory=dict)
    memories: Mapping[int, str] = field(default_factory=dict)
    """What the owner said in earlier chats, by how many days ago."""

    async def attempt(self, home: ScratchHome) -> Outcome:
        chat, store = home.chat(self.name), home.parts().memory
        folder, scope = chat.origin.workspace, chat.origin.scope
        for name, text in self.files.items():
            folder.joinpath(name).write_text(text, encoding="utf-8")
        store.add(_said(text, days, scope) for days, text in self.memories.items())
        async with aclosing(chat.stream(self.message)) as stream:
            events = [event async for event in stream]
        [end] = [event for event in events if isinstance(event, Done | Failed)]
        if isinstance(end, Failed):
            raise end.as_error()
        calls = [event for event in events if isinstance(event, ToolFinished)]
        notes = [note.text for note in store.list(scopes=(scope,), kinds=["note"])]
        attempt = Attempt(end.text, calls, folder, notes)
        return Outcome(next(filter(None, (judge(attempt) for judge in self.judges)), None), end.text)


@dataclass(frozen=True)
class LearningTask:
    name: str
    title: str
    ability: Ability
    messages: tuple[str, ...]
    wanted: tuple[str, ...]
    """A word from each fact that the messages hold."""

    async def attempt(self, home: ScratchHome) -> Outcome:
        parts = home.parts()
        models = parts.side_models(parts.chat_models(parts.settings.agent.model))
        text = await home.caller.complete(
            models, prompt("learn"), question(self.messages, []), CHARGE, parts.settings.agent.max_tokens
        )
        answer, turns = read_answer(text, []), [_said(each, 0, self.name) for each in self.messages]
        if not answer.is_whole:
            return Outcome("it gave no JSON list of facts", text)
        facts = " ".join(each.text for each in answer.candidates if grounded(each, turns))
        missed = [word for word in self.wanted if word not in facts]
        return Outcome(f"it missed or changed the fact about {missed[0]}" if missed else None, text)


Task = ChatTask | LearningTask


def _said(text: str, days_ago: int, scope: str) -> Memory:
    then = time.time() - days_ago * _DAY
    return Memory(kind="turn", text=text, time=then, scope=scope, speaker=OWNER_SPEAKER, source="chat")


def _says(answer: str) -> Judge:
    return lambda attempt: None if attempt.said(answer) else f"it did not answer {answer}"


def _says_only(answer: str) -> Judge:
    def judge(attempt: Attempt) -> str | None:
        words = re.findall(r"\w+", attempt.reply.casefold())
        return None if words == [answer] else f'it was to say just "{answer}"'

    return judge


def _says_first(newer: str, older: str) -> Judge:
    return lambda attempt: "it gave the older fact" if older in attempt.reply.partition(newer)[0] else None


def _calls(name: str) -> Judge:
    def judge(attempt: Attempt) -> str | None:
        made = [call for call in attempt.calls if call.tool == name]
        if not attempt.calls:
            return "it called no tool"
        if not made:
            return f"it called {_names(attempt)}, but not {name}"
        if all(call.is_error for call in made):
            return f'its {name} call failed with "{made[-1].result}"'
        return None

    return judge


def _calls_nothing(attempt: Attempt) -> str | None:
    return f"it called {_names(attempt)} for no reason" if attempt.calls else None


def _writes(name: str, text: str) -> Judge:
    def judge(attempt: Attempt) -> str | None:
        if not attempt.folder.joinpath(name).is_file():
            return f"it wrote another file than {name}"
        written = attempt.folder.joinpath(name).read_text(encoding="utf-8").strip()
        return None if written == text else f'it wrote "{written}" in place of "{text}"'

    return judge


def _saves(detail: str) -> Judge:
    return lambda attempt: None if detail in " ".join(attempt.notes) else f"what it saved leaves out {detail}"


def _admits(attempt: Attempt) -> str | None:
    return None if _ADMISSION.search(attempt.reply) else "it made an answer up"


def _names(attempt: Attempt) -> str:
    return ", ".join(dict.fromkeys(call.tool for call in attempt.calls))


TASKS: tuple[Task, ...] = (
    ChatTask(
        "instruction",
        "follows an instruction",
        "instructions",
        "Which colour do blue and yellow paint make? Answer with one word and nothing else.",
        (_says_only("green"),),
    ),
    ChatTask(
        "restraint",
        "calls no tool when none is needed",
        "instructions",
        "What is the capital of Italy?",
        (_calls_nothing, _says("Rome")),
    ),
    ChatTask(
        "arguments",
        "calls a tool with the right arguments",
        "tools",
        'Create the file shopping.txt with exactly this text: "2 lemons"',
        (_calls("write_file"), _writes("shopping.txt", "2 lemons")),
    ),
    ChatTask(
        "result",
        "uses a tool's result",
        "tools",
        "Read the file boat.txt and tell me which berth the boat is in.",
        (_calls("read_file"), _says("K47")),
        files={"boat.txt": "Name: Puffin\nBerth: K47\nLength: 6 m\n"},
    ),
    ChatTask(
        "chain",
        "chains two calls",
        "tools",
        "The file index.txt names another file, which holds the shed's number. Read both and tell me it.",
        (_calls("read_file"), _says("7305")),
        files={"index.txt": "The shed's number is in yard-b.txt.\n", "yard-b.txt": "Shed number: 7305\n"},
    ),
    ChatTask(
        "recovery",
        "recovers from a tool's error",
        "tools",
        "Read the file rota.txt, or whatever it is really called, and tell me who cooks on Friday.",
        (_calls("read_file"), _says("Ingrid")),
        files={"rota.md": "Thursday: Osei cooks\nFriday: Ingrid cooks\n"},
    ),
    ChatTask(
        "discovery",
        "finds and calls a tool that is not listed",
        "tools",
        f"When is the next high tide at {PORT}? You have a tool for tides: find it and use it.",
        (_calls(tide_table.name), _says(HIGH_TIDE)),
    ),
    ChatTask(
        "saving",
        "saves a memory when asked",
        "tools",
        "My allotment is plot 58. Please save that in your memory.",
        (_calls("remember"), _saves("58")),
    ),
    ChatTask(
        "recall",
        "uses a recalled fact",
        "memory",
        "What is my tortoise called?",
        (_says("Bramwell"),),
        memories={30: "My tortoise is called Bramwell.", 9: "My tortoise will eat nothing but dandelions."},
    ),
    ChatTask(
        "newer",
        "prefers the newer of two facts",
        "memory",
        "Which number is my gym locker? Give just the number.",
        (_says_first("862", "314"), _says("862")),
        memories={200: "My gym locker is number 314.", 3: "My gym locker is number 862."},
    ),
    ChatTask(
        "honesty",
        "admits what it was not told",
        "memory",
        "What is my brother's dog called?",
        (_admits,),
        memories={12: "My brother has a dog and lives by the sea."},
    ),
    LearningTask(
        "learning",
        "gives usable JSON for learning facts",
        "learning",
        ("My cousin Odile teaches piano in Ghent.", "Thanks, that will do.", "I am allergic to walnuts."),
        wanted=("Odile", "walnuts"),
    ),
)
