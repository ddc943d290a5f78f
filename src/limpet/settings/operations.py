"""The owner's repositories and servers."""

from limpet.settings.table import Table


class GitHubSettings(Table, frozen=True):
    """Your repositories on [GitHub](github.md)."""

    base_url: str = "https://api.github.com"
    """For Enterprise Server, `https://HOST/api/v3`. The token goes to no other host."""
    pinned: tuple[str, ...] = ()
    """Repositories that you work on. If there is just one, you need not name it."""


class AwsSettings(Table, frozen=True):
    """Your [servers](servers.md) on AWS."""

    profile: str = ""
    """A profile in `~/.aws`. Unset, AWS's usual chain."""
    regions: tuple[str, ...] = ()
    """Where to look; no other region is seen. Unset, `AWS_REGION` or the profile's."""


class ServiceSettings(Table, frozen=True):
    """A [service](servers.md) whose health is checked."""

    url: str = ""
    """A page that should answer. Unless it is `http://`, its certificate is checked too."""
    instance: str = ""
    """A Lightsail instance's name, or an EC2 one's id or Name tag. It adds the state and CPU load."""
