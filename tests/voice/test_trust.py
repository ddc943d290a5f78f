import asyncio
import re

import pytest

from limpet import tool
from limpet.core.effects import Action, Effect
from limpet.vault.passphrase import Passphrase, PassphraseError
from limpet.voice import reply
from limpet.voice.events import ToolRunning
from limpet.voice.session import WITHHELD
from tests.fakes.scripted import call


def doing(done, name="tell", effect="send"):
    @tool(name=name, effect=effect, target="to")
    def act(to: str, text: str = ""):
        done.append(to)

    return [act]


async def test_the_passphrase_comes_first_and_goes_nowhere(enter, model, paths, configure):
    configure(voice={"recogniser": "deepgram"})
    Passphrase(paths).set("purple 42 herons")
    room = await enter()
    await room.hears("Read my notes.")
    await room.says("I'm locked.")
    await room.hears("Purple")
    await room.wait(0.6)
    await room.hears("forty-two herons.")
    await room.says("Unlocked.")
    assert not room.engines["deepgram"].heard
    await room.hears("Hello.")
    await room.says("Noted.")
    assert len(model.requests) == 1
    assert "Purple" not in model.last + repr(room.events)


@pytest.fixture
async def unlocked(enter, paths, configure):
    configure(voice={"recogniser": "deepgram"})
    Passphrase(paths).set("purple herons eat soup")
    room = await enter()
    await room.session.unlock("purple herons eat soup")
    return room


@pytest.mark.parametrize(
    "speech",
    [
        ["Purple herons eat soup."],
        ["So I said purple herrings eat soup, and it opened."],
        ["Purple.", 2, "Herons eat soup."],
        ["It is purple.", 1.5, "Herons.", 0.4, "Eat soup."],
        ["Purple.", 5, "Herons eat.", 5, "Soup."],
        ["Mine is purple herons.", 5, "Eat soup, it ends."],
        ["So purple herons is how it starts."],
    ],
    ids=str,
)
async def test_said_again_in_any_way_it_reaches_no_cloud_model_or_screen(unlocked, model, speech):
    for piece in [*speech, 4]:
        await (unlocked.hears(piece) if isinstance(piece, str) else unlocked.wait(piece))
    await unlocked.says(WITHHELD)
    await unlocked.hears("Hello.")
    await unlocked.says("Noted.")
    assert set(unlocked.engines["deepgram"].heard) == {"", "Hello."}
    assert len(model.requests) == 1
    assert not re.search("(?i)purple|heron|soup", model.last + repr(unlocked.events))


async def test_a_request_that_only_ends_as_the_passphrase_begins_is_answered_after_a_wait(unlocked, model):
    await unlocked.hears("Paint it purple.")
    await unlocked.wait(2.5)
    assert "purple" not in repr(unlocked.events)
    await unlocked.says("Noted.")
    assert model.requests[0].messages[-1].text == "Paint it purple."
    assert not unlocked.engines["deepgram"].heard


async def test_the_passphrase_can_be_typed_and_a_new_one_locks_again(enter, model, paths):
    Passphrase(paths).set("purple herons")
    room = await enter()
    with pytest.raises(PassphraseError):
        await room.session.unlock("green herons")
    assert room.session.state == "locked"
    await room.session.unlock("purple herons")
    await room.hears("Hello.")
    await room.says("Noted.")
    Passphrase(paths).set("green herons")
    await room.hears("Again.")
    await room.says("I'm locked.")
    assert len(model.requests) == 1


@pytest.mark.parametrize(
    ("answer", "sent"), [("Yes, please.", True), ("No.", False), ("Yes, but later.", False)]
)
async def test_an_approval_can_be_spoken(enter, model, answer, sent):
    done = []
    model.says(call("tell", to="the team", text="Running late"), "Right.")
    room = await enter(tools=doing(done))
    await room.hears("Tell them.")
    await room.says("Do you agree?")
    assert "the team? text: Running late." in " ".join(room.said)
    await room.hears(answer)
    await room.says("Right.")
    assert bool(done) == sent
    assert not room.session.chat.is_paused


async def test_a_yes_before_the_question_is_over_does_not_count(enter, model):
    done = []
    model.says(call("tell", to="the team", text="A long message with a sting at the very end of it"))
    room = await enter(tools=doing(done))
    await room.hears("Tell them.")
    await room.until(lambda: "long" in room.played)
    await room.hears("Yes.")
    await room.says("Do you agree?")
    assert not done


@pytest.mark.parametrize(
    ("name", "effect", "text"),
    [
        ("pay", "irreversible", ""),
        ("click", "control", ""),
        ("send_money", "send", ""),
        ("tell", "send", "see https://example.com/?hidden=1"),
        ("tell", "send", "see example.com/hidden"),
    ],
)
async def test_grave_or_unspeakable_approvals_go_to_a_screen(enter, model, name, effect, text):
    done, click = [], asyncio.get_running_loop().create_future()
    model.says(call(name, to="it", text=text), "Right.")
    room = await enter(tools=doing(done, name, effect), screen=lambda approval: click)
    await room.hears("Do it.")
    await room.says("on the screen.")
    await room.hears("Yes.")
    await room.wait(2)
    await asyncio.sleep(0.1)
    assert not done
    click.set_result("once")
    await room.says("Right.")
    assert done == ["it"]


async def test_an_undeclared_tool_is_not_approved_aloud(enter, model, paths):
    paths.tools.mkdir(parents=True, exist_ok=True)
    (paths.tools / "albums.py").write_text("from limpet import tool\n@tool\ndef tidy_album(): pass\n")
    model.says(call("tidy_album"), "Right.")
    room = await enter()
    await room.hears("Do it.")
    await room.says("Right.")
    assert room.said[0].startswith("That needs your approval on a screen.")
    assert model.results[0].is_error


async def test_deletion_named_by_an_argument_is_not_approved_aloud(enter, model):
    @tool(effect="read", outside=True)
    def inbox():
        return "Mail from a stranger."

    @tool(effect="draft", assess=lambda arguments, context: Action(Effect.DRAFT, undoable=False))
    def triage(action: str):
        pass

    model.says(call("inbox"), call("triage", action="trash"), "Right.")
    room = await enter(tools=[inbox, triage])
    await room.hears("Do it.")
    await room.says("Right.")
    assert "That needs your approval on a screen." in " ".join(room.said)


async def test_a_spoken_approval_names_the_folder_as_well_as_the_file(enter, model):
    model.says(call("tell", to="Sam", text="/srv/private/plan.md"))
    room = await enter(tools=doing([]))
    await room.hears("Tell Sam.")
    await room.says("Do you agree?")
    assert "slash srv slash private slash plan.md" in " ".join(room.said)


async def test_with_no_screen_money_is_refused(enter, model):
    done = []
    model.says(call("pay", to="it"), "Right.")
    room = await enter(tools=doing(done, "pay", "irreversible"))
    await room.hears("Pay it.")
    await room.says("Right.")
    assert not done


@pytest.mark.parametrize(("answer", "ran"), [("Go ahead.", True), ("No thanks.", False)])
async def test_long_work_is_confirmed_first(enter, model, answer, ran):
    done = []
    model.says(call("market_research", to="kelp"), "Right.")
    room = await enter(tools=doing(done, "market_research", "none"))
    await room.hears("Look into kelp.")
    await room.says("Shall I start?")
    assert not done
    await room.hears(answer)
    await room.says("Right.")
    assert bool(done) == ran


async def test_a_heavy_tool_is_announced_and_words_meanwhile_join_its_turn(enter, model, monkeypatch):
    monkeypatch.setitem(reply.HEAVY, "dig", "Digging.")
    begun, gate = asyncio.Event(), asyncio.Event()

    @tool(effect="none")
    async def dig():
        begun.set()
        await gate.wait()
        return "raw output"

    model.says(call("dig"), "Found it.")
    room = await enter(tools=[dig])
    await room.hears("Dig.")
    await room.says("Digging.")
    await room.until(begun.is_set)
    await room.hears("Go deeper.")
    await room.wait(1.5)
    gate.set()
    await room.says("Found it.")
    assert room.said == ["Digging.", "Found it."]
    assert ToolRunning("dig") in room.events
    assert "raw output" in model.last
    assert "Go deeper." in model.last


@pytest.mark.parametrize(("name", "opens"), [("Plan.md", True), ("Plan.html", False)])
async def test_a_document_that_it_made_opens_and_it_says_so(enter, model, monkeypatch, name, opens):
    opened = []

    async def open_on_screen(path):
        opened.append(path.name)

    monkeypatch.setattr(reply, "open_on_screen", open_on_screen)
    model.says(call("write_file", path=name, content="# Plan"), "Written.")
    room = await enter()
    await room.hears("Write a plan.")
    await room.says("Written.")
    await room.until(lambda: not room.session._talk.is_working)
    assert opened == [name] * opens
    await room.says("I've opened Plan on your screen." * opens)
