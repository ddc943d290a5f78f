import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.agents.matching import MAX_STEPS, Matcher, steps_of
from limpet.agents.specialists import Specialists
from limpet.agents.training import Trainer
from limpet.memory.recall.catalogue import ENGLISH
from limpet.memory.recall.encoders import LocalEncoder
from limpet.settings import Settings
from limpet.settings.schema import AgentDefinition

GARDEN = (
    "Turn {0}: I am planning a small vegetable garden "
    "and would like to think about bed number {0} next weekend."
)
CHAT = [
    "hello",
    "hey",
    "thanks!",
    "I am vegetarian",
    "my wife's birthday is on the 4th of May",
    "I play the cello on Sundays",
    "what's the formula for the volume of a sphere?",
    "the server at the restaurant was rude",
    "I have an issue with my landlord",
    "I'm open to suggestions",
    "你好，今天怎么样",
    "",
    *(GARDEN.format(turn) for turn in range(31)),
]
REQUESTS = {
    "what's on my calendar today, Limpet?": "calendar",
    "email Bob the link": "calendar",
    "cancel my meeting on Friday": "calendar",
    "any unread emails in my inbox?": "calendar",
    "play some songs by Queen": "system",
    "turn the volume up": "system",
    "fix the failing tests in test_api.py": "coding",
    "list my open pull requests on GitHub": "github",
    "what's our AWS bill so far": "deploy",
    "do some research on this company's competitors": "research",
    "proofread my essay": "writer",
}
CHEF = AgentDefinition(
    "chef", examples=("Scale this sourdough formula", "Is my starter ready?", "What hydration for ciabatta?")
)


@pytest.fixture
def built_in(paths):
    return Specialists(paths, Settings()).all()


@pytest.fixture
async def installed():
    encoder = LocalEncoder(ENGLISH)
    await encoder.install()
    return encoder


@pytest.fixture(params=["words", "meaning"])
def encoder(request):
    return request.getfixturevalue("installed") if request.param == "meaning" else None


@pytest.fixture
async def matcher(built_in, paths, encoder):
    return Matcher(await Trainer(built_in, paths.cache).fit(encoder), encoder)


async def test_requests_go_to_their_specialists(matcher):
    assert {text: await matcher.match(text) for text in REQUESTS} == {
        text: [name] for text, name in REQUESTS.items()
    }


async def test_everyday_chat_goes_to_nobody(matcher):
    assert [text for text in CHAT if await matcher.match(text)] == []


async def test_steps_bring_their_specialists_in_order(matcher):
    text = "Research this company's competitors, then email a summary to the team"
    assert await matcher.match(text) == ["research", "calendar"]


async def test_it_means_what_was_last_worked_on(matcher):
    assert await matcher.match("close it", ["open Firefox"]) == ["system"]
    assert await matcher.match("close it", ["create a GitHub issue about the crash"]) == ["github"]
    assert await matcher.match("now close it", ["open Firefox", "maximise it"]) == ["system"]


async def test_context_does_not_capture_thanks_or_a_new_request(matcher):
    assert await matcher.match("thanks, that helped", ["open Firefox"]) == []
    assert await matcher.match("cancel my meeting on Friday", ["open Firefox"]) == ["calendar"]


async def test_a_few_examples_route_to_the_owners_own_specialist(built_in, paths, encoder):
    matcher = Matcher(await Trainer([*built_in, CHEF], paths.cache).fit(encoder), encoder)
    assert await matcher.match("is the sourdough starter ready") == ["chef"]


async def test_changed_examples_are_fitted_again(built_in, tmp_path):
    await Trainer(built_in, tmp_path).fit(None)
    assert Trainer(built_in, tmp_path).fitted(None)
    assert Trainer([*built_in, CHEF], tmp_path).fitted(None) is None


async def test_a_damaged_or_unwritable_cache_changes_nothing(built_in, tmp_path):
    expected = await Trainer(built_in, tmp_path).fit(None)
    (file,) = (tmp_path / "routing").iterdir()
    file.write_bytes(file.read_bytes()[:100])
    assert await Trainer(built_in, tmp_path).fit(None) == expected
    assert await Trainer(built_in, file).fit(None) == expected


async def test_an_interrupted_fit_goes_on_where_it_stopped(built_in, tmp_path, installed, monkeypatch):
    embedded, embed = [], installed.queries

    async def two_batches_a_run(texts):
        if len(embedded) == 2:
            raise asyncio.CancelledError
        embedded.append(texts[0])
        return await embed(texts)

    monkeypatch.setattr(installed, "queries", two_batches_a_run)
    runs = []
    for _ in range(2):
        embedded.clear()
        with pytest.raises(asyncio.CancelledError):
            await Trainer(built_in, tmp_path).fit(installed)
        runs += embedded
    assert len(set(runs)) == 4


@pytest.mark.parametrize(
    "joint", [", then ", " and then ", ". Then ", "; after that, ", " then ", ",\nand then "]
)
def test_steps_are_split_however_they_are_joined(joint):
    assert steps_of(f"do A{joint}do B") == ["do A", "do B"]


@given(st.lists(st.sampled_from(["then", ",", "and", "x", "\n", "."]) | st.text(max_size=3)))
def test_any_text_has_few_steps_and_no_empty_one(words):
    steps = steps_of(" ".join(words))
    assert len(steps) <= MAX_STEPS
    assert all(step.strip() for step in steps)


@pytest.mark.parametrize("mark", "?.!")
async def test_a_closing_mark_changes_no_route(matcher, mark):
    for text in (*REQUESTS, *CHAT):
        bare = text.rstrip("?.!")
        assert await matcher.match(bare + mark) == await matcher.match(bare), text
