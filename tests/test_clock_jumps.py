"""A clock that is set forward or back frees no money, repeats no job and leaves nothing waiting."""

import time
from datetime import UTC, datetime

import pytest

from limpet.core.ledger import Charge, Ledger
from limpet.core.model import Price
from limpet.errors import BudgetError
from limpet.schedule.firing import Firing
from limpet.schedule.store import Schedule
from limpet.schedule.timing import DAY, Cron, Every
from limpet.schedule.work import Reminder
from limpet.settings import load_settings

HOUR = 3600
NOON = datetime(2027, 3, 10, 12, tzinfo=UTC).timestamp()


@pytest.fixture
def set_clock(monkeypatch):
    """To so many seconds from noon."""

    def set_clock(seconds):
        monkeypatch.setattr(time, "time", lambda: NOON + seconds)

    set_clock(0)
    return set_clock


@pytest.fixture
def spend(database, paths, configure):
    """Dollars, of the five that a day allows."""
    configure(user={"timezone": "UTC"})
    ledger = Ledger(database, load_settings(paths))
    return lambda dollars: ledger.open("model", Price(1, 1, 1, 1), dollars * 10**6, Charge("chat"))


@pytest.fixture
def schedule(database):
    return Schedule(database)


@pytest.fixture
def fired_at(database, schedule, set_clock):
    def fired_at(seconds):
        set_clock(seconds)
        schedule.follow_clock()
        return len(Firing(database).fire_due(10))

    return fired_at


@pytest.mark.parametrize("jumps", [[-HOUR], [HOUR], [-DAY], [-400 * DAY], [400 * DAY, 0], [-DAY, 0]])
def test_what_was_spent_stays_spent(set_clock, spend, jumps):
    spend(3)
    for seconds in jumps:
        set_clock(seconds)
    with pytest.raises(BudgetError):
        spend(3)


@pytest.mark.parametrize("wrong_by", [-DAY, DAY, 400 * DAY])
def test_what_is_spent_under_a_wrong_clock_counts_once_it_is_right(set_clock, spend, wrong_by):
    spend(1)
    set_clock(wrong_by)
    spend(3)
    set_clock(0)
    with pytest.raises(BudgetError):
        spend(2)


@pytest.mark.parametrize("back", [60, HOUR, DAY, 400 * DAY])
def test_a_daily_job_does_not_run_again_for_the_same_day(schedule, set_clock, fired_at, back):
    set_clock(-10 * DAY)
    schedule.add(Reminder("Pills"), Cron("UTC", "0 12 * * *"))
    assert [fired_at(each) for each in (1, 1 - back, 2, DAY)] == [1, 0, 0, 1]


def test_a_year_forward_runs_a_job_once_and_the_way_back_does_not_wedge_it(schedule, set_clock, fired_at):
    schedule.add(Reminder("Pills"), Cron("UTC", "0 9 * * *"))
    assert [fired_at(each) for each in (365 * DAY, 365 * DAY + 5, 60, 21 * HOUR)] == [1, 0, 0, 1]


def test_an_interval_goes_on_when_the_clock_is_put_back(schedule, set_clock, fired_at):
    set_clock(-DAY)
    schedule.add(Reminder("Stretch"), Every("UTC", 600, NOON - DAY))
    assert [fired_at(each) for each in (1, -HOUR, -HOUR + 599, -HOUR + 1200)] == [1, 0, 0, 1]
