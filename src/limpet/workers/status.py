"""The workers, for `limpet status` and `limpet doctor`."""

from typing import NamedTuple

from limpet.settings import Settings
from limpet.vault.keys import Keys
from limpet.workers.outage import PostgresError
from limpet.workers.steps import Offer, own_version


class Line(NamedTuple):
    is_well: bool
    text: str


def worker_lines(settings: Settings, keys: Keys) -> list[Line]:
    """None at all unless Postgres is set. It blocks for a few seconds if that cannot be reached."""
    if not settings.workers.postgres:
        return []
    from limpet.workers.postgres import Postgres
    from limpet.workers.roster import offers

    try:
        alive = offers(Postgres(settings.workers.postgres, keys))
    except PostgresError as error:
        return [Line(False, error.for_the_owner)]
    nobody = Line(True, "No worker is running, so this machine does the work. `limpet worker` starts one.")
    return [*map(_line, alive)] or [nobody]


def _line(offer: Offer) -> Line:
    if offer.version == own_version():
        return Line(True, f"Worker {offer.name} is ready for {', '.join(offer.skills)}.")
    versions = f"it is version {offer.version} and this is {own_version()}"
    return Line(False, f"Worker {offer.name} is not used: {versions}. Update the older.")
