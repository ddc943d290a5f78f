import os
import signal

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from limpet import Assistant
from limpet.core import caller
from limpet.database import Database
from limpet.models import Models
from limpet.paths import Paths
from limpet.settings.saving import save_settings
from limpet.vault.keys import KNOWN_KEYS
from tests.fakes.scripted import ScriptedModel

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")
# A run that a shell put in the background ignores Ctrl-C, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    """No test sees the developer's settings, keys, keyring, AWS account or Ollama."""
    for name in list(os.environ):
        if name.startswith(("LIMPET_", "AWS_")) or name in KNOWN_KEYS:
            monkeypatch.delenv(name)
    monkeypatch.setenv("LIMPET_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):  # No notification pops up.
        monkeypatch.delenv(name, raising=False)
    # On a Mac, "open Firefox" in a test would open it.
    monkeypatch.setattr("limpet.integrations.desktop.interface.PLATFORM", "linux")
    monkeypatch.setenv("OLLAMA_HOST", "127.0.0.1:1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / name))


@pytest.fixture
def paths(isolated):
    return Paths.discover()


@pytest.fixture
def database(paths):
    database = Database(paths.database)
    yield database
    database.close()


@pytest.fixture
def configure(paths):
    """Saves settings, given as tables: `configure(budget={"daily_usd": 1})`."""
    return lambda **tables: save_settings(paths, tables)


@pytest.fixture
def model(configure, monkeypatch):
    """The scripted model that every name stands for, except those that a test puts in `model.others`."""
    configure(
        provider={"name": "openai-compatible", "base_url": "http://127.0.0.1:1/v1"},
        memory={"embed_provider": "none"},
    )
    scripted = ScriptedModel()
    scripted.others = {}
    monkeypatch.setattr(Models, "get", lambda self, name=None: scripted.others.get(name, scripted))
    monkeypatch.setattr(caller, "BACKOFF_SECONDS", (0, 0, 0))
    return scripted


@pytest.fixture
async def limpet(model):
    async with Assistant() as assistant:
        yield assistant


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs every program that a test needs, so there a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("FAIL_ON_SKIP"):
        report.outcome = "failed"
    return report
