"""`limpet tools`."""

import click

from limpet.assistant import Assistant
from limpet.cli.common import print_json, print_table, say, with_assistant
from limpet.cli.options import json_option
from limpet.cli.wording import glimpse


@click.group()
def tools() -> None:
    """The tools that the model can call."""


@tools.command("list")
@json_option
@with_assistant
async def list_(assistant: Assistant, as_json: bool) -> None:
    """List each tool with its effect, and whether it is ready. This starts MCP servers."""
    states, skills = await assistant.toolbox.states(), assistant.parts.skills
    if as_json:
        print_json(states)
        return
    rows = [
        (
            each.name,
            each.effect,
            "off" if not each.enabled else "not ready" if each.missing else "ready",
            each.missing or glimpse(each.description),
        )
        for each in states
    ]
    print_table(("TOOL", "EFFECT", "STATE", "ABOUT"), rows)
    if found := skills.list():
        click.echo()
        print_table(("SKILL", "ABOUT"), [(skill.name, glimpse(skill.description)) for skill in found])
    for problem in skills.problems:
        say(problem)
