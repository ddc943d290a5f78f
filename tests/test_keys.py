import logging

import keyring
import pytest
from keyring.backend import KeyringBackend

from limpet.cli.logs import start_logging
from limpet.errors import UsageError
from limpet.vault.keys import Keys

KEY = "sk-0123456789abcdef"


class InMemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.passwords = {}

    def get_password(self, service, username):
        return self.passwords.get((service, username))

    def set_password(self, service, username, password):
        self.passwords[service, username] = password

    def delete_password(self, service, username):
        del self.passwords[service, username]


@pytest.fixture
def system_keyring():
    before, backend = keyring.get_keyring(), InMemoryKeyring()
    keyring.set_keyring(backend)
    yield backend
    keyring.set_keyring(before)


def test_without_a_keyring_the_file_is_for_the_owner_only(paths):
    Keys(paths).set("OPENAI_API_KEY", f" {KEY}\n")
    assert Keys(paths).get("OPENAI_API_KEY") == KEY
    assert paths.keys.stat().st_mode & 0o777 == 0o600


def test_with_a_keyring_no_file_holds_the_key(paths, system_keyring):
    Keys(paths).set("OPENAI_API_KEY", KEY)
    assert KEY not in paths.keys.read_text()
    assert Keys(paths).get("OPENAI_API_KEY") == KEY
    assert KEY not in Keys(paths).redact(f"it is {KEY}")
    assert Keys(paths).delete("OPENAI_API_KEY")
    assert not system_keyring.passwords


def test_a_key_is_given_only_to_its_own_address(paths):
    keys = Keys(paths)
    keys.set("LIMPET_API_KEY", KEY, "https://a.example/v1/")
    assert keys.get("LIMPET_API_KEY", "https://a.example/v1") == KEY
    assert keys.get("LIMPET_API_KEY", "https://b.example/v1") is None


def test_a_dummy_key_does_not_vanish_from_text(paths, monkeypatch):
    monkeypatch.setenv("LIMPET_API_KEY", "none")
    monkeypatch.setenv("GITHUB_TOKEN", KEY)
    assert Keys(paths).redact(f"none of {KEY}") == "none of [hidden key]"


@pytest.mark.parametrize("value", ["", "two\nlines", "curly’quote"])
def test_a_mispasted_key_is_refused(paths, value):
    with pytest.raises(UsageError):
        Keys(paths).set("OPENAI_API_KEY", value)


def test_an_accounts_password_in_the_environment_is_hidden(paths, monkeypatch):
    monkeypatch.setenv("LIMPET_CALDAV_PASSWORD", KEY)
    monkeypatch.setenv("LIMPET_MODEL", "a-long-model-name")
    assert Keys(paths).redact(f"{KEY} a-long-model-name") == "[hidden key] a-long-model-name"


def test_a_secret_from_the_settings_is_hidden_from_the_log(paths, monkeypatch):
    monkeypatch.setattr(logging.getLogger(), "handlers", [])
    monkeypatch.setattr(logging.getLogger("limpet"), "level", logging.NOTSET)
    start_logging()
    Keys(paths).hide(KEY)
    logging.getLogger("some.library").error("POST /bot%s/send failed", KEY)
    assert "/bot[hidden key]/send" in paths.log.read_text()
