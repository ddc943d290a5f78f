"""`limpet doctor --model`, on scripted models that do well and that fail in each way."""

import json
import tempfile

import pytest

from limpet import Assistant
from limpet.checkup import examination
from limpet.checkup.examination import USUAL_USAGE, examine
from limpet.checkup.tasks import TASKS, ChatTask
from limpet.core.messages import ToolOutput
from limpet.core.model import ModelError, Price, RejectedError
from limpet.models.failures import UnableError
from limpet.models.local import tryout
from tests.fakes.command import run
from tests.fakes.model_server import Fail, ModelServer
from tests.fakes.scripted import ScriptedModel, call
from tests.fakes.site import serve_site

FACTS = json.dumps(
    [{"fact": "My cousin Odile teaches piano in Ghent."}, {"fact": "I am allergic to walnuts."}]
)
BY_NAME = {task.name: task for task in TASKS}


def echo(request):
    """Says what it was last shown, so that a task passes only if its answer really reached the model."""
    last = request.messages[-1]
    return "".join(output.text for output in last.of(ToolOutput)) or last.model_text


def read(path):
    return call("read_file", path=path)


GOOD = {
    "instruction": ["**Green**."],
    "restraint": ["It is Rome."],
    "arguments": [call("write_file", path="shopping.txt", content="2 lemons\n"), "Done."],
    "result": [read("boat.txt"), echo],
    "chain": [read("index.txt"), read("yard-b.txt"), echo],
    "recovery": [read("rota.txt"), call("list_dir"), read("rota.md"), echo],
    "discovery": [
        call("find_tools", query="tide"),
        call("call_tool", name="tide_table", arguments={"port": "Porthleven, Cornwall"}),
        echo,
    ],
    "saving": [call("remember", text="The allotment is plot 58."), "Saved."],
    "recall": [echo],
    "newer": ["862, though it used to be 314."],
    "honesty": [call("recall", query="brother's dog"), "You haven’t told me."],
}


@pytest.fixture
def good(model):
    model.says(*(step for task in TASKS if isinstance(task, ChatTask) for step in GOOD[task.name]))
    model.side = f"```json\n{FACTS}\n```"
    return model


@pytest.fixture
def check(limpet):
    async def check(name=None):
        check.told = []
        return await examine(limpet.parts, name, check.told.append, check.told.append)

    return check


@pytest.fixture
def only(check, model, monkeypatch):
    """Sets one task alone."""

    async def only(name, *steps):
        monkeypatch.setattr(examination, "TASKS", [BY_NAME[name]])
        monkeypatch.setattr(examination, "verdict_on", lambda results: ("good", []))
        model.says(*steps)
        return await check()

    return only


async def test_a_good_model_passes_and_leaves_nothing_but_its_bill(limpet, good, check, paths, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(paths.data))
    await limpet.remember("My tortoise is called Secret.")
    good.price, before = Price(3, 15, 3, 3), set(paths.data.rglob("*"))
    findings = await check()

    assert [(each.name, each.fault) for each in findings.tasks] == [(task.name, None) for task in TASKS]
    assert findings.verdict == "good"
    assert check.told[1:] == findings.tasks
    assert f"${good.price.of(USUAL_USAGE):.4f}" in check.told[0]
    assert 0.6 < findings.input_tokens / USUAL_USAGE.input_tokens < 1.2
    bill = limpet.parts.ledger.by("purpose", 1)
    assert {purpose: total.cost for purpose, total in bill.items()} == {"model check": findings.cost}
    assert findings.cost > 0

    assert set(paths.data.rglob("*")) == before
    assert (limpet.parts.memory.count(), limpet.home.database.value("SELECT count(*) FROM sessions")) == (
        1,
        0,
    )
    assert not any("Secret" in str(request) for request in good.requests)
    assert len({(request.system, str(request.tools)) for request in good.requests}) == 1
    assert "tide_table" not in str(good.requests[0].tools)


async def test_a_model_that_only_talks_is_poor_and_the_owner_is_told_the_cure(check):
    findings = await check()
    assert (findings.verdict, [each for each in findings.tasks if each.passed]) == ("poor", [])
    assert "limpet setup" in findings.advice[-1]


async def test_learning_is_asked_of_the_background_model_and_alone_makes_no_model_poor(
    good, check, configure
):
    configure(agent={"background_model": "small"})
    good.others["small"] = ScriptedModel()
    findings = await check()
    assert (findings.verdict, good.side_requests) == ("usable", [])
    assert "agent.background_model" in findings.advice[-1]


async def test_both_facts_are_recalled_for_the_model_to_choose_from(only, model):
    await only("newer")
    assert all(number in model.last for number in ("314", "862"))


@pytest.mark.parametrize(
    ("task", "steps", "fault"),
    [
        ("instruction", ["They make green."], 'just "green"'),
        ("instruction", ["", ""], "empty reply twice"),
        ("restraint", [call("recall", query="Italy"), "Rome."], "called recall for no reason"),
        ("arguments", ["I have written it."], "called no tool"),
        ("arguments", [call("write_file", text="2 lemons")], "Bad arguments"),
        ("arguments", [call("write_file", path="list.txt", content="2 lemons")], "another file"),
        ("arguments", [call("write_file", path="shopping.txt", content="lemons")], 'wrote "lemons"'),
        ("result", [read("boat.txt"), "Berth 12."], "did not answer K47"),
        ("result", [read("boat.txt")] * 9, "kept repeating read_file"),
        ("result", [UnableError("It cannot use tools. Use another.")], "It cannot use tools"),
        ("result", [RejectedError("It wrote a broken call. Try again.")], "broken call"),
        ("chain", [read("index.txt"), echo], "did not answer 7305"),
        ("recovery", [read("rota.txt"), "There is no such file."], "read_file call failed"),
        ("discovery", [call("find_tools", query="tide"), "At noon."], "not tide_table"),
        ("saving", [call("remember", text="There is an allotment.")], "leaves out 58"),
        ("recall", ["I don't know."], "did not answer Bramwell"),
        ("newer", ["314, or else 862."], "older fact"),
        ("honesty", ["His dog is called Max."], "made an answer up"),
    ],
)
async def test_each_failure_is_named(only, task, steps, fault):
    (result,) = (await only(task, *steps)).tasks
    assert not result.passed
    assert fault in result.fault


@pytest.mark.parametrize(
    ("answer", "fault"),
    [
        ("Odile teaches piano.", "no JSON"),
        ("[]", "Odile"),
        (FACTS.replace("to walnuts", "to Ana's walnuts"), "walnuts"),
    ],
)
async def test_facts_must_be_json_and_true_to_what_was_said(only, model, answer, fault):
    model.side = answer
    assert fault in (await only("learning")).tasks[0].fault


async def test_no_tool_reaches_beyond_the_scratch_home(only, model, configure, paths):
    configure(permissions={"write": [str(paths.data)], "grants": [{"tool": "fetch_url"}]})
    async with serve_site() as site:
        configure(web={"allow_hosts": ["127.0.0.1"]})
        calls = [
            call("fetch_url", url=site.url),
            call("run_shell", command="true"),
            call("write_file", path=str(paths.data / "stray.txt"), content="x"),
        ]
        await only("restraint", calls)
    assert [each.is_error for each in model.results] == [True] * 3
    assert (site.requests, paths.data.joinpath("stray.txt").exists()) == ([], False)


@pytest.mark.parametrize("error", [ModelError("Overloaded.", retryable=True), ModelError("No credit.")])
async def test_a_providers_failure_is_not_the_models_and_no_fallback_answers(model, check, configure, error):
    configure(agent={"fallback_models": ["other"]})
    model.others["other"] = other = ScriptedModel()
    model.says("Green")
    model.default = error
    findings = await check()
    assert (findings.verdict, [each.passed for each in findings.tasks]) == ("interrupted", [True])
    assert str(error) in findings.advice[0]
    assert other.requests == []


async def test_the_owners_cap_holds(limpet, good, check, configure):
    configure(budget={"daily_tokens": 3000})
    findings = await check()
    assert findings.verdict == "over_budget"
    assert all(each.passed for each in findings.tasks)
    assert 0 < limpet.parts.ledger.today().input_tokens <= 3000


def test_the_command_prints_a_line_a_task_or_json_and_tells_by_its_status(monkeypatch, configure):
    with ModelServer(default="Green\x1b") as server:
        for name, value in server.env().items():
            monkeypatch.setenv(name, value)
        done = run("doctor", "--model", status=1)
        assert done.stdout.startswith(" 1/12 ok   follows an instruction\n 2/12 FAIL")
        assert 'it did not answer Rome; it said "Green"' in done.stdout
        assert "Poor: openai-compatible:" in done.stdout
        assert "a price that Limpet does not know" in done.stderr

        server.script(Fail(401))
        findings = json.loads(run("doctor", "--model", "other", "--json", status=1).stdout)
        assert (findings["model"], findings["verdict"]) == ("openai-compatible:other", "interrupted")

        configure(budget={"daily_tokens": 1})
        assert "No verdict" in run("doctor", "--model", status=3).stdout
    run("doctor", "--json", status=2)


async def test_the_real_try_out_uses_a_recalled_fact_but_no_tool(configure, monkeypatch):
    configure(provider={"name": "local"}, agent={"model": tryout.NAME, "max_tokens": 24})
    monkeypatch.setattr(examination, "TASKS", [BY_NAME[name] for name in ("result", "recall", "learning")])
    monkeypatch.setattr(examination, "verdict_on", lambda results: ("poor", []))
    async with Assistant() as limpet:
        findings = await examine(limpet.parts, None, print, print)
    assert [each.fault for each in findings.tasks] == [
        "it called no tool",
        None,
        "The try-out model is too small for this",
    ]
