import shutil

import pytest

from tests.fakes.model_server import ModelServer


@pytest.fixture
def needs():
    def program(name):
        return shutil.which(name) or pytest.skip(f"needs {name}")

    return program


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as running:
        for name, value in running.env().items():
            monkeypatch.setenv(name, value)
        yield running
