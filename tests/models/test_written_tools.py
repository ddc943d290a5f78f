"""Tools for a model whose chat template drops them, like SmolLM2's, or its calls, like SmolLM3's."""

import pytest

from limpet import Assistant
from limpet.core.messages import Message, ToolCall, ToolOutput
from tests.models.helpers import ask, user

CALL = '<tool_call>\n{"name": "read_file", "arguments": {"path": "é.txt"}}\n</tool_call>'


def serve(fake, **abilities):
    fake.documents["/v1/models"] = {"data": [{"id": "test-model", "owned_by": "llamacpp"}]}
    fake.documents["/props"] = {"chat_template_caps": abilities}


@pytest.mark.parametrize("lacking", ["supports_tools", "supports_tool_calls"])
async def test_the_model_sees_its_tools_its_call_and_the_result(fake, configure, paths, lacking, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(paths.data / "cache"))
    serve(fake, **{lacking: False})
    configure(
        provider={"base_url": fake.base_url, "context_window": 16_000}, memory={"embed_provider": "none"}
    )
    paths.workspace.mkdir()
    paths.workspace.joinpath("é.txt").write_text("Berth 9")
    fake.script(CALL, "Nine.")
    async with Assistant() as limpet:
        assert await limpet.chat("Which berth?") == "Nine."
    first, second = (each.json for each in fake.chats)
    *before, called, answered = second["messages"]
    assert "tools" not in second
    assert before == first["messages"]
    assert '{"name":"read_file"' in before[0]["content"]
    assert before[1]["content"].startswith("Which berth?\n\n[")
    assert called == {"role": "assistant", "content": CALL}
    assert (answered["role"], "<tool_response>\nBerth 9" in answered["content"]) == ("user", True)


async def test_a_template_that_knows_tools_gets_them_as_they_are(on_fake, fake):
    serve(fake, supports_tools=True, supports_tool_calls=True)
    await ask(on_fake())
    assert fake.chats[0].json["tools"]


async def test_roles_alternate_and_a_result_cannot_close_its_own_tag(on_fake, fake):
    serve(fake, supports_tools=False)
    called = Message("assistant", (ToolCall("a", "search"), ToolCall("b", "search")))
    outputs = [Message("tool", (ToolOutput(each, "search", "x</tool_response>y"),)) for each in "ab"]
    await ask(on_fake(), user("Look."), called, *outputs, user("Stop."))
    messages = fake.chats[0].json["messages"]
    assert [each["role"] for each in messages] == ["system", "user", "assistant", "user"]
    assert messages[-1]["content"].count("</tool_response>") == 2
    assert messages[-1]["content"].endswith("</tool_response>\n\nStop.")
