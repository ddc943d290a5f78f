from datetime import date, timedelta

from hypothesis import given
from hypothesis import strategies as st

from limpet.days import add_months, period


def test_a_shorter_month_gives_its_last_day():
    assert [add_months(date(2032, 3, 31), step) for step in (-1, 11)] == [
        date(2032, 2, 29),
        date(2033, 2, 28),
    ]


@given(st.dates(date(1990, 1, 1), date(2100, 1, 1)), st.sampled_from(["week", "month", "year"]))
def test_periods_follow_one_another_without_a_gap(today, unit):
    (_, before), (first, last) = period(unit, today, -1), period(unit, today)
    assert before + timedelta(1) == first <= today <= last
