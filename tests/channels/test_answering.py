import asyncio

import pytest

from limpet.channels.answering import Answerer
from limpet.channels.conversations import Conversations, Correspondent
from limpet.core.messages import Message, Text
from limpet.prompts import prompt


@pytest.mark.parametrize("ticks", range(4))
async def test_a_message_from_before_a_kill_is_not_buried_by_one_that_comes_at_the_restart(
    limpet, model, ticks
):
    conversations = Conversations(limpet.home.database, "telegram")
    who = Correspondent(channel="telegram", address="1", party="1", name="", is_group=False, position="")
    chat = limpet.session(conversations.begin(who).session)
    chat.use_model(None)
    conversations.set_relayed(chat.id, 0)
    limpet.parts.sessions.history(chat.id).append(Message("user", (Text("Earlier"),)))

    answerer = Answerer(limpet.home, conversations, chat)
    answering = asyncio.create_task(answerer.run())
    for _ in range(ticks):
        await asyncio.sleep(0)
    answerer.post(Message("user", (Text("Later"),)))
    await answering
    asked = model.requests[0].messages[-1].model_text
    assert "Earlier" in asked or asked.count(prompt("answer_earlier")) == 1
