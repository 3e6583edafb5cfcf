"""A short run of faults.py. docs/results.md has the full one."""

from tests.support.faults import endure


async def test_kills_and_a_full_disk_lose_and_double_nothing(tmp_path, telegram, reddit):
    struck, cases = await endure(tmp_path, telegram, reddit, None, count=1500, kills=1)
    assert struck["answered 503"] and cases
