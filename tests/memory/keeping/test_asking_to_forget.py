import pytest

from limpet.colony.keeping import Colony
from limpet.core.messages import PLAIN
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Cron
from limpet.schedule.work import Reminder
from limpet.writing.library import Library
from tests.fakes.scripted import call

FACT = "My sister Ana lives in Braga"


@pytest.fixture
def ask_to_forget(limpet, model):
    """Returns the questions that the owner was asked."""

    async def turn(quote, answer="once"):
        questions = []

        async def approver(approval):
            questions.append(approval)
            return answer

        model.says(call("call_tool", name="forget", arguments={"quote": quote}), "As you wish.")
        await limpet.session("one").send("Forget that my sister lives in Braga", approver=approver)
        return questions

    return turn


async def test_asking_in_a_chat_forgets_the_memory_and_the_request(
    say, keeper, ask_to_forget, model, files_with
):
    await say(f"{FACT}.")
    keeper.remember(FACT)
    [question] = await ask_to_forget("Ana lives in braga")
    assert (question.input["the whole memory"], question.always) == (FACT, None)
    assert model.results[-1].text.startswith("Forgotten")
    assert "braga" not in model.last.lower()
    assert files_with("Braga") == []


async def test_what_was_only_said_can_be_forgotten_too(say, ask_to_forget, files_with):
    await say(f"{FACT}.", chat="earlier")
    await ask_to_forget("lives in Braga")
    assert files_with("Braga") == []


async def test_a_no_keeps_it(keeper, ask_to_forget, texts):
    keeper.remember(FACT)
    await ask_to_forget(FACT, "no")
    assert texts("note") == [FACT]


@pytest.mark.parametrize(
    ("quote", "cause"), [("boat", "More than one"), ("zebra", "No memory"), (" ", "No memory")]
)
async def test_a_quotation_must_mean_one_memory(keeper, ask_to_forget, model, quote, cause):
    keeper.remember("The boat is blue")
    keeper.remember("The boat leaks")
    assert await ask_to_forget(quote) == []
    assert cause in model.results[-1].text


async def test_the_job_crab_and_document_that_still_hold_it_are_named(limpet, keeper, paths):
    secret, database, colony = "The locker code is 4821", limpet.home.database, Colony(keeper)
    job = Schedule(database).add(Reminder("Try 4821 on the locker"), Cron("UTC", "0 9 * * *"))
    Schedule(database).add(Reminder("Tea"), Cron("UTC", "0 9 * * *"))
    colony.say(crab := colony.hatch("Pinch"), secret)
    [heard] = keeper.store.list(scopes=(crab.scope,))
    document = Library(database, paths).save(paths.workspace, "Gym", secret, "one", PLAIN)
    in_job, in_crab, in_document = keeper.forget(keeper.remember(secret))
    assert f"limpet jobs remove {job.id}" in in_job
    assert f"limpet forget {heard.id}" in in_crab
    assert str(document) in in_document
    assert keeper.forget(keeper.remember("The boat is blue")) == []
