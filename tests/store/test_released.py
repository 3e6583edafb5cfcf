"""What earlier releases stored still opens whole."""

import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from monitor.team import accounts
from tests.support.browsing import tab
from tests.support.harness import live, until

RELEASED = Path(__file__).parents[1] / "released"
ENGINE = {"detectors": ["number", "reviewer"], "policy": "threshold"}


def unpack(folder, revision, written, afterwards=""):
    """As if it had been written just now, so that retention takes nothing and no claim lapses."""
    (folder / "data").mkdir()
    shutil.copy(RELEASED / f"{revision}.key.txt", folder / "monitor.key")
    moved = rf"datetime(julianday(\g<0>) + julianday() - julianday('{written}'))"
    dump = re.sub(r"'\d{4}-[\d-]+ [\d:.]+'", moved, (RELEASED / f"{revision}.sql").read_text())
    with closing(sqlite3.connect(folder / "data/monitor.db")) as database:
        database.executescript(dump + afterwards)


async def test_a_database_of_the_first_release_opens_whole(tmp_path):
    """A closed case, an open one with its alert unsent, and a consent."""
    count = "UPDATE sqlite_sequence SET seq = 40 WHERE name = 'member_case';"
    unpack(tmp_path, "0001", "2026-12-31 09:03", count + "UPDATE outbox SET due_at = datetime()")
    async with live(tmp_path, engine=ENGINE) as service:
        (alert,) = await until(lambda: service.inbox.alerts)
        assert (alert.case, alert.name, alert.link) == (2, "Ana", "https://example.org/2")
        assert await service.service.host.has_consent("club", "cleo")
        await service.say("0.7 more")
        await service.say("1 new!", user="cleo")
        cases = [(case["id"], case["status"]) for case in await service.cases()]
        assert cases == [(1, "resolved"), (2, "open"), (41, "open")]
        async with tab(service, await service.moderator("mia")) as browser:
            assert "now!" in (await browser.get("/cases/2")).words
            assert "opted in: 3" in (await browser.get("/overview")).words


async def test_a_database_of_the_third_release_opens_whole(tmp_path):
    """A reviewed member, whose case a moderator has claimed and written a note on."""
    unpack(tmp_path, "0003", "2026-12-31 16:58")
    async with live(tmp_path, engine=ENGINE) as service:
        await service.say("0.8 still")
        assert [(case["id"], case["status"]) for case in await service.cases()] == [(1, "claimed")]
        async with tab(service, await service.service.store.run(accounts.named, "mia")) as browser:
            words = (await browser.get("/cases/1")).words
        assert all(part in words for part in ("wrote to her", "of it all", "0.8 still"))


async def test_a_database_of_the_fifth_release_opens_whole(tmp_path):
    """A split crisis whose alert is unsent, and an answer that awaits a retry with its question."""
    unpack(tmp_path, "0004", "2026-12-31 21:22", "UPDATE outbox SET due_at = datetime()")
    async with live(tmp_path, engine={"detectors": ["listener"]}) as service:
        await until(lambda: len(service.inbox.alerts) == 2)
    found = {alert.user: (alert.context, len(alert.parts)) for alert in service.inbox.alerts}
    assert found == {"ana": ("joined", 2), "cleo": ("reply", 1)}
