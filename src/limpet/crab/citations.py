"""The pages that a crab has fetched, which are all that its reports may cite."""

from limpet.colony.roster import Crab
from limpet.database import Database
from limpet.writing.citations import page_key


class FetchedPages:
    def __init__(self, database: Database, crab: Crab) -> None:
        self._database = database
        self._crab = crab

    def add(self, url: str) -> None:
        self._database.execute(
            "INSERT OR IGNORE INTO crab_pages VALUES (?,?)", (self._crab.id, page_key(url))
        )

    def holds(self, url: str) -> bool:
        found = "SELECT 1 FROM crab_pages WHERE (crab, url) = (?,?)"
        return bool(self._database.value(found, (self._crab.id, page_key(url))))
