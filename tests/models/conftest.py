import pytest

from limpet.models import Models
from limpet.vault.keys import Keys
from tests.fakes.model_server import ModelServer
from tests.models.helpers import MODELS, settings


@pytest.fixture
def fake():
    with ModelServer() as server:
        yield server


@pytest.fixture
async def build(paths, tmp_path):
    """Models for the given tables of settings, with a cache of their own."""
    built = []

    def build(**tables):
        built.append(Models(settings(**tables), Keys(paths), paths._replace(cache=tmp_path / "cache")))
        return built[-1]

    yield build
    for models in built:
        await models.aclose()


@pytest.fixture
def on_fake(build, fake):
    """A provider's model, served by the fake."""

    def on_fake(provider="openai-compatible", name=None, **table):
        table = {"name": provider, "base_url": fake.base_url, **table}
        return build(provider=table).get(MODELS[provider] if name is None else name)

    return on_fake
