"""The chat apps, as rows of data. A platform's library is imported only when its channel is used."""

from importlib import import_module
from importlib.util import find_spec
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from limpet.channels.platform import CredentialsError, Platform
from limpet.errors import MissingExtraError, UsageError
from limpet.settings import channels as tables
from limpet.settings.channels import ChannelSettings
from limpet.vault.keys import Keys


class Field(Struct, frozen=True):
    name: str
    title: str
    secret: bool = True


class ChatApp(Struct, frozen=True, kw_only=True):
    name: str
    """Of its settings table, its module in `platforms/`, and its extra."""
    title: str
    """Also the name of its class."""
    settings: type[ChannelSettings]
    library: str
    base_url: str
    fields: tuple[Field, ...]
    guide: str
    """Where the credentials come from."""

    @property
    def is_installed(self) -> bool:
        return find_spec(self.library) is not None

    @property
    def secrets(self) -> list[Field]:
        return [field for field in self.fields if field.secret]

    def key_name(self, field: Field) -> str:
        return f"{self.name}_{field.name}".upper()

    def completed(self, settings: ChannelSettings, keys: Keys) -> ChannelSettings:
        """With the address, and with the secrets that are kept outside the settings file."""
        address = (settings.base_url or self.base_url).rstrip("/")
        secrets = {
            field.name: getattr(settings, field.name).strip() or keys.get(self.key_name(field), address) or ""
            for field in self.secrets
        }
        keys.hide(*secrets.values())
        return replace(settings, base_url=address, **secrets)

    def load(self) -> type[Platform[Any]]:
        """Slow the first time."""
        if not self.is_installed:
            raise MissingExtraError(self.title, self.name)
        module = import_module(f"limpet.channels.platforms.{self.name}")
        platform: type[Platform[Any]] = getattr(module, self.title)
        return platform

    def require_credentials(self, completed: ChannelSettings) -> None:
        for field in self.fields:
            if not getattr(completed, field.name):
                raise CredentialsError(
                    f"{self.title} has no {field.title}. Enter it in the app's settings, under Channels, "
                    f"or run `limpet channels add {self.name}`."
                )


CHAT_APPS = (
    ChatApp(
        name="telegram",
        title="Telegram",
        settings=tables.TelegramSettings,
        library="telegram",
        base_url="https://api.telegram.org",
        fields=(Field("token", "Bot token"),),
        guide="Send /newbot to @BotFather in Telegram, which answers with the token.",
    ),
    ChatApp(
        name="discord",
        title="Discord",
        settings=tables.DiscordSettings,
        library="discord",
        base_url="https://discord.com/api/v10",
        fields=(Field("token", "Bot token"),),
        guide="Make an application in Discord's developer portal, copy the token from its Bot page, "
        "and invite the bot to a server of yours.",
    ),
    ChatApp(
        name="slack",
        title="Slack",
        settings=tables.SlackSettings,
        library="slack_sdk",
        base_url="https://slack.com/api",
        fields=(Field("bot_token", "Bot token"), Field("app_token", "App-level token")),
        guide="Make a Slack app with Socket Mode on, and install it. "
        "The bot token starts with xoxb-, the app-level token with xapp-.",
    ),
    ChatApp(
        name="feishu",
        title="Feishu",
        settings=tables.FeishuSettings,
        library="lark_oapi",
        base_url="https://open.feishu.cn",
        fields=(Field("app_id", "App ID", secret=False), Field("app_secret", "App secret")),
        guide="Make a custom app with a bot in Feishu's developer console, "
        "and have it receive events over a long connection.",
    ),
    ChatApp(
        name="dingtalk",
        title="DingTalk",
        settings=tables.DingTalkSettings,
        library="dingtalk_stream",
        base_url="https://api.dingtalk.com",
        fields=(Field("client_id", "Client ID", secret=False), Field("client_secret", "Client secret")),
        guide="Make an internal app with a robot in DingTalk's developer console, in Stream mode.",
    ),
    ChatApp(
        name="wecom",
        title="WeCom",
        settings=tables.WeComSettings,
        library="aibot",
        base_url="wss://openws.work.weixin.qq.com",
        fields=(Field("bot_id", "Bot ID", secret=False), Field("secret", "Secret")),
        guide="Make a smart robot in WeCom, in API mode with a long connection.",
    ),
)


def chat_app(name: str) -> ChatApp:
    for app in CHAT_APPS:
        if app.name == name.strip().lower():
            return app
    raise UsageError(f"There is no channel {name!r}. Choose from {', '.join(app.name for app in CHAT_APPS)}.")
