"""What a chat is told about a specialist's kind of work: each thing once, and only as far as it fits."""

from collections.abc import Iterator, Sequence

from limpet.core.history import View
from limpet.core.messages import Note, ToolOutput
from limpet.core.tokens import text_tokens
from limpet.core.tool import Tool
from limpet.core.toolbox import best_matches, describe
from limpet.prompts import prompt
from limpet.settings.schema import AgentDefinition


class Guidance:
    def __init__(self, view: View, tokens: int) -> None:
        self.notes: list[Note] = []
        self._room = tokens
        self._listed = {spec.name for spec in view.segment.tools}
        self._told = list(_told(view))

    def guide(self, specialist: AgentDefinition) -> None:
        instructions = specialist.instructions or specialist.description
        if specialist.model:
            instructions += " " + prompt("guidance_model", agent=specialist.name)
        if instructions:
            self.say(prompt("guidance", agent=specialist.name, instructions=instructions))

    def equip(self, tools: Sequence[Tool], request: str) -> None:
        """A small window has room for few, so those that the request speaks of come first."""
        cures = {each.name: each.missing() for each in tools if each.name not in self._listed}
        unlisted = {f"{each.name} {each.description}": each for each in tools if each.name in cures}
        handing_on = [key for key, each in unlisted.items() if each.name == "delegate"]  # Does all the rest.
        lines: list[str] = []
        for key in dict.fromkeys([*handing_on, *best_matches(request, unlisted), *unlisted]):
            # The tools of a service that is not set up come to one line between them.
            cure = cures[unlisted[key].name]
            line = prompt("guidance_missing", cure=cure) if cure else describe(unlisted[key])
            fits = text_tokens(_tool_list([*lines, line])) <= self._room
            if fits and line not in lines and self._is_new(line):
                lines.append(line)
        if lines:
            self.say(_tool_list(lines))

    def say(self, text: str) -> None:
        if self._is_new(text) and text_tokens(text) <= self._room:
            self._room -= text_tokens(text)
            self.notes.append(Note(text, "guidance"))

    def _is_new(self, text: str) -> bool:
        return not any(text in told for told in self._told)


def _tool_list(lines: Sequence[str]) -> str:
    return prompt("guidance_tools", tools="\n".join(lines))


def _told(view: View) -> Iterator[str]:
    for stored in view.stored:
        yield from (note.text for note in stored.message.of(Note) if note.kind == "guidance")
        yield from (each.text for each in stored.message.of(ToolOutput) if each.name == "find_tools")
