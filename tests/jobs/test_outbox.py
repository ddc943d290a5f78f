import asyncio
from datetime import time

import pytest

from limpet.notifications import UndeliverableError, delivery
from limpet.notifications.delivery import Delivery
from limpet.notifications.desktop import Desktop
from limpet.settings.notifications import is_within
from tests.jobs.helpers import running, until


class Courier:
    def __init__(self, name, chat=None, *, reaches=False, failures=()):
        self.name, self.chat, self.reaches, self.failures = name, chat, reaches, list(failures)
        self.tries, self.got = [], []

    def serves(self, chat):
        return chat == self.chat

    def reaches_owner(self):
        return self.reaches

    async def deliver(self, notification, record):
        self.tries.append(notification)
        if self.failures:
            record(notification.progress + 1)
            failure = self.failures.pop(0)
            await failure.wait() if isinstance(failure, asyncio.Event) else None
            raise failure
        self.got.append(notification.text)


@pytest.fixture
def deliver(outbox, monkeypatch):
    monkeypatch.setattr(delivery, "FIRST_RETRY_SECONDS", 0.001)
    return lambda *couriers, quiet=(): running(Delivery(outbox, lambda: couriers, lambda: bool(quiet)))


async def test_three_failed_sends_deliver_once_in_order_and_go_on_where_they_stopped(outbox, deliver):
    chat_app, desktop = Courier("chat app", "c", failures=[OSError()] * 3), Courier("desktop", reaches=True)
    async with deliver(desktop, chat_app):
        outbox.post("one", chat="c", priority="reply")
        outbox.post("two", chat="c")
        await until(lambda: not outbox.waiting())
    assert (chat_app.got, desktop.got) == (["one", "two"], [])
    assert [(each.id, each.progress) for each in chat_app.tries[:4]] == [
        (chat_app.tries[0].id, n) for n in range(4)
    ]


async def test_a_courier_that_hangs_holds_up_no_other(outbox, deliver):
    stuck, well = Courier("stuck", "a", failures=[asyncio.Event()]), Courier("well", "b")
    outbox.post("first", chat="a")
    outbox.post("second", chat="b")
    async with deliver(stuck, well):
        await until(lambda: well.got)
    assert outbox.waiting() == [("a", "normal")]


async def test_from_a_lost_chat_a_reminder_goes_elsewhere_and_a_reply_nowhere(outbox, deliver):
    gone = Courier("gone", "c", failures=[UndeliverableError("Blocked.")] * 2)
    desktop = Courier("desktop", reaches=True)
    outbox.post("reply", chat="c", priority="reply")
    outbox.post("reminder", chat="c", priority="urgent")
    async with deliver(gone, desktop):
        await until(lambda: not outbox.waiting())
    assert desktop.got == ["reminder"]


async def test_what_every_courier_refuses_is_kept_for_the_next_turn(outbox, deliver):
    outbox.post("news")
    async with deliver(Courier("desktop", reaches=True, failures=[UndeliverableError("No.")])):
        await until(lambda: outbox.waiting() == [(None, "low")])
    assert [each.text for each in outbox.held(5)] == ["news"]


async def test_quiet_hours_hold_back_news_but_not_reminders_or_replies(outbox, deliver):
    courier, quiet = Courier("chat app", "c"), [True]
    for priority in ("low", "normal", "urgent", "reply"):
        outbox.post(priority, chat="c", priority=priority)
    async with deliver(courier, quiet=quiet):
        await until(lambda: len(courier.got) == 2)
        quiet.clear()
        outbox.doorbell.ring()
        await until(lambda: len(courier.got) == 3)
    assert courier.got == ["urgent", "reply", "normal"]


def test_a_key_is_used_once_and_a_failed_transaction_posts_nothing(database, outbox, sent):
    assert [outbox.post("same", key="k"), outbox.post("same", key="k")] == [True, False]
    with pytest.raises(ZeroDivisionError), database.transaction():
        outbox.post("undone") / 0
    assert sent() == ["same"]


def test_quiet_hours_may_cross_midnight():
    assert [is_within("22:00 - 7", time(hour)) for hour in (21, 22, 3, 7)] == [False, True, True, False]


async def test_the_desktop_gets_text_as_an_argument(outbox, deliver, tmp_path, monkeypatch):
    program = tmp_path / "notify-send"
    program.write_text('#!/bin/sh\nprintf "%s\\n" "$@" > "$0.heard"\n')
    program.chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("DISPLAY", ":none")
    monkeypatch.setattr("sys.platform", "linux")
    outbox.post('--help <b>"$HOME"')
    async with deliver(Desktop(lambda: True)):
        await until(lambda: not outbox.waiting())
    heard = program.with_suffix(".heard").read_text().splitlines()
    assert heard[-3:] == ["--", "Limpet", '--help &lt;b&gt;"$HOME"']
