"""The overview's figures, and the monthly report."""

import re
from datetime import date, timedelta
from types import SimpleNamespace

from hypothesis import given
from hypothesis import strategies as st

from monitor import Level
from monitor.cases import monthly_report
from monitor.cases.overview import Wait, _median, _trend
from monitor.team import accounts
from tests.store.test_released import unpack
from tests.support.browsing import tab
from tests.support.harness import live, parse_csv, query

ENGINE = {"detectors": ["number"], "policy": "threshold"}
# No reminder falls due, so that the tests need not wait for hundreds of them.
SLOW = {"urgent_climb_minutes": 500_000, "concern_climb_minutes": 500_000}


def table(reply):
    """Returns the rows of the page's tables, by their first cell."""
    rows = re.findall(r"<tr>(.*?)</tr>", reply.html, re.DOTALL)
    cells = (re.findall(r"<t[hd][^>]*>(.*?)</t[hd]>", row, re.DOTALL) for row in rows)
    texts = ([" ".join(re.sub("<[^>]*>", "", cell).split()) for cell in row] for row in cells)
    return {first: rest for first, *rest in texts}


async def test_the_figures_count_what_happened_and_outlast_erasure_and_expiry(tmp_path):
    async with live(tmp_path, engine=ENGINE, communities={"club": SLOW}) as service:
        mia, ben = await service.moderator("mia"), await service.moderator("ben")
        today = service.service.store.clock().date()
        await service.say("0.99 low", user="worsens")
        await service.act(mia, "claim", 1)
        await service.post(*(service.item("1 now!", user) for user in ("quick", "left", "waits")))
        await service.settle()
        await service.act(mia, "resolve", 2, verdict="reached_out")
        await service.say("1 now!", user="worsens")
        service.travel(minutes=40, seconds=30)
        await service.act(ben, "resolve", 1, verdict="false_alarm")
        await service.act(ben, "note", 3, text="A note is no answer.")
        service.inbox.error = ConnectionError()
        await service.post(service.item("1 now!", "never alerted"))
        await service.settle(alerts=False)
        service.travel(hours=5, minutes=30)
        period = f"/overview?from={today}&to={today + timedelta(1)}"
        expected = {
            "Cases": ["5", "1"],
            "Alert delivered": ["4", "1"],
            "No alert delivered": ["1", "0"],
            "Unanswered": ["3", "0"],
            "Longest wait": ["5 h or more", "under a minute"],
            "Reached out": ["1 of 2 (50%)", "\u2013"],
            "Became urgent": ["\u2013", "1"],
            "mia": ["2", "1", "0"],
            "ben": ["1", "1", "0"],
        }
        async with tab(service, mia) as browser:
            page = await browser.get(period)
            assert expected.items() <= table(page).items()
            assert table(page)["Wait for a first answer, median"][0] == "4 h or more"
            assert "wait for an answer now: 3. Longest wait: 5 h" in page.words
            earlier = await browser.get(f"/overview?to={today - timedelta(1)}")
            assert table(earlier)["Cases"] == ["0", "0"] and "now: 3" in earlier.words
            assert "no figures" in (await browser.get("/overview?to=2001-01-01")).words
            for user in ("quick", "left"):
                await service.call("DELETE", f"members?community=club&user={user}")
            assert expected.items() <= table(await browser.get(period)).items()

        service.travel(days=200)
        await service.service.expire()
        assert [case["id"] for case in await service.cases()] == [4, 5]
        async with tab(service, mia) as browser:
            expected["Longest wait"][0] = "200 days or more"
            assert expected.items() <= table(await browser.get(period)).items()
        service.travel(days=800)
        await service.service.expire()
    assert query(tmp_path, "SELECT case_id FROM case_statistic ORDER BY 1") == [(4,), (5,)]


async def test_the_report_withholds_what_few_members_are_behind(tmp_path):
    async with live(tmp_path, engine=ENGINE, communities={"club": SLOW}) as service:
        store, mia = service.service.store, await service.moderator("mia")
        # The test must not run into the next month.
        service.travel(days=35 - store.clock().day)
        for case in range(1, 7):  # One member has six false alarms.
            await service.say("1 now!", user="often", name="Marisol")
            await service.act(mia, "resolve", case, verdict="false_alarm")
        ben = await service.moderator("ben")
        await store.run(accounts.link_member, ben.id, "club", "user 0", mia)
        await service.post(*(service.item("1 now!", f"user {n}") for n in range(4)))
        await service.settle()
        path = "/overview/report?community=club"
        async with tab(service, mia) as browser, tab(service, ben) as own:

            async def urgent():
                reply = await browser.get(path)
                assert reply.html == (await own.get(path)).html
                assert not re.search("Marisol|often|user|mia|ben", reply.html)
                assert "attachment" in reply.headers["Content-Disposition"]
                rows = parse_csv(reply.html.removeprefix("\ufeff"))
                return {next(iter(row.values())): row["Urgent"] for row in rows}

            # The moderator's case does not count, which leaves four members.
            assert not any(re.search(r"\d", cell) for cell in (await urgent()).values())
            await service.say("1 now!", user="user 4")
            figures = await urgent()
            assert figures["Cases"] == figures["Alert delivered"] == "10 to 14"
            assert "too few" in figures["Verdict: false alarm"]
            assert "too few" in figures["Unanswered"]
            await service.call("DELETE", "members?community=club&user=often")
            await service.call("DELETE", "members?community=club&user=user 0")
            assert await urgent() == figures
            assert table(await own.get("/overview"))["Cases"] == ["10", "0"]


async def test_cases_from_before_the_upgrade_are_counted(tmp_path):
    unpack(tmp_path, "0003", "2026-12-31 16:58")
    async with live(tmp_path, engine=ENGINE) as service:
        mia = await service.service.store.run(accounts.named, "mia")
        async with tab(service, mia) as browser:
            rows = table(await browser.get("/overview"))
    assert sorted(rows["Cases"]) == ["0", "1"] and rows["Delivery not recorded"] == rows["Cases"]
    assert (rows["Unanswered"], rows["mia"]) == (["0", "0"], ["1", "0", "1"])


@given(st.lists(st.integers(0, 7), max_size=40))
def test_a_reported_figure_is_a_range_with_five_members_behind_it(members):
    rows = [SimpleNamespace(first_of_month=m not in members[:n]) for n, m in enumerate(members)]
    shown = monthly_report._range(rows)
    assert (shown is None) == (len(set(members)) < 5)
    assert shown is None or (len(members) in shown and len(shown) == 5 and shown.start % 5 == 0)


@given(st.lists(st.tuples(st.integers(0, 99), st.integers(0, 99)), min_size=1))
def test_the_median_is_never_higher_than_it_will_be_and_says_if_it_can_rise(waits):
    so_far = _median([Wait(timedelta(minutes=now), bool(more)) for now, more in waits])
    final = _median([Wait(timedelta(minutes=now + more), False) for now, more in waits])
    assert so_far.length <= final.length if so_far.at_least else so_far == final


@given(st.integers(0, 760), st.lists(st.integers(0, 760)))
def test_the_trend_counts_each_case_once_in_few_bars(length, offsets):
    first = date(2026, 1, 30)
    rows = [SimpleNamespace(day=first + timedelta(n), level=Level.URGENT, cases=1) for n in offsets]
    bars = _trend(rows, first, first + timedelta(length))
    assert len(bars) <= 31 and sum(bar.days for bar in bars) == length + 1
    assert sum(bar.urgent for bar in bars) == sum(n <= length for n in offsets)
