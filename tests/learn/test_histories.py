import random
from datetime import timedelta

from hypothesis import given
from hypothesis import strategies as st

from monitor.learn.corpora import with_random_emoji
from monitor.learn.histories import START, Period, Pools, compose

TALK, SIGNS = [f"talk {n}" for n in range(500)], [f"sign {n}" for n in range(40)]


@given(st.integers(0, 5), st.integers(1, 30), st.integers(1, 6), st.sampled_from([0, 0.1, 0.2]))
def test_signs_come_at_their_rate_and_only_in_their_period(before, days, per_day, share):
    periods = [Period(before), Period(days, SIGNS, share)]
    rows = compose("ana", TALK, periods, per_day, random.Random(0))
    signs = [row for row in rows if row.text in SIGNS]
    assert len(rows) == (before + days) * per_day
    assert len({row.text for row in signs}) == len(signs) == round(days * per_day * share)
    assert all(row.time >= START + timedelta(before) for row in signs)
    assert [row.time for row in rows] == sorted(row.time for row in rows)
    assert rows[-1].time <= START + timedelta(before + days)


def test_an_author_with_no_text_left_is_dropped():
    pools = Pools(["a", "b!"], [["c!"], ["d", "e!"]], ["f!"]).only(lambda text: "!" not in text)
    assert pools == Pools(["a"], [["d"]], [])


def test_emoji_after_the_change_say_nothing_of_those_before():
    forms = ("qué día", "qué 😭 día 👍🏽", "❤️ qué día")
    drawn = [[with_random_emoji(text, random.Random(n)) for n in range(30)] for text in forms]
    assert drawn[0] == drawn[1] == drawn[2]
    assert "qué día" in drawn[0] and len(set(drawn[0])) > 3
