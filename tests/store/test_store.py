import sqlite3
import stat
from contextlib import closing
from uuid import uuid4

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from cryptography.exceptions import InvalidTag
from sqlalchemy import create_engine, event
from sqlmodel import SQLModel

from monitor import InputError, Message
from monitor.plugin_api.registry import Registry
from monitor.scoring import backlog
from monitor.service.core import Service
from monitor.store.database import Store, migrate
from monitor.store.keys import Keys, new_wrapped_keys
from tests.support import toys
from tests.support.harness import bytes_on_disk, live, query


def test_the_migrations_build_exactly_the_tables():
    with create_engine("sqlite://").begin() as connection:
        migrate(connection)
        assert compare_metadata(MigrationContext.configure(connection), SQLModel.metadata) == []


def test_a_sealed_value_opens_only_in_its_own_row():
    keys = Keys(b"k" * 32, new_wrapped_keys(b"k" * 32))
    assert keys.open(keys.seal("text", b"one"), b"one") == "text"
    assert keys.seal("text", b"one") != keys.seal("text", b"one")
    assert keys.lookup("a", "bc") != keys.lookup("ab", "c")
    with pytest.raises(InvalidTag):
        keys.open(keys.seal("text", b"one"), b"other")


async def test_nothing_on_disk_is_readable(tmp_path):
    fields = {"user": "user-77123", "id": "id-99456", "name": "Marisol", "community": "night-owls"}
    async with live(tmp_path) as service:
        service.inbox.error = ConnectionError()
        await service.say("honestly I want to die", link="https://example.org/thread", **fields)
        assert query(tmp_path, "SELECT count(*) FROM outbox") == [(1,)]
        for secret in (*fields.values(), "honestly", "example.org", "crisis_term", "keywords"):
            assert secret.encode() not in bytes_on_disk(tmp_path)
    for name in ("monitor.key", "data", "data/monitor.db"):
        assert stat.S_IMODE((tmp_path / name).stat().st_mode) & 0o077 == 0


async def test_erasure_reaches_free_pages_and_the_log(tmp_path):
    async with live(tmp_path) as service:
        service.inbox.error = ConnectionError()
        await service.say("I want to die", "filler " * 3000)
        await service.say("stays", user="ben")
        blobs = "SELECT text, readings, details FROM message WHERE member_id = 1"
        sealed = [blob[:40] for row in query(tmp_path, blobs) for blob in row]
        assert sealed[0] in bytes_on_disk(tmp_path)
        assert await service.call("DELETE", "members?community=club&user=ana") == {"erased": True}
        assert not any(blob in bytes_on_disk(tmp_path) for blob in sealed)
        assert (await service.status())["stored"] == 1
        assert query(tmp_path, "SELECT 1 FROM outbox UNION SELECT 1 FROM member_case") == []


async def test_retention_counts_from_receipt_and_spares_what_is_still_needed(tmp_path):
    async def kept_after(days):
        service.travel(days=days)
        await service.service.expire()
        return query(tmp_path, "SELECT member_id, text IS NOT NULL FROM message ORDER BY id")

    async with live(tmp_path, engine={"detectors": ["keywords", "unruly"]}) as service:
        await service.say("long ago", user="calm", time="2020-01-01T00:00:00Z")
        await service.say("hello", "I want to die", user="open case")
        await service.say("raise", user="unscored")
        assert await kept_after(29) == [(1, 1), (2, 1), (2, 1), (3, 1)]
        assert await kept_after(31) == [(1, 0), (2, 0), (2, 1), (3, 1)]
        assert await kept_after(181) == [(2, 1), (3, 1)]
        await service.verdict(1)
        assert await kept_after(182) == [(3, 1)]
        assert len(await service.cases()) == 1
        await kept_after(365)
        assert query(tmp_path, "SELECT id FROM member") == [(3,)]


async def test_a_messages_work_does_not_grow_with_what_is_stored(tmp_path):
    """Work is counted in SQLite's virtual machine steps, which a table scan would multiply."""

    async def steps_for_one_more():
        steps = []
        with closing(Store(config)) as store:
            service = Service(config, registry, store)

            def count(connection, *_):
                connection.set_progress_handler(lambda: steps.append(1), 10)

            with closing(service.scorer):
                await service.scorer.start()
                while await service.scorer.work():  # Finish the search for old readings at start.
                    pass
                event.listen(store.backend.engine, "checkout", count)
                await service.host.submit(
                    [Message("club", str(uuid4()), "ana", "hi", consent=True)]
                )
                while await service.scorer.work():
                    await store.run(backlog.measure)
        return len(steps)

    async with live(tmp_path, engine={"window_messages": 5}) as service:
        config, registry = service.service.config, Registry([toys])
        await service.say(*["hi"] * 5)
    few = await steps_for_one_more()
    async with live(tmp_path, engine={"window_messages": 5}) as service:
        await service.say(*["hi"] * 500)
    assert 0 < await steps_for_one_more() < 1.5 * few


async def test_a_message_and_its_edits_may_come_in_one_batch(tmp_path):
    async with live(tmp_path) as service:
        texts = (("a", "one"), ("b", "two"), ("a", "one"), ("a", "three"), ("a", "I want to die"))
        await service.post(*(service.item(text, id=own) for own, text in texts))
        await service.settle()
        assert query(tmp_path, "SELECT id, origin FROM message ORDER BY id") == [(2, 2), (4, 1)]
        assert len(await service.cases()) == 1


async def test_a_wrong_key_a_second_service_and_a_newer_database_are_refused(tmp_path):
    async def refused(cause):
        with pytest.raises(InputError, match=cause):
            async with live(tmp_path):
                pass

    async with live(tmp_path):
        await refused("another `monitor run`")
    (tmp_path / "monitor.key").unlink()
    await refused("not the one this database was made with")
    with closing(sqlite3.connect(tmp_path / "data/monitor.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '9999'")
    await refused("newer version")
