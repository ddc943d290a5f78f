"""Chromium's fake microphone plays synthetic speech to the real service."""

import asyncio
from types import SimpleNamespace

import pytest
import pytest_asyncio
from playwright.async_api import async_playwright, expect

from limpet.cli.hud import also_on_hud
from limpet.server.voice import Voices
from limpet.vault.passphrase import Passphrase
from limpet.voice import engines
from limpet.voice.events import Notified, StateChanged, ToolRunning, Transcript
from tests.app.harness import CHROMIUM, KEY, QUIET, button
from tests.app.test_accessibility import faults
from tests.fakes.chat_apps.base import until
from tests.fakes.scripted import call
from tests.fakes.speech import recording, spoken, write_wav
from tests.fakes.speech_clouds import FakeCartesia, FakeDeepgram, use

pytestmark = pytest.mark.asyncio(loop_scope="module")

COUNT_SOURCES = """window.sounding = new Set();
const { start } = AudioBufferSourceNode.prototype;
AudioBufferSourceNode.prototype.start = function (when) {
    sounding.add(this);
    this.addEventListener("ended", () => sounding.delete(this));
    start.call(this, when);
};"""


@pytest.fixture(scope="module")
def microphone(tmp_path_factory):
    """The file is read each time that the microphone is opened."""
    return write_wav(tmp_path_factory.mktemp("sound") / "microphone.wav", recording(1))


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser(microphone):
    if not CHROMIUM:
        pytest.skip("needs chromium")
    fake = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={microphone}%noloop"]
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=CHROMIUM, args=[*QUIET, *fake])


@pytest.fixture
def talk(model, window, microphone, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")

    async def start(*pieces, mode="free"):
        write_wav(microphone, recording(0.5, *(spoken(x) if isinstance(x, str) else x for x in pieces), 1))
        await window.context.grant_permissions(["microphone"])
        page = await window.open()
        await page.evaluate(f"""localStorage["limpet.voice-mode"] = '"{mode}"'""")
        await page.evaluate(f"() => {{ {COUNT_SOURCES} }}")
        await button(page, "Talk").click()
        return page

    return start


@pytest_asyncio.fixture(loop_scope="module")
async def deepgram(configure, monkeypatch):
    """With Cartesia's fake, so that no speech model is waited for."""
    monkeypatch.setattr(engines, "warm", lambda parts: asyncio.sleep(0))
    async with FakeDeepgram() as deepgram, FakeCartesia() as cartesia:
        use(deepgram, cartesia, configure, monkeypatch)
        yield deepgram


@pytest.fixture
def voices(monkeypatch):
    """Those of each service that is started."""
    made = []
    monkeypatch.setattr(
        "limpet.server.residents.Voices", lambda *parts: made.append(Voices(*parts)) or made[-1]
    )
    return made


def state(page):
    return page.get_by_role("region", name="Voice").get_by_role("status")


async def test_a_spoken_question_is_answered_aloud_and_in_the_chat(model, talk, service):
    model.says("It is Paris.")
    await engines.warm(service.parts)
    page = await talk("What is the capital of France?")
    await page.wait_for_function("() => sounding.size", timeout=30_000)
    await expect(page.locator(".transcript")).to_contain_text("capital of France")
    await expect(page.locator(".transcript")).to_contain_text("It is Paris.")
    await expect(state(page)).to_have_text("Listening")
    assert page.url.endswith(service.parts.sessions.recent(1, 0)[0].id)


async def test_talking_over_it_stops_the_sound_and_the_model_learns_what_was_heard(model, deepgram, talk):
    counting = " ".join(f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
    model.says(f"{counting}. {counting}.", "Sorry.")
    deepgram.words = ["Count for me.", "Something else, please."]
    page = await talk("Hello", 2.5, "That is quite enough of that")
    await page.wait_for_function("() => sounding.size > 10")
    await expect(page.locator(".transcript")).to_contain_text("Sorry.")
    await page.wait_for_function("() => !sounding.size", timeout=2000)
    told = str(model.requests[-1].messages[-1])
    assert "worda wordb" in told
    assert "wordz" not in told


async def test_push_to_talk_hears_only_while_held_and_approvals_are_on_screen(
    model, deepgram, talk, tmp_path
):
    model.says(call("write_file", path=str(tmp_path / "plan.txt"), content="Tide at six"), "Written.")
    deepgram.words = ["Write it down."]
    page = await talk(*["Write it down", 0.2] * 20, mode="push")
    await expect(state(page)).to_have_text("Ready")
    await asyncio.sleep(1)
    assert deepgram.requests == []
    await button(page, "Hold to talk").click(delay=600)
    await expect(button(page, "Allow once")).to_be_enabled()
    assert await faults(page) == []
    await button(page, "Allow once").click()
    await expect(page.locator(".transcript")).to_contain_text("Written.")
    assert (tmp_path / "plan.txt").read_text() == "Tide at six"


async def test_nothing_leaves_before_the_passphrase_or_the_wake_phrase(
    model, deepgram, talk, paths, monkeypatch
):
    monkeypatch.setattr(
        "limpet.server.access.Access._is_signed_in", lambda *_: True
    )  # It outlives the change.
    Passphrase(paths).set("purple tide pool")
    page = await talk(*["What time is it", 0.3] * 8, mode="wake")
    await page.get_by_label("Passphrase").fill("purple tide pool")
    await page.keyboard.press("Enter")
    await expect(state(page)).to_have_text("Say “Hey Limpet”")
    await asyncio.sleep(1)
    assert (deepgram.requests, model.requests) == ([], [])


async def test_voice_goes_on_after_a_dropped_connection_and_ends_with_the_tab(
    voices, deepgram, talk, service
):
    page = await talk()
    await expect(state(page)).to_have_text("Listening")
    await service.stop()
    await expect(page.locator(".voice")).to_contain_text("The connection dropped")
    await service.start()
    await expect(state(page)).to_have_text("Listening")
    await page.close()
    await until(lambda: not voices[-1].is_busy)


async def test_each_obstacle_is_named(model, window, monkeypatch):
    page = await window.open()
    await button(page, "Talk").click()
    await expect(page.get_by_role("alert")).to_contain_text("The microphone is blocked")
    await window.context.grant_permissions(["microphone"])
    monkeypatch.setattr("limpet.voice.find_spec", lambda name: None)
    await button(page, "Try again").click()
    await expect(page.get_by_role("alert")).to_contain_text("needs the 'voice' extra")
    await page.evaluate(
        "() => { navigator.mediaDevices.getUserMedia = () => Promise.reject({ name: 'NotFoundError' }) }"
    )
    await button(page, "Try again").click()
    await expect(page.get_by_role("alert")).to_contain_text("No microphone was found")


async def test_the_hud_opens_through_the_passphrase_and_follows_the_microphone(
    model, voices, window, service, paths
):
    Passphrase(paths).set("purple tide pool")
    show = voices[-1].show
    show("microphone", StateChanged("waiting"))
    page = await window.context.new_page()
    await page.goto(f"{service.link()}#/hud")
    await page.get_by_label("Passphrase").fill("purple tide pool")
    await page.keyboard.press("Enter")
    await expect(state(page)).to_have_text("Say “Hey Limpet”")
    events = (
        Transcript("<b>Tides?</b>"),
        StateChanged("thinking"),
        ToolRunning("web_search"),
        Notified("Tea"),
    )
    for event in events:
        show("microphone", event)
    for text in ("<b>Tides?</b>", "Thinking", "Web search", "Tea"):
        await expect(page.locator(".hud")).to_contain_text(text)
    assert await faults(page) == []


async def test_voice_in_the_terminal_feeds_the_hud(model, window, service, paths, monkeypatch):
    port = int(service.url.rpartition(":")[2])
    monkeypatch.setattr(
        "limpet.cli.hud.find_service", lambda _: SimpleNamespace(host="127.0.0.1", port=port, key=KEY)
    )
    page, shown = await window.open("hud"), []
    await expect(state(page)).to_have_text("Voice is off")
    async with also_on_hud(paths, shown.append) as show:
        show(StateChanged("speaking"))
    await expect(state(page)).to_have_text("Speaking")
    assert shown == [StateChanged("speaking")]
