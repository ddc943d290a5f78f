"""The one setting that brings in other machines."""

import re
from urllib.parse import unquote

from limpet.settings.table import Table


class WorkerSettings(Table, frozen=True):
    """See [workers](workers.md)."""

    postgres: str | None = None
    """Where the queues are, as in `postgresql://limpet@host/limpet`, with no password. Unset, all work is
    done on this machine."""

    def __post_init__(self) -> None:
        if self.postgres and not self.postgres.startswith(("postgresql://", "postgres://")):
            raise ValueError("postgres takes an address such as postgresql://limpet@host/limpet")
        if self.postgres and re.search(r"://[^@]*:.*@|password=", unquote(self.postgres)):
            raise ValueError(
                "postgres takes no password. Leave it out, and run `limpet keys set LIMPET_POSTGRES_PASSWORD`"
            )
