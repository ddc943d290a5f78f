from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from limpet.days import add_months, period
from limpet.errors import UsageError
from limpet.schedule.phrases import read_timing


def test_a_shorter_month_gives_its_last_day():
    assert [add_months(date(2032, 3, 31), step) for step in (-1, 11)] == [
        date(2032, 2, 29),
        date(2033, 2, 28),
    ]


@given(st.dates(date(1990, 1, 1), date(2100, 1, 1)), st.sampled_from(["week", "month", "year"]))
def test_periods_follow_one_another_without_a_gap(today, unit):
    (_, before), (first, last) = period(unit, today, -1), period(unit, today)
    assert before + timedelta(1) == first <= today <= last


@pytest.mark.parametrize("text", ["0001-01-01T00:00+23:00", "0001-01-01 at 00:30"])
def test_the_first_year_of_all_is_refused_in_one_line(text):
    with pytest.raises(UsageError, match="Cannot tell"):
        read_timing(text, "Asia/Tokyo", 0)
