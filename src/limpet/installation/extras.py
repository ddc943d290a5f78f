"""The optional features. One counts as installed when its libraries are, whoever put them there."""

from importlib import metadata, resources
from pathlib import Path

from packaging.requirements import Requirement

from limpet.errors import UsageError
from limpet.installation.programs import PIP_INSTALL, run
from limpet.installation.source import PINS, Source

FEATURES = {
    "voice": "Speak to Limpet, hear its answers, and send it voice notes",
    "mail": "Read and send mail over IMAP and SMTP",
    "calendar": "Read and change a CalDAV calendar",
    "desktop": "Let it see the screen",
    "browser": "Read pages that need JavaScript",
    "pdf": "Export documents as PDF",
    "mcp": "Use the tools of MCP servers",
    "aws": "Look after servers on AWS",
    "telegram": "Chat in Telegram",
    "discord": "Chat in Discord",
    "slack": "Chat in Slack",
    "feishu": "Chat in Feishu or Lark",
    "dingtalk": "Chat in DingTalk",
    "wecom": "Chat in WeCom",
}
"""What each extra is for. The others, `all` and `dev`, are bundles."""


def offered() -> dict[str, list[Requirement]]:
    """Each extra, with the libraries that it adds on this system."""
    package = metadata.metadata("limpet")
    requirements = [Requirement(line) for line in package.get_all("Requires-Dist", [])]

    def needs(extra: str) -> list[Requirement]:
        found = []
        for each in requirements:
            if each.marker and each.marker.evaluate({"extra": extra}) and not each.marker.evaluate():
                is_limpet = each.name == "limpet"
                found += [inner for name in each.extras for inner in needs(name)] if is_limpet else [each]
        return found

    return {extra: needs(extra) for extra in package.get_all("Provides-Extra", [])}


def installed() -> list[str]:
    return [extra for extra, needs in offered().items() if all(_is_present(each.name) for each in needs)]


def libraries_of(names: list[str]) -> list[str]:
    extras = offered()
    if unknown := [name for name in names if name not in extras]:
        raise UsageError(f"There is no extra {unknown[0]!r}. Choose from: {', '.join(extras)}.")
    return sorted({str(each).partition(";")[0] for name in names for each in extras[name]})


def install(libraries: list[str]) -> None:
    """Limpet itself stays as it is, so its source need not be at hand."""
    run(*PIP_INSTALL, "--constraint", _pins(), *libraries)


def _pins() -> Path:
    source = Source.of("limpet")
    return Path(str(source if source and source.editable else resources.files("limpet")), PINS)


def _is_present(library: str) -> bool:
    return any(metadata.distributions(name=library))
