"""`[channels.NAME]`: a chat app is switched on by having a table."""

from msgspec.structs import asdict, astuple

from limpet.settings.table import Table


class ChannelSettings(Table, frozen=True):
    enabled: bool = True
    """Off, the rest is kept but not used."""
    allow: tuple[str | int, ...] = ()
    """The ids of the owner's accounts, and of groups that may use the bot."""
    base_url: str = ""
    """Another address for the platform's API."""

    @property
    def parties(self) -> list[str]:
        return [str(each).strip() for each in self.allow]


class TelegramSettings(ChannelSettings, frozen=True):
    """[Telegram](channel-setup.md#telegram)."""

    token: str = ""
    """The bot's."""


class DiscordSettings(ChannelSettings, frozen=True):
    """[Discord](channel-setup.md#discord)."""

    token: str = ""
    """The bot's."""


class SlackSettings(ChannelSettings, frozen=True):
    """[Slack](channel-setup.md#slack)."""

    bot_token: str = ""
    """It starts with `xoxb-`."""
    app_token: str = ""
    """For Socket Mode. It starts with `xapp-`."""


class FeishuSettings(ChannelSettings, frozen=True):
    """[Feishu and Lark](channel-setup.md#feishu-and-lark)."""

    app_id: str = ""
    """The app's id."""
    app_secret: str = ""
    """Its secret."""


class DingTalkSettings(ChannelSettings, frozen=True):
    """[DingTalk](channel-setup.md#dingtalk)."""

    client_id: str = ""
    """The app's id."""
    client_secret: str = ""
    """Its secret."""


class WeComSettings(ChannelSettings, frozen=True):
    """[WeCom](channel-setup.md#wecom)."""

    bot_id: str = ""
    """The bot's id."""
    secret: str = ""
    """Its secret."""


class ChannelsSettings(Table, frozen=True):
    telegram: TelegramSettings | None = None
    discord: DiscordSettings | None = None
    slack: SlackSettings | None = None
    feishu: FeishuSettings | None = None
    dingtalk: DingTalkSettings | None = None
    wecom: WeComSettings | None = None

    @property
    def secrets(self) -> list[str]:
        tables = map(asdict, filter(None, astuple(self)))
        return [table[key] for table in tables for key in table if key.endswith(("token", "secret"))]
