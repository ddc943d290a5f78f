import re
from copy import deepcopy

import pytest

from limpet.vault.credentials import Secrets

RANDOM = "a1B2c3D4e5F6g7H8i9J0k1"


@pytest.mark.parametrize(
    ("table", "secret"),
    [
        ({"env": {"NOTION": "correct horse battery"}}, "correct horse battery"),
        ({"headers": {"X": "short"}}, "short"),
        ({"env": {"DB_PASS": "pw1"}}, "pw1"),
        ({"env": {"DATABASE_URL": "postgres://ana:hunter2@db/shop"}}, "hunter2"),
        ({"env": {"HOOK_URL": f"https://example.com/services/T0/{RANDOM}"}}, RANDOM),
        ({"headers": {"Authorization": "Bearer opensesame"}}, "opensesame"),
        ({"args": ["--api-key", "opensesame"]}, "opensesame"),
        ({"args": ["-e", "API_TOKEN=opensesame"]}, "opensesame"),
        ({"args": ["--header", "Authorization: Bearer opensesame"]}, "opensesame"),
        ({"args": ["--header", "X-Api-Key: opensesame"]}, "opensesame"),
        ({"args": ["--config", '{"apiKey": "opensesame"}']}, "opensesame"),
        ({"url": "https://example.com/mcp?apiKey=opensesame&page=1"}, "opensesame"),
    ],
)
def test_a_secret_gives_way_to_a_reference_that_brings_it_back(table, secret):
    secrets, tree = Secrets(), {"tide": deepcopy(table)}
    secrets.take_from(tree)
    assert list(secrets.found.values()) == [secret]
    assert secret not in str(tree)
    assert re.sub(r"\$\{(\w+)}", lambda name: secrets.found[name[1]], str(tree["tide"])) == str(table)


def test_ordinary_settings_stay():
    tree = {
        "agent": {"model": "claude-sonnet-4-5-20250929", "max_tokens": "4096", "instructions": "key=value"},
        "server": {"tls_key": "key.pem", "public_url": "https://example.com:8765/"},
        "user": {"timezone": "Europe/Lisbon", "github": "ana"},
        "tide": {
            "args": ["-y", "@scope/server-files@1.2.3", "/home/ana/notes", "--no-auth", "--port", "80"],
            "env": {"AWS_REGION": "eu-central-1", "TOKEN": "${GITHUB_TOKEN}", "KEY_FILE": "~/key.json"},
        },
    }
    secrets, before = Secrets(), deepcopy(tree)
    secrets.take_from(tree)
    assert (tree, secrets.found) == (before, {})
