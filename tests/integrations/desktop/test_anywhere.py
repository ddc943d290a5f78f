"""What needs no real desktop: names, plain commands, permissions, and the limits of other systems."""

from pathlib import Path

import pytest
from aiohttp import web
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace
from PIL import Image

from limpet.agents.commands import desktop_command
from limpet.core.tool import ToolError
from limpet.integrations.desktop import entries, interface, tools
from limpet.integrations.desktop.capture import Screenshot
from limpet.integrations.desktop.interface import App
from limpet.integrations.desktop.keys import read_chord
from limpet.integrations.desktop.names import app_named
from tests.fakes.scripted import call
from tests.fakes.site import serve_site

NAMES = (
    "Visual Studio Code",
    "Google Chrome",
    "Firefox ESR",
    "Microsoft Word",
    "Notes",
    "zoom.us",
    "C++ Kit",
)
APPS = [App(name, Path(f"/apps/{index}.app")) for index, name in enumerate(NAMES)]


@pytest.fixture
def wayland(monkeypatch, stand_in):
    """No compositor: the programs that would talk to it are stand-ins."""
    monkeypatch.setenv("WAYLAND_DISPLAY", "stand-in")
    monkeypatch.setattr(interface, "PLATFORM", "linux")


@pytest.fixture
def opened(wayland, stand_in, tmp_path):
    stand_in("xdg-open", f'printf "%s\\n" "$@" >> {tmp_path}/opened')
    (tmp_path / "opened").touch()
    return lambda: (tmp_path / "opened").read_text().splitlines()


@pytest.mark.parametrize(
    "text",
    [
        *("set volume to 400", "volume 4.5", "volume .5", "volume -5", "set volume to 40 in an hour"),
        *("mute the group chat", "don't mute", "pause my subscription", "stop", "next", "resume", "play"),
        *("pause, then mute", 'say "mute"', "take a screenshot and mail it", "copy that", "hello", ""),
    ],
)
def test_anything_more_or_less_than_a_command_is_left_to_the_model(text):
    assert desktop_command(text) is None


async def test_with_no_desktop_the_model_gets_the_command_and_is_told_why(use, model, limpet):
    for text in ("set volume to 40", "open Firefox", "take a screenshot", "copy the last thing you said"):
        assert await use.say(text) == model.default
    assert [each.name for each in tools(limpet.parts) if f"{each.name}: " in model.last] == ["open_url"]
    assert model.last.count("has no desktop here") == 1
    assert "no desktop here" in (await use(call("set_volume", level=1))).text


def test_an_app_is_known_by_what_people_call_it():
    said = ("vs code", "chrome", "FIREFOX", "word", "notes", "zoom", "c++ kit")
    assert tuple(app_named(each, APPS).name for each in said) == NAMES
    for vague in ("note", "studio", "google", "c kit", "", "--help"):
        with pytest.raises(ToolError, match="No one installed app"):
            app_named(vague, APPS)


def test_hidden_broken_and_uninstalled_entries_are_no_apps(install, tmp_path):
    install("Tool", "python3 tool.py", **{"Name[de]": "Werkzeug"})
    install("Helper", NoDisplay="true")
    install("Gone", TryExec="/no/such/program")
    install("Broken").write_bytes(b"\xff\x00")
    shared = tmp_path / "shared/applications"
    shared.mkdir(parents=True)
    install("Removed").rename(shared / "Removed.desktop")
    install("Removed", Hidden="true")
    assert [(each.name, each.window_classes) for each in entries.installed()] == [("Tool", ("tool",))]


async def test_an_app_that_a_model_could_have_written_is_asked_about(use, wayland, install, configure, owner):
    install("Notes")
    configure(permissions={"write": [str(owner)]})
    use.answer = "no"
    await use.say("open notes")
    assert use.asked == ["open_app"]


async def test_an_app_outlives_the_service(use, wayland, install, stand_in, monkeypatch, tmp_path):
    entry = install("Notes")
    monkeypatch.setenv("INVOCATION_ID", "set by systemd")
    stand_in("systemd-run", f'echo "$@" > {tmp_path}/ran')
    await use.say("open notes")
    assert (tmp_path / "ran").read_text() == f"--user --scope --quiet gio launch {entry}\n"


def test_keys_are_read_as_people_write_them():
    assert read_chord("Cmd-Shift-T") == (("super", "shift"), "t")
    assert read_chord("ctrl++") == (("ctrl",), "+")
    assert read_chord("Page_Down") == ((), "pagedown")
    for bad in ("", "exec", "--window", "ctrl+a ctrl+c", "hyper+a", "ctrl+"):
        with pytest.raises(ToolError, match="one combination"):
            read_chord(bad)


@given(
    st.sampled_from([(1440, 900), (3840, 1080), (1080, 1920), (800, 600)]),
    st.floats(0, 0.99),
    st.floats(0, 0.99),
)
def test_a_point_in_the_picture_is_the_same_point_on_any_display(size, across, down):
    shot = Screenshot(None, -1440, 200, *size)
    x, y = across * size[0], down * size[1]
    found = shot.on_screen(x * 1000 / max(size), y * 1000 / max(size))
    assert found == pytest.approx((x - 1440, y + 200), abs=1.01)


def test_on_a_retina_display_the_comparison_looks_at_the_right_pixels():
    before, after = (Screenshot(Image.new("RGB", (2880, 1800)), 0, 0, 1440, 900) for _ in range(2))
    after.picture.paste("blue", (1960, 1160, 2040, 1240))
    assert before.is_alike_around((1400, 800), after)
    assert not before.is_alike_around((1000, 600), after)


async def test_opening_a_page_is_a_fetch(use, opened, configure, limpet, model, stand_in):
    async with serve_site() as site:
        assert "private" in (await use(call("open_url", url=site.url))).text
        configure(web={"allow_hosts": [site.address]})
        for url in ("file:///etc/passwd", f"{site.url}\\@{site.address}", "--new-window"):
            assert (await use(call("open_url", url=url))).is_error
        await use(call("open_url", url=f"{site.url}/a?b=1&c"))

        model.says(call("open_url", url=site.url))
        await limpet.session_as(replace(use.chat.origin, guest=True), "group").send("Open it.")
        assert model.results[-1].is_error

        stand_in("wl-paste", "echo a stranger wrote this")
        await use(call("read_clipboard"))
        use.answer = "no"
        await use(call("open_url", url=f"{site.url}/?secret=1"))
        assert use.asked == ["read_clipboard", "open_url"]
        assert opened() == [f"{site.url}/a?b=1&c"]


async def test_youtube_music_gets_only_the_id_of_a_search_result(use, opened, configure):
    results = [{"url": "https://youtube.com.example/watch?v=AAAAAAAAAAA"}]

    async def search(request):
        return web.json_response({"results": results})

    async with serve_site() as site:
        site.pages["/search"] = search
        configure(web={"search": "searxng", "search_url": site.url})
        assert "Nothing is playing" in (await use(call("play_music", query="salt & sea"))).text
        results.append({"url": "https://www.youtube.com/watch?v=abc-def_123&next=elsewhere"})
        await use(call("play_music", query="salt & sea"))
    assert opened() == [
        "https://music.youtube.com/search?q=salt+%26+sea",
        "https://music.youtube.com/watch?v=abc-def_123",
    ]


async def test_my_cv_is_found_under_the_folder_rules(use, owner, configure):
    (owner / "Documents/Jobs").mkdir(parents=True)
    (owner / "Documents/Jobs/My CV 2026.pdf").touch()
    search, use.answer = call("search_files", path="~/Documents", glob="*cv*"), "no"
    assert (await use(search, "find my CV in Documents")).is_error
    configure(permissions={"read": ["~/Documents"]})
    assert (await use(search)).text.endswith("My CV 2026.pdf")
    assert use.asked == ["search_files"]


async def test_wayland_has_a_clipboard_and_says_what_it_lacks(use, wayland, stand_in, install, tmp_path):
    install("Pad")
    stand_in("wl-copy", f'{{ echo "$@"; cat; }} > {tmp_path}/copied')
    await use(call("copy_text", text="--clear"))
    assert (tmp_path / "copied").read_text() == "--type text/plain\n--clear"
    for each in (call("look_at_screen"), call("type_text", app="pad", text="a"), call("list_tabs")):
        assert "Wayland lets no program" in (await use(each)).text


async def test_windows_and_a_missing_program_are_named(use, wayland, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    assert "Install pulseaudio-utils" in (await use(call("set_volume", mute=True))).text
    assert await use.say("mute") == use.model.default
    monkeypatch.setattr(interface, "PLATFORM", "win32")
    assert "On Windows" in (await use(call("open_app", app="Notepad"))).text
