import asyncio
import base64
import re

import pytest

from limpet.core.model import ModelError
from limpet.crab import life
from tests.fakes.scripted import call

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg=="
)


@pytest.mark.reported("inbox")
async def test_two_quick_messages_and_a_file_are_all_heard(pet, model):
    pet.say("First thing.")
    pet.say("Second thing.")
    (pet.box / "projects/prices.csv").write_text("item;price\nkelp;4\n")
    await pet.run()
    assert all(text in model.last for text in ("First thing.", "Second thing.", "kelp;4"))
    assert pet.colony.mail.waiting(pet.now) == []


@pytest.mark.reported("inbox")
async def test_a_message_outlasts_an_outage(pet, model):
    pet.say("Are you there?")
    model.says(*[ModelError("Down.", retryable=True)] * 4)
    with pytest.raises(ModelError):
        await pet.run()
    model.says(call("respond", message="Here."), "Answered.")
    await pet.run()
    assert "Your owner says:\\nAre you there?" in model.last
    assert pet.texts("said") == ["Here."]


async def test_a_model_without_tools_still_answers(pet, model):
    pet.say("Hello?")
    model.says("Hello! [importance: 2]")
    await pet.run()
    assert pet.texts("said") == ["Hello!"]


async def test_after_responding_it_waits_for_an_answer(pet, model, monkeypatch):
    monkeypatch.setattr(life, "LISTENING_SECONDS", 15)
    model.says(call("respond", message="Tides or kelp?"), "Asked.")
    running = asyncio.create_task(pet.run(2))
    while not pet.now.cycles:
        await asyncio.sleep(0.02)
    await asyncio.sleep(0.2)
    assert (len(model.requests), pet.now.state) == (2, "talking")
    pet.say("Kelp.")
    await running
    assert "Kelp." in model.requests[2].messages[-1].model_text


async def test_a_message_cuts_a_cycle_short(pet, model):
    def interrupted(request):
        pet.say("Stop a moment.")
        return call("list_dir")

    model.says(interrupted)
    await pet.run(2)
    assert "Stop a moment." in model.requests[1].messages[-1].model_text


async def test_a_long_file_is_read_whole_in_pages_across_restarts(pet, model):
    model.window = 4096
    (pet.box / "long.txt").write_text("".join(f"line-{n} of the file\n" for n in range(400)))
    await pet.run()
    while pet.colony.mail.waiting(pet.now):
        await pet.run()
    pages = "".join(each.messages[-1].model_text for each in model.requests)
    assert len(model.requests) > 2
    assert re.findall(r"line-(\d+) of the file", pages) == [str(n) for n in range(400)]


async def test_images_are_shown_and_what_cannot_be_read_is_named(pet, model):
    (pet.box / "a.bin").write_bytes(b"\0\1\2")
    (pet.box / "b.png").write_bytes(PNG)
    await pet.run()
    assert model.requests[0].messages[-1].images[0].data == PNG
    assert "a.bin is a binary file" in pet.texts("notice")[0]


async def test_a_file_waits_until_it_is_fully_written(pet, model):
    (pet.box / "slow.pdf.crdownload").write_text("x")
    survey = life.Life(pet.home, pet.now).survey
    with (pet.box / "slow.txt").open("w") as file:
        file.write("Half")
        file.flush()
        await asyncio.sleep(0.1)
        survey.look()
        assert pet.texts("file") == []
    survey.look()
    assert pet.texts("file") == ["slow.txt"]


@pytest.mark.reported("supervision")
async def test_its_own_files_are_no_gifts_after_a_restart_but_an_edit_is(pet, model):
    model.says(call("write_file", path="notes/mine.md", content="Mine."), "Done.")
    await pet.run()
    await pet.run()
    assert pet.texts("file") == []
    (pet.box / "notes/mine.md").write_text("Corrected by the owner.")
    await pet.run()
    assert "Corrected by the owner." in model.last


async def test_what_a_killed_command_wrote_is_no_gift(pet):
    life.Life(pet.home, pet.now).survey.begin_writing()
    (pet.box / "output.txt").write_text("x")
    await pet.run()
    assert pet.texts("file") == []


async def test_files_that_the_owner_drops_during_a_command_are_gifts(pet, tmp_path):
    (tmp_path / "moved.md").write_text("See https://example.org/tides")
    (pet.box / "old.txt").write_text("its own")
    survey = life.Life(pet.home, pet.now).survey
    survey.claim(["old.txt"])
    await asyncio.sleep(0.05)
    survey.look()
    survey.begin_writing()
    (pet.box / "output.txt").write_text("the command's")
    (pet.box / "old.txt").rename(pet.box / "renamed.txt")
    (tmp_path / "moved.md").rename(pet.box / "moved.md")
    with (pet.box / "copied.txt").open("w"):
        survey.claim_changes()
    await pet.run()
    assert pet.texts("file") == ["copied.txt", "moved.md"]
    assert "example.org" in (pet.box / "moved.md").read_text()


async def test_a_dropped_folder_is_not_read_file_by_file(pet):
    for number in range(100):
        (pet.box / f"projects/{number}.py").write_text("pass")
    await asyncio.sleep(0.1)
    await pet.run()
    assert len(pet.texts("file")) == 20
    assert "80 more files" in pet.colony.mail.waiting(pet.now)[-1].text


@pytest.mark.parametrize(
    ("name", "kept"), [("../../x.txt", "x.txt"), ("C:\\a\\.b", "b"), ("projects.md", "given-projects.md")]
)
async def test_a_given_file_stays_in_the_box_and_replaces_nothing(pet, name, kept):
    assert pet.colony.give(pet.now, name, b"one") == kept
    assert pet.colony.give(pet.now, name, b"two") != kept
    assert (pet.box / kept).read_text() == "one"


async def test_focus_mode_holds_it_on_the_owners_material(pet, model):
    pet.colony.give(pet.now, "thesis.txt", b"On whelks.")
    pet.colony.adjust(pet.now, focus=True)
    await pet.run(3)
    assert all("thesis.txt" in each.messages[-1].model_text for each in model.requests)


@pytest.mark.parametrize("window", [2048, 4096])
async def test_everything_at_once_fits_a_small_window(pet, model, window):
    model.window, model.default = window, "A long thought. " * 30
    (pet.box / "projects.md").write_text("# Current Focus\n" + "Much to do. " * 500)
    await pet.run(4)
    for name, data in (("a.txt", b"word " * 150), ("b.png", PNG), ("c.txt", b"word " * 900)):
        pet.colony.give(pet.now, name, data)
    pet.say("A long thought, and a long message. " * 500)
    await pet.run(8)
    assert (pet.now.cycles, pet.colony.mail.waiting(pet.now)) == (12, [])
