import time

import pytest

from limpet.vault.passphrase import Passphrase, PassphraseError, spoken_form
from tests.fakes.command import run
from tests.fakes.service import serving


@pytest.mark.parametrize(
    ("typed", "spoken"),
    [
        ("50 Crabs!", "fifty crabs"),
        ("Café-21", "cafe twenty one"),
        ("room 101", "Room one hundred and one."),
        ("1984 & more", "nineteen eighty-four and more"),
        ("2,050 tides", "two thousand fifty tides"),
        ("007", "zero zero seven"),
        ("100 and then a cat", "a hundred and then a cat"),
    ],
)
def test_typed_and_spoken_forms_match(typed, spoken):
    assert spoken_form(typed) == spoken_form(spoken)


def test_different_numbers_differ():
    assert spoken_form("fifteen crabs") != spoken_form("fifty crabs")


def test_three_misses_lock_it_across_restarts(paths, monkeypatch):
    Passphrase(paths).set("open barnacle")
    assert "barnacle" not in paths.passphrase.read_text()
    for _ in range(3):
        with pytest.raises(PassphraseError):
            Passphrase(paths).check("open oyster")
    with pytest.raises(PassphraseError, match="Try again in"):
        Passphrase(paths).check("open barnacle")
    later = time.time() + 60
    monkeypatch.setattr(time, "time", lambda: later)
    Passphrase(paths).check("Open, barnacle!")


async def test_typed_into_a_chat_it_is_neither_sent_nor_stored(limpet, model, paths):
    Passphrase(paths).set("purple 42 herons")
    await limpet.session().send("It is Purple forty-two  HERONS, not purple 43 herons.")
    assert model.requests[-1].messages[-1].text == "It is [hidden passphrase] not purple 43 herons."


async def test_typed_in_one_window_it_is_not_shown_in_another(model, paths):
    Passphrase(paths).set("purple 42 herons")
    async with serving() as service:
        typing, watching = await service.socket(), await service.socket(watch=True)
        await typing.ask("chat", session_id="s", text="Hello")
        await watching.ask("open_session", session_id="s")
        await typing.ask("chat", session_id="s", text="It is purple 42 herons")
        assert (await watching.until("user_message"))["text"] == "It is [hidden passphrase]"


def test_no_job_sets_the_model_to_work_without_it(model, paths):
    task = ("jobs", "add", "--in", "1h", "--do", "Say the tide")
    job = run(*task).stdout.strip()
    Passphrase(paths).set("purple 42 herons")
    for command in (task, ("jobs", "run", job), ("jobs", "answer", job, "yes"), ("jobs", "resume", job)):
        assert "A passphrase is set" in run(*command, status=1).stderr
    run("jobs", "add", "--in", "1h", "--say", "Tea")
