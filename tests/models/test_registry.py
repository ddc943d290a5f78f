import os
import subprocess
import sys

import pytest

from limpet.core.model import FREE, ModelError, Price, Profile
from limpet.models import prices
from limpet.models.addresses import api_root, ollama_root
from limpet.models.local import default_model
from limpet.models.proposal import propose
from limpet.models.providers import VENDORS
from limpet.vault.keys import Keys
from tests.fakes.model_server import ModelServer
from tests.models.helpers import ask, settings


def test_importing_models_loads_nothing_heavy():
    code = "import sys, limpet.models.proposal; print({'aiohttp', 'genai_prices'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


async def test_a_prefix_counts_only_when_it_is_a_provider(build):
    models = build(provider={"name": "ollama"}, agent={"model": "qwen3:4b"})
    assert models.get() is models.get("ollama:qwen3:4b")
    assert models.get("openai:gpt-x").name == "openai:gpt-x"


@pytest.mark.parametrize("vendor", VENDORS, ids=lambda vendor: vendor.name)
async def test_every_default_model_has_a_known_price(build, vendor):
    assert (await build(provider={"name": vendor.name}).get().profile()).price.output > 0


async def test_prices_and_misses_are_looked_up_once(build, monkeypatch):
    async def profiles():
        return [await build().get(name).profile() for name in ("anthropic:", "anthropic:nonesuch")]

    first = await profiles()
    monkeypatch.delattr(prices, "_look_up")
    assert await profiles() == first
    assert first[1] == Profile(200_000, None)


async def test_the_providers_settings_are_not_anothers(build, fake, monkeypatch):
    monkeypatch.setenv("LIMPET_API_KEY", "for-my-server")
    monkeypatch.setenv("OLLAMA_API_KEY", "for-the-cloud")
    monkeypatch.setenv("OLLAMA_HOST", fake.url)
    rates = {"cost_per_1k_input_tokens": 0.001, "cost_per_1k_output_tokens": 0.002}
    models = build(provider={"base_url": fake.base_url, "context_window": 5000, **rates})
    assert await models.get("m").profile() == Profile(5000, Price(1, 2, 1, 1))
    fake.requests.clear()
    assert await models.get("ollama:m").profile() == Profile(16_384, FREE)
    assert [request.headers.get("authorization") for request in fake.requests] == [None]


async def test_a_vendors_key_never_goes_to_a_compatible_server(build, fake, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-openai-only")
    models = build(provider={"base_url": fake.base_url}, agent={"model": "openai:gpt-x"})
    await ask(models.get("m"))
    assert fake.chats[0].path == "/v1/chat/completions"
    assert not any("authorization" in request.headers for request in fake.requests)


async def test_a_key_set_later_is_used_at_once(on_fake, fake, paths):
    fake.key, model = "the-right-key", on_fake("anthropic")
    with pytest.raises(ModelError, match="limpet keys set ANTHROPIC_API_KEY"):
        await ask(model)
    Keys(paths).set("ANTHROPIC_API_KEY", fake.key, address=fake.base_url)
    assert (await ask(model)).message.text == "OK."


async def test_with_no_model_named_the_servers_first_chat_model_answers(on_fake, fake):
    fake.models = ["text-embedding-x", "first", "second"]
    model = on_fake(name="")
    await ask(model)
    assert (model.name, fake.chats[0].json["model"]) == ("openai-compatible:first", "first")


@pytest.mark.parametrize(
    ("entry", "window"), [({"max_model_len": 9000}, 9000), ({"owned_by": "llamacpp"}, 4096), ({}, 32_768)]
)
async def test_a_compatible_server_is_asked_its_window_once(on_fake, fake, entry, window):
    fake.documents["/v1/models"] = {"data": [{"id": "test-model", **entry}]}
    fake.documents["/props"] = {"default_generation_settings": {"n_ctx": 4096}}
    assert await on_fake().profile() == Profile(window, None)
    fake.requests.clear()
    await ask(on_fake())
    assert [request.method for request in fake.requests] == ["POST"]


@pytest.mark.parametrize(
    ("shown", "table", "profile"),
    [
        ({}, {}, Profile(16_384, FREE)),
        ({"parameters": "stop x\nnum_ctx   65536"}, {}, Profile(65_536, FREE)),
        ({"model_info": {"phi.context_length": 4096}}, {"context_window": 8192}, Profile(4096, FREE)),
        ({"remote_host": "https://cloud.example"}, {}, Profile(131_072, None)),
    ],
)
async def test_ollama_is_given_the_window_that_limpet_counts_on(on_fake, fake, shown, table, profile):
    fake.shown["m"] = shown
    model = on_fake("ollama", "m", **table)
    await ask(model)
    assert await model.profile() == profile
    assert fake.chats[0].json["options"]["num_ctx"] == profile.context_window


async def test_the_proxy_serves_remote_hosts_and_never_loopback(on_fake, fake, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with ModelServer(default="By proxy.") as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        assert (await ask(on_fake())).message.text == "OK."
        assert (await ask(on_fake(base_url="http://models.invalid/v1"))).message.text == "By proxy."


@pytest.mark.parametrize(
    ("written", "root"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":8000", "http://127.0.0.1:8000"),
        (' "box" ', "http://box:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:8000", "http://[::1]:8000"),
        ("http://box:8000/v1/", "http://box:8000"),
        ("https://box/ollama", "https://box/ollama"),
    ],
)
def test_ollama_host_in_all_its_spellings(monkeypatch, written, root):
    monkeypatch.setenv("OLLAMA_HOST", written)
    assert ollama_root() == root


@pytest.mark.parametrize("path", ["", "/", "/v1/", "/v1/chat/completions"])
def test_a_base_url_as_people_paste_it(path):
    assert api_root(f"http://box:8000{path}") == "http://box:8000/v1"


async def test_a_first_run_prefers_a_key_then_ollama_then_the_local_model(fake, paths, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", fake.url)
    fake.models = ["nomic-embed-text", "big:cloud"]
    local = await propose(settings(), Keys(paths))
    assert (local.provider, local.model) == ("local", None)
    assert default_model().name in local.explanation

    fake.models += ["plain", "handy"]
    fake.shown["plain"] = {"capabilities": ["completion"]}
    ollama = await propose(settings(), Keys(paths))
    assert ollama.changes == {"provider": {"name": "ollama"}, "agent": {"model": "handy"}}

    monkeypatch.setenv("DEEPSEEK_API_KEY", "a-deepseek-key")
    paid = await propose(settings(), Keys(paths))
    assert "DEEPSEEK_API_KEY" in paid.explanation
    assert "$5 a day" in paid.explanation
    assert await propose(paid.applied(settings()), Keys(paths)) is None
    assert fake.chats == []
