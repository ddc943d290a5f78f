import json
import time
from itertools import pairwise

import pytest

from limpet.core.messages import Message
from limpet.core.model import ModelError, Price, Usage
from limpet.crab import mind, planning, tools
from limpet.crab.reflection import insights
from limpet.errors import BudgetError
from limpet.memory.records import Hit, Memory
from tests.fakes.scripted import call, extends

PLAN = """# Current Focus
Tides

# Active Projects
- Tables

# Ideas Backlog
- Moon

# Recently Completed
- Kelp
"""


def nudge(model):
    return model.requests[-1].messages[-1].model_text


async def test_a_thought_is_a_memory_with_the_importance_that_the_model_gave(pet, model):
    model.says("Limpets go home to the same spot. [importance: 9]", "No rating here.")
    await pet.run(2)
    assert [(each.text, each.importance) for each in pet.entries("thought")] == [
        ("Limpets go home to the same spot.", 9),
        ("No rating here.", 3),
    ]
    lines = (pet.box / "memory_stream.jsonl").read_text().splitlines()
    assert json.loads(lines[0])["content"] == "Limpets go home to the same spot."
    assert (len(model.requests), model.side_requests) == (2, [])


@pytest.mark.parametrize(
    ("text", "rating"),
    [("A. **Importance:** 7/10", 7), ("A.\n(importance = 99)", 10), ("A. [importance: 0]", 1), ("A.", None)],
)
def test_ratings_as_models_write_them(text, rating):
    assert mind.rated(text) == ("A.", rating)


def test_a_reply_that_repeats_one_character_is_read_at_once():
    assert mind.rated("[" * 500_000)[1] is None


async def test_requests_extend_one_another_and_a_new_chat_starts_with_a_recap(pet, model):
    model.says(*(f"Thought {word}." for word in ("one", "two", "three", "four", "five")))
    await pet.run(5)
    assert all(extends(*pair) for pair in pairwise(model.requests[:4]))
    assert len(model.requests[4].messages) == 1
    assert "Thought four." in nudge(model)
    assert len({(each.system, str(each.tools)) for each in model.requests}) == 1


async def test_it_wakes_to_its_plan_files_and_memories(pet, model):
    model.says(call("write_file", path="notes/kelp.md", content="x"), "Kelp grows fast.")
    await pet.run()
    (pet.box / "projects.md").write_text(PLAN)
    await pet.run()
    assert all(text in nudge(model) for text in ("Moon", "notes/kelp.md", "Kelp grows fast", "focus: Tides"))


async def test_an_old_memory_comes_back_when_it_is_relevant(pet, model):
    for text in ["Barnacles cement their heads to rock.", *(f"Filler number {n}." for n in range(12))]:
        pet.colony.remember(pet.now, "thought", text, 1)
    pet.say("How do barnacles hold on to rock?")
    await pet.run()
    assert "cement their heads" in nudge(model)


def test_relevance_leads_and_recency_and_importance_break_ties():
    now = time.time()

    def weight(score, hours, importance):
        memory = Memory(kind="turn", text="", time=now - 3600 * hours, importance=importance)
        return mind.weight(Hit(memory, score), 0.995, now)

    assert weight(0.8, 5000, 1) > weight(0.4, 0, 10)
    assert weight(0.5, 0, 5) > weight(0.5, 100, 5) > weight(0.5, 100, 2)


async def test_reflections_cite_their_sources_and_go_deeper(pet, model, configure):
    configure(crab={"reflection_threshold": 20})
    model.default = "Something. [importance: 10]"
    model.side = "Here they are:\n1. Tides follow the moon. [1, 2]\n- So do crabs [2]"
    await pet.run(2)
    thoughts = [each.memory for each in pet.entries("thought")]
    assert [(each.text, each.sources, each.depth) for each in pet.entries("reflection")] == [
        ("Tides follow the moon.", tuple(thoughts), 1),
        ("So do crabs", (thoughts[1],), 1),
    ]
    model.side = "Everything is rhythm. [3, 5]"
    await pet.run(2)
    assert pet.entries("reflection")[-1].depth == 2


@pytest.mark.parametrize("reply", ["", "<html>404</html>", '{"a": 1}', "[1, 2]", "(" + "1" * 500])
def test_a_reply_that_is_no_insight_is_not_kept(reply):
    assert insights(reply, 5) == []


async def test_every_tenth_cycle_it_plans_and_logs(pet, model):
    model.side = PLAN + "\n**Log:** I read about kelp."
    await pet.run(9)
    assert model.side_requests == []
    await pet.run()
    assert (pet.box / "projects.md").read_text() == PLAN
    [log] = (pet.box / "logs").iterdir()
    assert "I read about kelp." in log.read_text()


@pytest.mark.parametrize(
    "reply", ["", "Sorry, I can't.", "# Current Focus\nOnly this", ModelError("Too small.")]
)
async def test_a_bad_planning_reply_leaves_the_plan_and_still_logs(pet, model, reply):
    (pet.box / "projects.md").write_text(PLAN)
    pet.colony.roster.update(pet.now, cycles=9)
    model.side = reply
    await pet.run()
    assert (pet.box / "projects.md").read_text() == PLAN
    assert any((pet.box / "logs").iterdir())


def test_a_plan_keeps_what_the_reply_left_out_or_cut_short():
    reply = "```markdown\n## current focus\nWaves\n## Active Projects\n## Recently Completed\n- Ke\n```"
    assert planning.revised(f"Mine.\n\n{PLAN}", reply) == f"Mine.\n\n{PLAN}".replace("Tides", "Waves")


async def test_a_plan_saved_in_another_encoding_is_not_lost(pet, model):
    saved = PLAN.replace("Moon", "Café").replace("\n", "\r").encode("cp1252")
    (pet.box / "projects.md").write_bytes(saved)
    pet.colony.roster.update(pet.now, cycles=9)
    model.side = "# Current Focus\nWaves\n# Active Projects\n# Ideas Backlog"
    await pet.run()
    assert "Kelp" in (pet.box / "projects.md").read_text()
    assert (pet.box / ".projects.md.before").read_bytes() == saved


async def test_going_in_circles_is_noticed_and_broken(pet, model):
    model.default = "I wonder about the tides again."
    await pet.run(3)
    assert "circles" not in model.last
    await pet.run()
    assert "going in circles" in nudge(model)


async def test_searching_leads_to_writing(pet, model, site):
    pet.say(" ".join(site.add(f"/{word}", b"Text.") for word in "abc"))
    for word in "abc":
        model.says(call("fetch_url", url=f"{site.url}/{word}"), word)
    await pet.run(4)
    assert "written nothing" in nudge(model)


async def test_a_cycle_that_never_ends_is_ended(pet, model):
    model.default = lambda request: call("list_dir", path=f"notes/{len(request.messages)}")
    await pet.run()
    assert (len(model.requests), pet.now.cycles) == (12, 1)


@pytest.mark.reported("supervision")
async def test_it_lives_through_a_tool_that_raises_and_a_model_that_fails(pet, model, monkeypatch):
    monkeypatch.setattr(tools.Survey, "begin_writing", lambda self: 1 / 0)
    model.says(call("write_file", path="a.txt", content="x"), "Odd.", RuntimeError("bug"), "Still here.")
    await pet.run(3)
    assert pet.texts("thought") == ["Odd.", "Still here."]


async def test_the_cap_stops_it_with_a_share_left_for_jobs(pet, model, limpet):
    model.price, model.usage = Price(1, 1, 1, 1), Usage(100_000)
    with pytest.raises(BudgetError, match="background_daily_usd"):
        await pet.run(50)
    assert 0.79 < limpet.parts.ledger.today().cost < 0.91


async def test_it_fits_a_small_window(pet, model):
    model.window = 4096
    (pet.box / "notes/long.txt").write_text("word " * 3000)
    model.default = lambda request: (
        "Read. " * 60 if request.messages[-1].role == "tool" else call("read_file", path="notes/long.txt")
    )
    await pet.run(12)
    assert pet.now.cycles == 12
    assert {"respond", "write_file", "web_search"} <= {each.name for each in model.requests[-1].tools}


async def test_its_chats_and_thoughts_stay_out_of_the_owners(pet, model, limpet, paths):
    pet.say("My name is Pat and I am vegetarian.")
    model.says(call("remember", text="Whelks drill holes."), "Whelks are fierce.")
    await pet.run(5)
    assert limpet.parts.sessions.recent() == []
    assert await limpet.search("whelks") == await limpet.list_memories() == []
    assert not list(paths.notes.rglob("*.md"))


async def test_after_a_month_its_chats_go_and_its_memories_stay(pet, limpet, monkeypatch):
    await pet.run()
    await limpet.chat("Hello.")
    later = time.time() + 31 * 86400
    monkeypatch.setattr(time, "time", lambda: later)
    pet.colony.tidy()
    assert limpet.parts.sessions.children(pet.now.scope) == []
    assert len(limpet.parts.sessions.recent()) == 1
    [thought] = pet.colony.feed.page(pet.now, 10)
    await limpet.forget(thought.memory)
    assert pet.colony.feed.page(pet.now, 10) == []


async def test_forgetting_reaches_the_stream_in_the_box(pet, limpet):
    pet.say("The spare key is under the heron.")
    pet.say("Look into barnacles.")
    limpet.parts.keeper.forget(limpet.parts.memory.get(pet.entries("heard")[0].memory))
    lines = (pet.box / "memory_stream.jsonl").read_text().splitlines()
    assert [json.loads(line)["content"] for line in lines] == ["Look into barnacles."]


async def test_a_call_that_a_kill_cut_off_gets_its_result_although_its_chat_is_over(pet, limpet):
    await pet.run()
    limpet.home.database.execute("UPDATE sessions SET updated = updated + 3600")  # The clock is put back.
    await pet.run()
    sessions = limpet.parts.sessions
    history = sessions.history(min(sessions.children(pet.now.scope), key=lambda each: each.updated).id)
    history.append(Message("assistant", (call("list_dir"),)))
    await pet.run()
    assert history.read(last=1)[0].message.role == "tool"
