import pytest

from limpet.writing.citations import UNREAD, without_unread
from tests.fakes.scripted import call

REPORT = "# Whelk prices\n\nA sack costs $500 and weighs ~5 kg. Run `whelk --sum`.\n\n```sh\ncurl https://a.example/x\n```\n"


@pytest.mark.reported("files")
async def test_a_report_is_written_intact_and_shelved(pet, model):
    model.says(call("write_file", path="research/whelks.md", content=REPORT))
    await pet.run()
    assert (pet.box / "research/whelks.md").read_text() == REPORT
    assert [(each.path, each.title) for each in pet.colony.shelf.reports(pet.now)] == [
        ("research/whelks.md", "Whelk prices")
    ]
    (pet.box / "research/whelks.md").unlink()
    await pet.run()
    assert pet.colony.shelf.reports(pet.now) == []


async def test_a_report_cites_only_what_was_fetched(pet, model, site):
    read, missing = site.add("/read", b"Whelks."), f"{site.url}/missing"
    pet.say(f"See {read} and {missing}")
    content = f"[Read]({read}), [gone]({missing}) and https://made-up.example/paper."
    model.says(
        call("fetch_url", url=read),
        call("fetch_url", url=missing),
        call("write_file", path="research/a.md", content=content),
    )
    await pet.run()
    assert (pet.box / "research/a.md").read_text() == f"[Read]({read}), gone {UNREAD} and {UNREAD}."
    assert "made-up.example" in model.results[-1].text


@pytest.mark.parametrize(
    "text",
    [
        "[a](https://w.example/Crab_(x))",
        "(see https://w.example/Crab_(x)).",
        "**<https://w.example/Crab_(x)>**",
    ],
)
def test_links_are_told_from_the_punctuation_around_them(text):
    assert without_unread(text, "https://w.example/Crab_(x)".__eq__) == (text, [])
    assert "example" not in without_unread(text, lambda url: False)[0]


async def test_the_owners_own_file_is_never_rewritten(pet, model):
    pet.colony.give(pet.now, "mine.md", b"Old https://mine.example/a")
    model.says(call("edit_file", path="mine.md", old="Old", new="New"))
    await pet.run()
    assert (pet.box / "mine.md").read_text() == "New https://mine.example/a"


async def test_the_assistant_finds_and_reads_reports_as_outside_text(pet, model, limpet):
    model.says(call("write_file", path="research/whelks.md", content=REPORT))
    await pet.run()
    chat = limpet.session()
    await chat.send("What does a sack of whelks cost?")
    assert "$500" not in model.last
    model.says(
        call("recall", query="sack of whelks"), call("crab_reports", crab="pinch", path="research/whelks.md")
    )
    await chat.send("Look it up.")
    assert "$500" in model.results[0].text
    assert model.results[1].text == REPORT
    assert limpet.parts.sessions.history(chat.id).view().label.outside


async def test_the_assistant_hands_it_a_topic(pet, model, limpet):
    model.says(call("ask_crab", crab="Pinch", topic="Heat pumps"))
    await limpet.chat("Have Pinch look into heat pumps.")
    await pet.run()
    assert "Heat pumps" in model.requests[-1].messages[-1].model_text
