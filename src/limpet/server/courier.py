"""The service's ways to the owner, the app among them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime

from limpet.home import Home
from limpet.notifications import Courier, Notification, Outbox
from limpet.notifications.delivery import Delivery
from limpet.notifications.desktop import Desktop
from limpet.server.client import Frame
from limpet.server.hub import Hub
from limpet.settings import Settings, SettingsError
from limpet.settings.notifications import is_within


def delivery(home: Home, hub: Hub, chat_apps: Callable[[], Sequence[Courier]]) -> Delivery:
    def settings() -> Settings:
        with suppress(SettingsError):  # A typing mistake must not hold back a reminder.
            return home.parts().settings
        return Settings()

    def is_quiet() -> bool:
        now = settings()
        return is_within(now.notifications.quiet_hours, datetime.now(now.user.zone).time())

    app, desktop = AppCourier(hub), Desktop(lambda: settings().notifications.desktop)
    return Delivery(Outbox(home.database), lambda: [app, *chat_apps(), desktop], is_quiet)


class AppCourier:
    name = "app"

    def __init__(self, hub: Hub) -> None:
        self._hub = hub

    def serves(self, chat: str) -> bool:
        return False

    def reaches_owner(self) -> bool:
        return any(client.attentive and not client.closed for client in self._hub.clients)

    async def deliver(self, notification: Notification, record: Callable[[int], None]) -> None:
        self._hub.broadcast(notification_frame(notification))


def notification_frame(notification: Notification) -> Frame:
    return {
        "type": "notification",
        "id": notification.id,
        "time": notification.time,
        "text": notification.text,
        "priority": notification.priority,
        "session_id": notification.chat,
        "approval": notification.approval,
        "delivered_by": notification.delivered and notification.courier,
    }
