import re
import subprocess
import sys
from pathlib import Path

import pytest

from limpet import integrations
from limpet.jobs.scheduler import Scheduler
from limpet.notifications import Outbox
from limpet.schedule.store import Schedule
from limpet.schedule.timing import Once
from limpet.schedule.work import Briefing
from tests.fakes.scripted import call
from tests.jobs.helpers import running, until

PAGE = (Path(__file__).parents[2] / "docs" / "domains.md").read_text(encoding="utf-8")


@pytest.fixture
def tides(tmp_path, monkeypatch):
    """The manual's example, as the only domain."""
    (tmp_path / "tides.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    monkeypatch.setattr(integrations, "__path__", [str(tmp_path)])
    monkeypatch.setenv("TIDES_KEY", "key")
    yield
    sys.modules.pop("limpet.integrations.tides", None)


async def heard(home, count):
    async with running(Scheduler(home, lambda: None)):
        await until(lambda: len(Outbox(home.database).recent(9)) == count)
    return Outbox(home.database).recent(9)


async def test_the_manuals_one_file_gives_a_tool_a_watcher_and_a_briefing(tides, limpet, model):
    model.says(call("find_tools", query="tide"), call("watch_tide"), call("tide_height"))
    await limpet.chat("Carry on.")
    assert "tide_height" in model.results[0].text
    assert model.results[2].text == "3.2 m"
    Schedule(limpet.home.database).add(Briefing(), Once("UTC", 0))
    sent = await heard(limpet.home, 2)
    assert sorted(each.text for each in sent) == ["The tide is high.", "Your day\n\n**Tide**\n- 3.2 m"]
    assert all(each.label.outside and each.label.private for each in sent)


async def test_a_domain_that_fails_costs_the_briefing_one_line(tides, limpet, monkeypatch):
    monkeypatch.setattr("statistics.mean", lambda _: 1 / 0)
    [line] = (await integrations.briefing_sections(limpet.parts))["Tides"]
    assert line.startswith("Could not be checked.")


async def test_hello_loads_no_domain(tides, limpet):
    await limpet.chat("hello")
    assert "limpet.integrations.tides" not in sys.modules


def test_looking_for_tools_loads_no_library():
    script = """
import sys, limpet.assistant
from limpet.home import Home
from limpet.paths import Paths
parts = Home(Paths.discover()).parts()
before = set(sys.modules)
from limpet.integrations import domain_tools
assert [each.schema() for each in domain_tools(parts)]
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    names = {name for name in loaded.split() if not name.startswith("_sysconfigdata")}
    assert names <= {"limpet", "msgspec", "typing_extensions"}
