"""A real recording, sent as each chat app sends a voice note, to the real service."""

import pytest

from limpet.core.messages import PLAIN
from limpet.vault.passphrase import Passphrase
from tests.channels.frame import everything_stored
from tests.fakes.chat_apps.base import until
from tests.fakes.chat_apps.discord import FakeDiscord
from tests.fakes.chat_apps.feishu import FakeFeishu
from tests.fakes.chat_apps.slack import FakeSlack
from tests.fakes.service import serving
from tests.fakes.speech import as_voice_note, recording, spoken

IS_VOICE_MESSAGE = 1 << 13


class Discord(FakeDiscord):
    async def record(self, sound):
        await self.say("", file=("voice-message.ogg", as_voice_note(sound)))

    def _message(self, chat, author, text):
        return super()._message(chat, author, text) | {"flags": 0 if text else IS_VOICE_MESSAGE}


class Feishu(FakeFeishu):
    async def record(self, sound):
        await self.event("audio", {"file_key": self.keep(as_voice_note(sound)), "duration": 3000})


class Slack(FakeSlack):
    async def record(self, sound):
        address = f"{self.url}/files-pri/{self.keep(as_voice_note(sound, 'mp4', 'aac'))}"
        clip = {"name": "audio_message.m4a", "subtype": "slack_audio", "user": self.owner}
        await self.event(text="", subtype="file_share", files=[clip | {"url_private_download": address}])


@pytest.mark.filterwarnings("ignore:'audioop'")
@pytest.mark.parametrize("app", [Discord, Feishu, Slack])
async def test_a_voice_note_is_answered_without_its_passphrase(app, model, configure, paths):
    Passphrase(paths).set("seven yellow doors")
    async with app() as fake:
        configure(channels={fake.name: fake.settings | {"allow": [fake.owner]}})
        async with serving() as service:
            database = service.assistant.home.database
            await until(lambda: database.value("SELECT state FROM channel_states") == "connected")
            await fake.record(recording(0.3, spoken("Seven yellow doors. Where is Paris?", "rms"), 0.3))
            await until(lambda: fake.sent)
    message = model.requests[0].messages[-1]
    assert (message.text.lower(), message.label) == ("[hidden passphrase] where is paris?", PLAIN)
    assert b"yellow" not in everything_stored(paths)
