"""`limpet doctor`."""

import os
from collections.abc import Awaitable, Callable
from pathlib import Path

import click

from limpet.assistant import Assistant
from limpet.cli.common import blocking, printable
from limpet.cli.wording import NO_PRICE
from limpet.errors import LimpetError, UsageError, one_line
from limpet.models.proposal import propose
from limpet.models.providers import LOCAL, split_name
from limpet.paths import Paths

Check = Callable[[Assistant], Awaitable[str]]


class ConcernError(LimpetError):
    """Limpet works, but not as well as it could."""


@click.command()
@click.option(
    "--model",
    is_flag=False,
    flag_value="",
    metavar="[NAME]",
    help="Instead, set your model, or the named one, a dozen short tasks. A paid model bills for them.",
)
@click.option("--json", "as_json", is_flag=True, help="With --model: print the results as one JSON object.")
def doctor(model: str | None, as_json: bool) -> None:
    """Check settings, database, keys, model, sandbox and tools. It spends and downloads nothing."""
    if model is not None:
        from limpet.cli.model_check import check_model

        check_model(model.strip() or None, as_json)
    elif as_json:
        raise UsageError("--json goes with --model. Add that too.")
    else:
        _check_installation()


@blocking
async def _check_installation() -> None:
    assistant, failed = Assistant(channel="terminal"), False
    try:
        for name, check in CHECKS.items():
            try:
                mark, text = click.style("ok  ", fg="green"), await check(assistant)
            except ConcernError as concern:
                mark, text = click.style("note", fg="yellow"), str(concern)
            except (LimpetError, OSError) as error:
                mark, text, failed = click.style("FAIL", fg="red"), one_line(error), True
            click.echo(f"{mark} {name:9} {printable(text)}")
    finally:
        await assistant.aclose()
    if failed:
        raise click.exceptions.Exit(1)


async def _settings(assistant: Assistant) -> str:
    permissions, file = assistant.parts.settings.permissions, assistant.home.paths.settings
    for folder in (*permissions.read, *permissions.write):
        if not Path(folder).expanduser().exists():  # noqa: ASYNC240
            raise ConcernError(f"[permissions] names {folder}, which does not exist. Correct it in {file}.")
    return str(file) if file.exists() else f"defaults; {file} does not exist yet"


async def _database(assistant: Assistant) -> str:
    database = assistant.home.database
    if (verdict := database.value("PRAGMA quick_check")) != "ok":
        raise LimpetError(
            f"{database.path} is damaged ({verdict}). Bring back a backup with `limpet restore`."
        )
    _require_private(database.path)
    return f"{database.path}, {database.path.stat().st_size / 1e6:.1f} MB"


async def _keys(assistant: Assistant) -> str:
    places = assistant.home.keys.places()
    _require_private(assistant.home.paths.keys)
    return ", ".join(f"{name} ({place})" for name, place in places.items()) or "none set"


async def _model(assistant: Assistant) -> str:
    parts = assistant.parts
    if proposal := await propose(parts.settings, assistant.home.keys):
        raise ConcernError(f"None is chosen; `limpet setup` chooses. Until then: {proposal.explanation}")
    model = parts.models.get()
    provider, name = split_name(model.name)
    if provider == LOCAL:
        return f"{model.name}, {_whereabouts(name, assistant.home.paths)}"
    offered, profile = await parts.models.available(), await model.profile()
    if offered and not any(each.startswith(name) for each in offered):
        raise ConcernError(f"The server does not list {model.name}. `limpet setup` shows what it has.")
    if profile.price is None:
        raise ConcernError(f"{model.name} is reachable, but its {NO_PRICE}")
    return f"{model.name}, with a window of {profile.context_window:,} tokens"


def _whereabouts(name: str, paths: Paths) -> str:
    from limpet.models.local import tryout, weights
    from limpet.models.local.recipes import RECIPES

    if name == tryout.NAME:
        raise ConcernError(tryout.WARNING)
    if RECIPES[name].file(paths).is_file() if name in RECIPES else weights.find(name):
        return "which loads at the first message"
    return f"which the first message downloads from {weights.source_of(name).repo}"


async def _memory(assistant: Assistant) -> str:
    memory = assistant.parts.memory
    if waiting := memory.pending():
        raise ConcernError(
            f"Found by keyword only so far: {waiting:,} of {memory.count():,}. `limpet search` indexes them."
        )
    return f"{memory.count():,} memories"


async def _sandbox(assistant: Assistant) -> str:
    from limpet.tools.sandbox import sandbox_level

    level, explanation = sandbox_level(assistant.home.paths)
    if level == "none":
        raise ConcernError(explanation)
    return f"{level}: {explanation}"


async def _tools(assistant: Assistant) -> str:
    from limpet.tools.plugins import load_plugins

    parts = assistant.parts
    if problems := [
        *load_plugins(assistant.home.paths)[1],
        *parts.skills.problems,
        *parts.specialists.problems(),
    ]:
        raise ConcernError(" ".join(problems))
    tools = await assistant.toolbox.everything()
    return f"{sum(not each.missing() for each in tools)} of {len(tools)} ready; `limpet tools list` has each"


async def _workers(assistant: Assistant) -> str:
    from limpet.workers.status import worker_lines

    lines = worker_lines(assistant.parts.settings, assistant.home.keys)
    text = " ".join(each.text for each in lines)
    if not all(each.is_well for each in lines):
        raise ConcernError(text)
    return text or "none; all work is done on this machine"


def _require_private(path: Path) -> None:
    if os.name == "posix" and path.exists() and path.stat().st_mode & 0o077:
        raise LimpetError(f"Other users can read {path}. Run: chmod 600 '{path}'")


CHECKS: dict[str, Check] = {
    "settings": _settings,
    "database": _database,
    "keys": _keys,
    "model": _model,
    "memory": _memory,
    "sandbox": _sandbox,
    "tools": _tools,
    "workers": _workers,
}
