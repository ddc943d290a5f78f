import msgspec
import pytest

from limpet.memory.records import Memory
from limpet.memory.store import MemoryStore
from limpet.settings.schema import Settings
from limpet.vault.keys import Keys


class Store(MemoryStore):
    def notes(self, *texts, **fields):
        return self.add(Memory(**{"kind": "note", "text": text} | fields) for text in texts)

    def chat(self, thread, *lines, **fields):
        """Each line is "speaker: text"."""
        said = (line.split(": ", 1) for line in lines)
        return self.add(
            Memory(kind="turn", thread=thread, speaker=who, text=text, **fields) for who, text in said
        )

    async def texts(self, query, **options):
        return [hit.memory.text for hit in await self.search(query, **options)]


@pytest.fixture
async def open_store(database, paths):
    """Takes the tables of the settings."""
    stores = []

    def opened(**tables):
        stores.append(Store(database, msgspec.convert(tables, Settings), Keys(paths), paths))
        return stores[-1]

    yield opened
    for store in stores:
        await store.aclose()


@pytest.fixture
def keywords(open_store):
    return open_store(memory={"embed_provider": "none"}, user={"timezone": "UTC"})


@pytest.fixture
async def hybrid(open_store):
    """With the real encoder, which is downloaded once."""
    store = open_store()
    await store.local_encoder.install()
    return store
