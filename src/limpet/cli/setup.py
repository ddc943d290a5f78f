"""`limpet setup`."""

from typing import get_args

import click

from limpet.cli.common import is_interactive, say, with_home
from limpet.cli.options import zone_name
from limpet.cli.wording import NO_PRICE, glimpse
from limpet.errors import LimpetError, UsageError
from limpet.home import Home
from limpet.models.proposal import propose
from limpet.models.providers import COMPATIBLE, LOCAL, OLLAMA, PROVIDERS, VENDORS
from limpet.onboarding import ProviderChoice, list_models, save_choice, try_choice
from limpet.settings import SettingsError
from limpet.settings.saving import save_settings
from limpet.settings.schema import ProviderName

PROVIDER = click.Choice(get_args(ProviderName), case_sensitive=False)
MENU = f"""Who runs the model?
  {LOCAL:19}This computer, after a download. Free and private, but less able.
  {OLLAMA.name:19}An Ollama that you run.
  {COMPATIBLE.name:19}Any other server, such as LM Studio, vLLM or a gateway.
  A vendor, with your key: {", ".join(each.name for each in VENDORS)}."""
QUESTIONS = {
    "name": "Your name",
    "timezone": "Time zone",
    "github": "GitHub user (optional)",
    "stack": "Languages and tools that you use (optional)",
}


@click.command()
@click.option("--name", help="Your name.")
@click.option("--timezone", help="Such as Europe/Lisbon, or just Lisbon.")
@click.option("--github", help="Your GitHub user.")
@click.option("--stack", help="The languages and tools that you use.")
@click.option("--provider", type=PROVIDER, help="Who runs the model. It is tested before it is saved.")
@click.option("--base-url", help="With --provider: its address, if not the usual one.")
@click.option("--model", help="With --provider: the model, if not its default.")
@with_home
async def setup(
    home: Home, /, provider: str | None, base_url: str | None, model: str | None, **user: str | None
) -> None:
    """Say who you are, choose a model and test the connection. With options, it asks nothing."""
    _ = home.database  # A newer version's home is refused here, before its settings are changed.
    given = {key: _as_setting(key, value) for key, value in user.items() if value is not None}
    if (base_url or model) and not provider:
        raise UsageError("--base-url and --model go with --provider. Name that too.")
    if given or provider:
        save_settings(home.paths, {"user": given})
        if provider:
            await _adopt(home, ProviderChoice(provider, model, base_url))
    elif is_interactive():
        _ask_about_owner(home)
        await _ask_for_provider(home)
    else:
        raise UsageError("There is no terminal to ask on. Give options instead; see `limpet setup --help`.")
    say(f"Saved in {home.paths.settings}. Run `limpet` to chat; `limpet doctor --model` tests the model.")


def _ask_about_owner(home: Home) -> None:
    user = home.parts().settings.user
    stack = user.stack if isinstance(user.stack, str) else ", ".join(user.stack)
    current = {"name": user.name, "timezone": str(user.zone), "github": user.github, "stack": stack}
    for key, question in QUESTIONS.items():
        while True:
            try:
                save_settings(home.paths, {"user": {key: _as_setting(key, _ask(question, current[key]))}})
                break
            except SettingsError as error:
                say(str(error))


def _as_setting(key: str, answer: str) -> str | None:
    """An unknown time zone is passed on as it was typed, for the settings to refuse."""
    return (key == "timezone" and zone_name(answer)) or answer or None


async def _ask_for_provider(home: Home) -> None:
    settings = home.parts().settings
    proposal = await propose(settings, home.keys)
    provider = proposal.provider if proposal else settings.provider.name or COMPATIBLE.name
    say(MENU)
    while True:
        provider = click.prompt("Provider", default=provider, type=PROVIDER, show_choices=False, err=True)
        try:
            await _adopt(home, await _ask_for_details(home, provider))
            return
        except LimpetError as error:
            say(str(error))
            if not click.confirm("Try again?", default=True, err=True):
                raise LimpetError("The provider was not changed.") from None


async def _ask_for_details(home: Home, provider: str) -> ProviderChoice:
    settings = home.parts().settings
    unchanged = provider == settings.provider.name
    model = settings.agent.model if unchanged else None
    if provider == LOCAL:
        from limpet.models.local import default_model

        usual = default_model()
        say(f"The default is {usual.name}, a download of {usual.size_bytes / 1e9:.1f} GB.")
        return ProviderChoice(LOCAL, _ask("Another GGUF file or repository (optional)", model))
    base_url = settings.provider.base_url if unchanged else None
    if provider == COMPATIBLE.name:
        base_url = _ask("Address, such as http://localhost:1234/v1", base_url)
    key = None
    if provider != OLLAMA.name:
        question = "API key (Enter keeps the one that is set, if any)"
        key = click.prompt(question, default="", hide_input=True, show_default=False, err=True)
    names = await list_models(home, ProviderChoice(provider, None, base_url, key))
    say(f"Connected. On offer: {glimpse(', '.join(names), 600)}")
    usual_name = model or PROVIDERS[provider].default_model or next(iter(names), "")
    return ProviderChoice(provider, _ask("Model", usual_name), base_url, key)


async def _adopt(home: Home, choice: ProviderChoice) -> None:
    say(await try_choice(home, choice))
    save_choice(home, choice)
    if choice.provider != LOCAL and (await home.parts().models.get().profile()).price is None:
        say(f"Its {NO_PRICE}")


def _ask(question: str, default: str | None) -> str:
    answer: str = click.prompt(question, default=default or "", show_default=bool(default), err=True)
    return answer.strip()
